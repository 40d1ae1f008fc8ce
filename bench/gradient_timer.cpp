// Linked with a CmdStan model in place of CmdStan's own main: `timer DATA.json < points`, a point on each line.
// Prints nanoseconds per gradient, timed as `posterity logp --time` does, then the gradient at the first point.
#include <stan/io/json/json_data.hpp>
#include <stan/math/rev/core.hpp>
#include <stan/model/model_base.hpp>

#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>

stan::model::model_base &new_model(stan::io::var_context &data, unsigned int seed, std::ostream *messages);

namespace {

constexpr double TIMING_SECONDS = 0.1, ROUND_SECONDS = 0.002;

double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// What Stan's sampler does at each step: constants dropped, Jacobian kept.
void gradient_at(const stan::model::model_base &model, const Eigen::VectorXd &point, Eigen::VectorXd &gradient) {
    stan::math::nested_rev_autodiff scope;
    Eigen::Matrix<stan::math::var, Eigen::Dynamic, 1> x = point;
    model.log_prob_propto_jacobian(x, nullptr).grad();
    gradient = x.adj();
}

std::vector<Eigen::VectorXd> read_points(std::istream &input) {
    std::vector<Eigen::VectorXd> points;
    for (std::string line; std::getline(input, line);) {
        std::istringstream words(line);
        std::vector<double> values(std::istream_iterator<double>{words}, {});
        points.emplace_back(Eigen::Map<Eigen::VectorXd>(values.data(), values.size()));
    }
    return points;
}

} // namespace

int main(int argc, char **argv) {
    std::vector<Eigen::VectorXd> points = read_points(std::cin);
    if (argc != 2 || points.empty()) {
        std::cerr << "usage: timer DATA.json < points\n";
        return 2;
    }
    std::ifstream file(argv[1]);
    stan::json::json_data data(file);
    const stan::model::model_base &model = new_model(data, 1, nullptr);

    Eigen::VectorXd gradient;
    double best = INFINITY;
    size_t repeats = 1;
    for (double end = now() + TIMING_SECONDS; std::isinf(best) || now() < end;) {
        double start = now();
        for (size_t i = 0; i < repeats; i++)
            for (const Eigen::VectorXd &point : points)
                gradient_at(model, point, gradient);
        double elapsed = now() - start;
        if (elapsed >= ROUND_SECONDS)
            best = std::min(best, elapsed / (repeats * points.size()));
        else
            repeats *= 2;
    }
    gradient_at(model, points[0], gradient);
    std::cout.precision(17);
    std::cout << 1e9 * best << '\n' << gradient << '\n';
}
