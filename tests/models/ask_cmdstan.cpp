// The part of ask_cmdstan.py's program that is the same for all models.
#include <stan/io/json/json_data.hpp>
#include <stan/model/model_header.hpp>

// Stands in for Stan's base class, whose virtual functions would compile each model many times over.
struct PlainModel {
    size_t num_params_r__;
    explicit PlainModel(size_t count) : num_params_r__(count) {}
};

// Reads a data file's path and a number of points, and prints the dimension. Then reads each point, and prints a
// line each for the log density with its constants and Jacobian, the gradient, and the output columns.
template <typename Model> void answer() {
    std::string path;
    int points;
    std::cin >> path >> points;
    std::ifstream file(path);
    stan::json::json_data data(file);
    Model model(data);
    auto random = stan::services::util::create_rng(1, 1);
    const Eigen::IOFormat line(17, Eigen::DontAlignCols, " ", " ");
    std::cout << model.num_params_r__ << std::endl;
    while (points--) {
        Eigen::VectorXd point(model.num_params_r__), columns;
        for (double &coordinate : point)
            std::cin >> coordinate;
        Eigen::Matrix<stan::math::var, -1, 1> traced = point;
        stan::math::var density = model.template log_prob<false, true>(traced);
        density.grad();
        std::cout << std::setprecision(17) << density.val() << '\n' << traced.adj().eval().format(line) << '\n';
        stan::math::recover_memory();
        model.write_array(random, point, columns);
        std::cout << columns.format(line) << std::endl;
    }
}
