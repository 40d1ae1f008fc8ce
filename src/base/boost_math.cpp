#include "base/boost_math.h"

#define BOOST_MATH_DOMAIN_ERROR_POLICY ignore_error
#define BOOST_MATH_POLE_ERROR_POLICY ignore_error
#define BOOST_MATH_OVERFLOW_ERROR_POLICY ignore_error
#define BOOST_MATH_ROUNDING_ERROR_POLICY ignore_error
#define BOOST_MATH_EVALUATION_ERROR_POLICY ignore_error
#define BOOST_MATH_PROMOTE_DOUBLE_POLICY false
#define BOOST_DISABLE_ASSERTS
// Boost includes <iostream> only for debugging. In libstdc++ that sets up the locales as the program starts.
#define _GLIBCXX_IOSTREAM 1 // NOLINT(bugprone-reserved-identifier)

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/lambert_w.hpp>
#include <boost/math/special_functions/owens_t.hpp>
#include <boost/math/special_functions/trigamma.hpp>

namespace math = boost::math;

// Boost takes many arguments to be finite, and some of its functions then throw whatever the policy.

double digamma(double x) {
    return std::isfinite(x) ? math::digamma(x) : std::log(x);
}

double trigamma(double x) {
    if (x <= 0 && x == std::floor(x))
        return INFINITY;
    return std::isfinite(x) ? math::trigamma(x) : 1 / x;
}

double inverse_erfc(double p) {
    return std::isnan(p) ? p : math::erfc_inv(p);
}

double incomplete_beta(double a, double b, double x) {
    return std::isfinite(a + b + x) ? math::ibeta(a, b, x) : NAN;
}

double incomplete_beta_complement(double a, double b, double x) {
    return std::isfinite(a + b + x) ? math::ibetac(a, b, x) : NAN;
}

double owens_t(double h, double a) {
    if (std::isnan(h) || std::isnan(a))
        return NAN;
    if (std::isinf(a))
        return std::copysign(0.25 * std::erfc(std::fabs(h) * M_SQRT1_2), a);
    return std::isinf(h) ? 0 : math::owens_t(h, a);
}

double lambert_w0(double x) {
    return std::isfinite(x) ? math::lambert_w0(x) : std::log(x);
}

double lambert_wm1(double x) {
    return std::isfinite(x) ? math::lambert_wm1(x) : NAN;
}

double bessel_i(int order, double x) {
    double size = std::isfinite(x) ? math::cyl_bessel_i(std::fabs(order), std::fabs(x)) : std::fabs(x);
    return x < 0 && order % 2 != 0 ? -size : size;
}

double bessel_k(int order, double x) {
    if (x == 0 || !std::isfinite(x))
        return 1 / std::sqrt(x);
    return math::cyl_bessel_k(order, x);
}
