#include "tests/random/term.hpp"

#include <fmt/format.h>

#include <sinter/elementwise.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/nn.hpp>

#include "tests/random/naive/elementwise.hpp"
#include "tests/random/naive/reductions.hpp"

namespace sinter::programs {
namespace {

template <class Signature>
using Table = std::vector<std::pair<std::string_view, Signature*>>;

#define NAMED(function) {#function, sinter::function}

const Table<Array(const Array&)> unary_table = {
    NAMED(negative), NAMED(abs),      NAMED(square),      NAMED(sqrt),           NAMED(exp),
    NAMED(floor),    NAMED(sign),     NAMED(tanh),        NAMED(bitwise_invert), NAMED(conj),
    NAMED(real),     NAMED(imag),     NAMED(logical_not), NAMED(reciprocal),     NAMED(round),
    NAMED(log),      NAMED(sin),      NAMED(isnan),       NAMED(ceil),           NAMED(trunc),
    NAMED(isinf),    NAMED(isfinite), NAMED(signbit),     NAMED(rsqrt),          NAMED(cbrt),
    NAMED(exp2),     NAMED(exp10),    NAMED(expm1),       NAMED(log2),           NAMED(log10),
    NAMED(log1p),    NAMED(cos),      NAMED(tan),         NAMED(asin),           NAMED(acos),
    NAMED(atan),     NAMED(sinh),     NAMED(cosh),        NAMED(asinh),          NAMED(acosh),
    NAMED(atanh),    NAMED(erf),      NAMED(erfc),        NAMED(nn::gelu_tanh)};

// clang-format off
const Table<Array(const Operand&, const Operand&)> binary_table = {
    NAMED(add), NAMED(multiply), NAMED(subtract), NAMED(maximum), NAMED(minimum), NAMED(divide),
    NAMED(less), NAMED(equal), NAMED(bitwise_xor), NAMED(remainder), NAMED(pow), NAMED(greater),
    NAMED(not_equal), NAMED(less_equal), NAMED(greater_equal), NAMED(floor_divide), NAMED(fmod),
    NAMED(bitwise_and), NAMED(bitwise_or), NAMED(bitwise_left_shift), NAMED(bitwise_right_shift),
    NAMED(copysign), NAMED(hypot), NAMED(atan2)};
// clang-format on

const Table<Array(const Array&, const Axes&, ReduceOptions)> reduction_table = {
    NAMED(sum), NAMED(prod), NAMED(min),    NAMED(max),   NAMED(any),
    NAMED(all), NAMED(mean), NAMED(argmin), NAMED(argmax)};

template <class Signature>
std::vector<std::string_view> names_in(const Table<Signature>& table) {
  std::vector<std::string_view> names;
  for (const auto& [name, function] : table) names.push_back(name);
  return names;
}

template <class Signature>
Signature* find_in(const Table<Signature>& table, std::string_view name) {
  return std::ranges::find(table, name, &Table<Signature>::value_type::first)->second;
}

Tensor value_of(const Scalar& number) {
  return std::visit(
      []<class T>(const T& held) {
        if constexpr (std::same_as<T, std::complex<double>>) {
          return naive::number(complex128, held.real(), held.imag());
        } else {
          return naive::number(dtype_of<T>, held);
        }
      },
      number.value());
}

std::string spelled(naive::Wide x, DType dtype) {
  if (std::isnan(x)) return "NAN";
  if (std::isinf(x)) return x < 0 ? "-INFINITY" : "INFINITY";
  if (!naive::format_of(dtype).is_inexact()) return fmt::format("{:.0f}", x);
  std::string digits = dtype == float64 ? fmt::format("{}", static_cast<double>(x))
                                        : fmt::format("{}", static_cast<float>(x));
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string spelled(const naive::Range& x, DType dtype) {
  if (x.is_unknown()) return "anything";
  if (x.is_exact()) return spelled(x.low, dtype);
  return fmt::format("[{}, {}]", spelled(x.low, float64), spelled(x.high, float64));
}

}  // namespace

Term::Term(std::string text, Tensor value, Build build)
    : parts_(std::make_shared<Parts>(Parts{std::move(text), std::move(value), std::move(build)})) {}

Term::Term(const Scalar& number) {
  const Tensor value = value_of(number);
  parts_ =
      std::make_shared<Parts>(Parts{spelled(value.elements[0], value.dtype), value, {}, number});
}

Operand Term::operand(const Variables& variables) const {
  return parts_->number ? Operand(*parts_->number) : Operand((*this)(variables));
}

std::vector<Array> build_all(const std::vector<Term>& terms, const Variables& variables) {
  std::vector<Array> arrays;
  arrays.reserve(terms.size());
  for (const Term& term : terms) arrays.push_back(term(variables));
  return arrays;
}

std::vector<Tensor> values_of(const std::vector<Term>& terms) {
  std::vector<Tensor> values;
  values.reserve(terms.size());
  for (const Term& term : terms) values.push_back(term.value());
  return values;
}

std::string listed(const std::vector<std::string>& texts) {
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string listed(const std::vector<Term>& terms) {
  std::vector<std::string> texts(terms.size());
  std::ranges::transform(terms, texts.begin(), &Term::text);
  return listed(texts);
}

std::string braced(const Sizes& sizes) { return fmt::format("{{{}}}", fmt::join(sizes, ", ")); }

std::string spelled(DType dtype) {
  return dtype == bool_ ? "bool_" : std::string(to_string(dtype));
}

std::string spelled(const naive::Element& x, DType dtype) {
  const DType part = naive::part_dtype(dtype);
  if (dtype == bool_ && x.re.is_exact() && x.re.low <= 1) return x.re.low != 0 ? "true" : "false";
  if (part == dtype) return spelled(x.re, dtype);
  return fmt::format("complex({}, {})", spelled(x.re, part), spelled(x.im, part));
}

const std::vector<std::string_view>& unary_functions() {
  static const std::vector names = names_in(unary_table);
  return names;
}

const std::vector<std::string_view>& binary_functions() {
  static const std::vector names = names_in(binary_table);
  return names;
}

Term call(std::string_view function, const Term& a) {
  return {fmt::format("{}({})", function, a.text()), naive::map(function, a.value()),
          [=](const Variables& v) { return find_in(unary_table, function)(a(v)); }};
}

Term call(std::string_view function, const Term& a, const Term& b) {
  return {fmt::format("{}({}, {})", function, a.text(), b.text()),
          naive::map(function, a.value(), b.value()), [=](const Variables& v) {
            return find_in(binary_table, function)(a.operand(v), b.operand(v));
          }};
}

Term astype(const Term& a, DType dtype) {
  if (a.dtype() == dtype) return a;
  return {fmt::format("{}.astype({})", a.text(), spelled(dtype)), naive::astype(a.value(), dtype),
          [=](const Variables& v) { return a(v).astype(dtype); }};
}

Term reshape(const Term& a, const Sizes& shape) {
  if (a.shape() == shape) return a;
  return {fmt::format("reshape({}, {})", a.text(), braced(shape)), naive::reshape(a.value(), shape),
          [=](const Variables& v) { return sinter::reshape(a(v), shape); }};
}

Term transpose(const Term& a, const Sizes& order) {
  if (std::ranges::is_sorted(order)) return a;
  return {fmt::format("transpose({}, {})", a.text(), braced(order)),
          naive::transpose(a.value(), order),
          [=](const Variables& v) { return sinter::transpose(a(v), order); }};
}

Term reduce(std::string_view name, const Term& a, const Sizes& axes, bool keepdims) {
  return {fmt::format("{}({}, {}{})", name, a.text(), axes.empty() ? "Axes()" : braced(axes),
                      keepdims ? ", {.keepdims = true}" : ""),
          naive::reduce(name, a.value(), axes, keepdims), [=](const Variables& v) {
            return find_in(reduction_table, name)(a(v), axes, {.keepdims = keepdims});
          }};
}

}  // namespace sinter::programs
