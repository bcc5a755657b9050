#include "tests/differences/check.hpp"

#include <algorithm>
#include <complex>
#include <utility>

#include <fmt/core.h>

#include <sinter/creation.hpp>
#include <sinter/eval.hpp>
#include <sinter/joining.hpp>

namespace sinter::testing {
namespace {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

bool is_complex(const Array& a) { return a.dtype() == complex64 || a.dtype() == complex128; }
bool has_derivative(const Array& a) { return a.dtype() == float64 || a.dtype() == complex128; }

double uniform(std::mt19937_64& source) {
  return static_cast<double>(source() >> 11) * 0x1p-52 - 1;
}

Array from_numbers(const Numbers& numbers, const Array& like) {
  std::vector<double> reals;
  for (const Number& number : numbers) reals.push_back(number.real());
  return is_complex(like) ? from_host(numbers, like.shape()) : from_host(reals, like.shape());
}

// The elements of all the arrays that have derivatives.
Numbers numbers_in(const Arrays& arrays) {
  eval(arrays);
  Numbers all;
  for (const Array& a : arrays) {
    if (has_derivative(a)) std::ranges::copy(a.to_vector<Number>(), std::back_inserter(all));
  }
  return all;
}

Arrays random_like(const Arrays& arrays, std::uint64_t seed) {
  std::mt19937_64 source(seed);
  Arrays found;
  for (const Array& a : arrays) found.push_back(testing::random_like(a, source));
  return found;
}

Arrays moved(Arrays inputs, const Arrays& directions, double distance) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Numbers numbers = inputs[i].to_vector<Number>();
    for (std::size_t j = 0; const Number& along : directions[i].to_vector<Number>())
      numbers[j++] += distance * along;
    inputs[i] = from_numbers(numbers, inputs[i]);
  }
  return inputs;
}

bool is_finite(const Number& x) { return std::isfinite(std::abs(x)); }

std::string disagreement(const char* what, const Numbers& found, const Numbers& expected) {
  if (found.size() != expected.size())
    return fmt::format("{} has {} elements, not {}", what, found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!is_finite(expected[i]) ||
        std::abs(found[i] - expected[i]) <= 1e-8 * (1 + std::abs(expected[i])))
      continue;
    return fmt::format("element {} of {} is {}{:+}i, not {}{:+}i", i, what, found[i].real(),
                       found[i].imag(), expected[i].real(), expected[i].imag());
  }
  return {};
}

// Where the differences for two steps agree, the slope, and how far off it may be.
struct Slope {
  Number value;
  double error;
};

std::vector<std::optional<Slope>> slopes_of(const ArrayFunction& f, const Arrays& inputs,
                                            const Arrays& directions, const Numbers& middle) {
  constexpr double step = 1e-6;
  std::vector<Numbers> at;
  for (const double steps : {-3, -1, 1, 3}) {
    at.push_back(numbers_in(f(moved(inputs, directions, steps * step))));
    if (at.back().size() != middle.size()) return std::vector<std::optional<Slope>>(middle.size());
  }
  std::vector<std::optional<Slope>> slopes;
  for (std::size_t i = 0; i < middle.size(); ++i) {
    const Number near = (at[2][i] - at[1][i]) / (2 * step),
                 far = (at[3][i] - at[0][i]) / (6 * step);
    const Number bend = (at[2][i] - 2.0 * middle[i] + at[1][i]) / step;
    const double error = 1e-6 * (1 + std::abs(near)) + 1e-8 * std::abs(middle[i]);
    const bool is_smooth =
        is_finite(near) && std::abs(near - far) <= error && std::abs(bend) <= 300 * error;
    slopes.push_back(is_smooth ? std::optional(Slope{near, 4 * error}) : std::nullopt);
  }
  return slopes;
}

}  // namespace

Array random_like(const Array& like, std::mt19937_64& source) {
  Numbers numbers(static_cast<std::size_t>(like.size()));
  for (Number& number : numbers) number = {uniform(source), uniform(source)};
  return from_numbers(numbers, like);
}

