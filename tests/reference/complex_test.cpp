// Complex functions over the whole range and at its special values, against the C library's in
// long double.
#include <numbers>

#include "tests/reference/hard_values.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::reference {
namespace {

SINTER_DEVICE_SUITE(ComplexFunctions);

constexpr long double pi = std::numbers::pi_v<long double>;
constexpr Tolerance bound{.ulps = 16, .signed_zeros = false};

struct Function {
  const char* name;
  Array (*of_array)(const Array&);
  Number (*exact)(Number);
};

#define FUNCTION(name, formula)                                                               \
  Function {                                                                                  \
    #name, [](const Array& z) { return name(z); }, [](Number z) -> Number { return formula; } \
  }
#define STANDARD(name) FUNCTION(name, std::name(z))

const std::vector<Function> standard{
    STANDARD(sqrt), STANDARD(exp),  STANDARD(log),   STANDARD(sin),   STANDARD(cos),
    STANDARD(tan),  STANDARD(asin), STANDARD(acos),  STANDARD(atan),  STANDARD(sinh),
    STANDARD(cosh), STANDARD(tanh), STANDARD(asinh), STANDARD(acosh), STANDARD(atanh)};

Number exact_expm1(Number z) {
  const long double x = z.real(), y = z.imag();
  if (x > 1 || !std::isfinite(x) || !std::isfinite(y)) return std::exp(z) - 1.0L;
  return {std::expm1(x) * std::cos(y) - 2 * std::pow(std::sin(y / 2), 2), std::exp(z).imag()};
}

Number exact_log1p(Number z) {
  if (std::abs(z) > 0.5) return std::log(1.0L + z);
  return {std::log1p(2 * z.real() + std::norm(z)) / 2, std::arg(1.0L + z)};
}

Number exact_sinc(Number z) {
  const long double whole = std::rint(z.real());
  const Number sine = std::sin(pi * Number(z.real() - whole, z.imag()));
  return (std::fmod(whole, 2) == 0 ? sine : -sine) / (pi * z);
}

void expect_within_bound(const std::vector<Function>& functions, const HostArray& z) {
  const Array input = upload(z);
  std::vector<Array> results;
  results.reserve(functions.size());
  for (const Function& function : functions) results.push_back(function.of_array(input));
  eval(results);
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const auto exact = [&](Number a, Number) { return functions[i].exact(a); };
    EXPECT_EQ(misses(results[i], z, z, exact, bound), "") << functions[i].name;
  }
}

TEST_P(ComplexFunctions, KeepTheirBoundOverTheWholeRange) {
  std::vector<Function> all = standard;
  all.insert(all.end(), {STANDARD(log10), FUNCTION(log2, std::log(z) / std::log(2.0L)),
                         FUNCTION(log1p, exact_log1p(z)), FUNCTION(expm1, exact_expm1(z)),
                         FUNCTION(rsqrt, 1.0L / std::sqrt(z)), FUNCTION(reciprocal, 1.0L / z),
                         FUNCTION(sign, z / std::abs(z))});
  for (const DType dtype : {complex64, complex128}) {
    HardValues hard(dtype);
    expect_within_bound(all, hard.vector(1500, [&] { return Number{hard.next(), hard.next()}; }));
  }
}

// Long double would itself round the angle of a large imaginary part.
TEST_P(ComplexFunctions, ThoseThatScaleTheirAngleKeepTheirBound) {
  for (const DType dtype : {complex64, complex128}) {
    HardValues hard(dtype);
    const long double top = std::log(finfo(dtype).max);
    const auto up_to = [&](long double re, long double im) {
      return hard.vector(1000,
                         [&] { return Number{hard.between(-re, re), hard.between(-im, im)}; });
    };
    expect_within_bound({FUNCTION(exp2, std::exp(z * std::log(2.0L)))}, up_to(1.6 * top, 50));
    expect_within_bound({FUNCTION(exp10, std::exp(z * std::log(10.0L)))}, up_to(top / 2, 50));
    expect_within_bound({FUNCTION(sinc, exact_sinc(z))}, up_to(1000, top / 3));
    expect_within_bound({FUNCTION(sinc, exact_sinc(z))}, up_to(2, 2));
  }
}

TEST_P(ComplexFunctions, ProductsAndQuotientsKeepTheirBoundOverTheWholeRange) {
  for (const DType dtype : {complex64, complex128}) {
    HardValues hard(dtype);
    const auto draw = [&] { return Number{hard.next(), hard.next()}; };
    const HostArray a = hard.vector(3000, draw), b = hard.vector(3000, draw);
    const Array x = upload(a), y = upload(b);
    const auto expect = [&](const Array& result, auto exact) {
      // A part that is finite beside one that is not may have cancelled.
      const auto if_finite = [&](Number p, Number q) {
        return std::isfinite(std::abs(rounded(exact(p, q), dtype))) ? exact(p, q) : 0;
      };
      EXPECT_EQ(misses(where(isinf(result), 0, result), a, b, if_finite, {4, 0, false}), "");
    };
    expect(x * y, std::multiplies<Number>());
    expect(x / y, std::divides<Number>());
    EXPECT_TRUE(all(imag(x * conj(x)) == 0).item<bool>());
  }
}