Array made_ordinary(const Array& a, std::mt19937_64& source) {
  const auto ordinary = [&](double x) {
    return (std::abs(x) < 30 ? x : uniform(source)) + 0.02 + 0.01 * uniform(source);
  };
  Numbers numbers = a.to_vector<Number>();
  for (Number& number : numbers) number = {ordinary(number.real()), ordinary(number.imag())};
  return from_numbers(numbers, a);
}

Finding check_derivatives(const ArrayFunction& f, const Arrays& inputs) {
  const Arrays directions = random_like(inputs, 1), outputs = f(inputs);
  const Numbers values = numbers_in(outputs);
  const std::vector slopes = slopes_of(f, inputs, directions, values);
  if (std::ranges::none_of(slopes, &std::optional<Slope>::has_value)) return {.is_smooth = false};

  const JvpResult forward = jvp(f, inputs, directions);
  if (std::string fault = disagreement("the value", numbers_in(forward.values), values);
      !fault.empty())
    return {fault};
  const Numbers tangents = numbers_in(forward.tangents);
  Numbers weights = numbers_in(random_like(outputs, 2));
  double along_tangents = 0, size = 1;
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    const std::optional<Slope>& slope = slopes[i];
    if (!slope) {
      weights[i] = 0;
      continue;
    }
    if (!(std::abs(tangents[i] - slope->value) <= slope->error)) {
      return {fmt::format("element {} of the tangent is {}{:+}i, but differences give {}{:+}i", i,
                          tangents[i].real(), tangents[i].imag(), slope->value.real(),
                          slope->value.imag())};
    }
    along_tangents += std::real(std::conj(weights[i]) * tangents[i]);
    size += std::abs(tangents[i]);
  }
  // A product of matrices spreads one element that is not finite to the gradients of all.
  if (!std::ranges::all_of(values, is_finite)) return {};

  Arrays cotangents;
  for (auto next = weights.begin(); const Array& output : outputs) {
    const auto first = std::exchange(next, next + (has_derivative(output) ? output.size() : 0));
    cotangents.push_back(has_derivative(output) ? from_numbers({first, next}, output)
                                                : zeros_like(output));
  }
  const Numbers gradients = numbers_in(vjp(f, inputs, cotangents).grads);
  double along_gradients = 0;
  for (std::size_t i = 0; const Number& direction : numbers_in(directions))
    along_gradients += std::real(std::conj(gradients[i++]) * direction);
  if (std::abs(along_gradients - along_tangents) <= 1e-8 * size) return {};
  return {fmt::format("backward the slope is {}, but forward it is {}", along_gradients,
                      along_tangents)};
}

Finding check_second_derivatives(const ArrayFunction& f, const Arrays& inputs) {
  const Arrays outputs = f(inputs), cotangents = random_like(outputs, 3);
  if (!std::ranges::all_of(numbers_in(outputs), is_finite)) return {.is_smooth = false};
  return check_derivatives([&](const Arrays& in) { return vjp(f, in, cotangents).grads; }, inputs);
}

Finding check_mapping(const ArrayFunction& f, const Arrays& inputs) {
  const Arrays others = moved(inputs, random_like(inputs, 4), 1e-3), outputs = f(inputs);
  if (!std::ranges::all_of(numbers_in(outputs), is_finite)) return {.is_smooth = false};
  const Arrays cotangents = random_like(outputs, 5);
  const auto stacked = [](const Arrays& first, const Arrays& second) {
    Arrays both;
    for (std::size_t i = 0; i < first.size(); ++i) both.push_back(stack({first[i], second[i]}));
    return both;
  };
  const VjpResult one = vjp(f, inputs, cotangents), other = vjp(f, others, cotangents);
  const VjpResult both = vjp(vmap(f), stacked(inputs, others), stacked(cotangents, cotangents));
  const Numbers gradients = numbers_in(stacked(one.grads, other.grads));
  const ArrayFunction each = vmap([&](const Arrays& in) { return vjp(f, in, cotangents).grads; });
  return {
      disagreement("the mapped value", numbers_in(both.values),
                   numbers_in(stacked(one.values, other.values))) +
      disagreement("the gradient of the mapped function", numbers_in(both.grads), gradients) +
      disagreement("the mapped gradient", numbers_in(each(stacked(inputs, others))), gradients)};
}

}  // namespace sinter::testing