TEST_P(ComplexFunctions, PowersKeepTheirBoundUpToBothEndsOfTheRange) {
  for (const DType dtype : {complex64, complex128}) {
    HardValues hard(dtype);
    const long double top = std::log(finfo(dtype).max);
    for (const Number exponent : {Number(2), Number(-2), Number(7), Number(-1), Number(0.5),
                                  Number(-2.5), Number(1.25, 0.5), Number(0, -1.5)}) {
      // The results go from the subnormals to just short of overflow.
      const long double power = exponent.real(), reach = 0.99L * top;
      const HostArray z = hard.vector(300, [&] {
        const long double size = std::fabs(power) > 1 ? hard.between(-1.1L * reach, reach) / power
                                                      : hard.between(-reach, reach);
        return std::polar(std::exp(size), hard.between(-3, 3));
      });
      const auto exact = [&](Number base, Number) { return std::exp(exponent * std::log(base)); };
      EXPECT_EQ(misses(pow(upload(z), exponent), z, z, exact, {32, 0, false}), "") << exponent;
    }
  }
}

TEST_P(ComplexFunctions, GiveWhatFitsThoughAStepWouldOverflow) {
  const auto expect = [](const Array& actual, Number wanted) {
    const HostArray exact{complex64, {}, {rounded(wanted, complex64)}};
    EXPECT_EQ(differences(download(actual), exact, {.ulps = 16, .signed_zeros = false}), "");
  };
  const auto z = [](float re, float im) { return array(std::complex(re, im)); };
  expect(cosh(z(89.5F, 0.75F)), std::cosh(Number(89.5, 0.75)));
  expect(sin(z(0.75F, 89.5F)), std::sin(Number(0.75, 89.5)));
  expect(atanh(z(1, 1e-20F)), std::atanh(Number(1, 1e-20F)));
  expect(z(3e38F, 3e38F) / z(3e38F, 3e38F), 1);
  expect(square(z(1.9e19F, 8e18F)), Number(1.9e19F, 8e18F) * Number(1.9e19F, 8e18F));
  expect(pow(z(1e20F, 0), 4), HUGE_VALL);
  EXPECT_FALSE(isclose(z(0, 0), z(3e38F, 3e38F)).item<bool>());
  const long double excess = std::norm(Number(0.6F, 0.8F)) - 1;
  expect(real(log(z(0.6F, 0.8F))).astype(complex64), std::log1p(excess) / 2);
}

HostArray special_values(DType dtype) {
  HostArray all{dtype, {}, {}};
  const std::vector<long double> parts{0.0L, -0.0L, 0.5, -0.5,      1,          -1, 2,
                                       -2,   25,    -25, HUGE_VALL, -HUGE_VALL, NAN};
  for (const long double re : parts) {
    for (const long double im : parts) all.elements.emplace_back(re, im);
  }
  all.shape = {all.elements.size()};
  return all;
}

// Annex G leaves signs open where there is a NaN, or an infinite angle. A power that vanishes has
// a NaN for its angle.
void expect_special(const char* name, const Array& actual, const HostArray& z,
                    const std::function<Number(Number)>& exact) {
  const HostArray got = download(actual);
  for (std::size_t i = 0; i < z.elements.size(); ++i) {
    const Number input = z.elements[i];
    std::array pair{got.elements[i], rounded(exact(input), z.dtype)};
    const bool is_open = std::isnan(input.real()) || std::isnan(input.imag()) ||
                         std::isnan(pair[1].real()) || std::isnan(pair[1].imag()) ||
                         (name == std::string_view("pow") && pair[1] == Number());
    for (Number& w : pair) w = is_open ? Number(std::fabs(w.real()), std::fabs(w.imag())) : w;
    EXPECT_EQ(differences({z.dtype, {}, {pair[0]}}, {z.dtype, {}, {pair[1]}}, {.ulps = 16}), "")
        << name << input;
  }
}

TEST_P(ComplexFunctions, HaveTheSpecialValuesOfC) {
  for (const DType dtype : {complex64, complex128}) {
    const HostArray z = special_values(dtype);
    const Array input = upload(z);
    std::vector<Array> results;
    results.reserve(standard.size());
    for (const Function& function : standard) results.push_back(function.of_array(input));
    eval(results);
    for (std::size_t i = 0; i < standard.size(); ++i)
      expect_special(standard[i].name, results[i], z, standard[i].exact);
    expect_special("expm1", expm1(input), z, exact_expm1);
    for (const Number w :
         {Number(0.5), Number(-1.5), Number(0.5, 1), Number(HUGE_VALL), Number(NAN)}) {
      // NumPy gives NaN for the powers of zero that are not zero.
      const auto exact = [&](Number base) {
        return base != Number() ? std::pow(base, w) : w.real() > 0 ? 0 : Number(NAN, NAN);
      };
      SCOPED_TRACE(w);
      expect_special("pow", pow(input, w), z, exact);
    }
  }
}

}  // namespace
}  // namespace sinter::reference
