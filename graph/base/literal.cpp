#include "graph/base/literal.hpp"

#include <bit>
#include <cstring>
#include <optional>
#include <utility>

#include "graph/base/api_scope.hpp"
#include "graph/base/dtypes.hpp"
#include "graph/base/scalar_type.hpp"

namespace sinter::graph {
namespace {

scalar::i64 as_element(std::int64_t number) { return number; }
scalar::u64 as_element(std::uint64_t number) { return number; }
bool as_element(bool number) { return number; }
scalar::f64 as_element(double number) { return number; }
scalar::c128 as_element(std::complex<double> number) { return {number.real(), number.imag()}; }

template <class T>
T convert(const Scalar& number) {
  return std::visit([](auto held) { return scalar::cast<T>(as_element(held)); }, number.value());
}

std::optional<double> exact_double(const Scalar& number) {
  if (const auto* real = std::get_if<double>(&number.value())) return *real;
  const auto* whole = std::get_if<std::int64_t>(&number.value());
  if (!whole || !std::in_range<std::int32_t>(*whole)) return std::nullopt;
  return static_cast<std::int32_t>(*whole);
}

}  // namespace

bool fits(const Scalar& number, DType dtype) {
  if (category(dtype) != Category::integer) return true;
  if (std::holds_alternative<std::uint64_t>(number.value())) return dtype == uint64;
  const int bits = static_cast<int>(8 * itemsize(dtype)) - (is_signed(dtype) ? 1 : 0);
  if (bits >= 63 && category(number) <= Category::integer) {
    return is_signed(dtype) || convert<scalar::i64>(number) >= 0;
  }
  const double whole = std::trunc(to_double(number));
  const double bound = std::ldexp(1.0, bits);
  return whole < bound && whole >= (is_signed(dtype) ? -bound : 0);
}

Literal make_literal(const Scalar& number, DType dtype) {
  // The usual cases, which cannot fail and are the same in any floating-point mode.
  if (const std::optional<double> real = exact_double(number)) {
    if (dtype == float32) return {{std::bit_cast<std::uint32_t>(nearest_float(*real)), 0}};
    if (dtype == float64) return {{std::bit_cast<std::uint64_t>(*real), 0}};
  }
  const DefaultFloatMode mode;
  if (category(number) == Category::complex && !is_complex(dtype) && dtype != bool_) {
    fail<DTypeError>("{} cannot hold the complex number {}; use a complex dtype", dtype,
                     describe(number));
  }
  if (!fits(number, dtype)) {
    fail<ValueError>("{} is out of range for {}; convert to a wider dtype with astype",
                     describe(number), dtype);
  }
  Literal literal;
  visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    const T element = convert<T>(number);
    std::memcpy(literal.bits.data(), &element, sizeof element);
  });
  return literal;
}

BitPattern any_zero(DType dtype) {
  return {{}, make_literal(is_complex(dtype) ? Scalar(std::complex(-0.0, -0.0)) : -0.0, dtype)};
}

Literal negated(const Literal& literal, DType dtype) {
  const Literal signs = any_zero(dtype).ignored;
  return {{literal.bits[0] ^ signs.bits[0], literal.bits[1] ^ signs.bits[1]}};
}

Literal widened(const Literal& literal, DType dtype) {
  if (!is_half(dtype)) return literal;
  const auto bits = static_cast<scalar::u16>(literal.bits[0]);
  return make_literal(
      dtype == float16 ? scalar::widen(scalar::f16{bits}) : scalar::widen(scalar::bf16{bits}),
      float32);
}

double to_double(const Scalar& number) { return convert<double>(number); }

std::string describe(const Scalar& number) {
  return std::visit(
      []<class T>(const T& held) {
        if constexpr (std::same_as<T, std::complex<double>>) {
          return fmt::format("{:.7g}{:+.7g}j", held.real(), held.imag());
        } else if constexpr (std::same_as<T, double>) {
          return fmt::format("{:.7g}", held);
        } else {
          return fmt::format("{}", held);
        }
      },
      number.value());
}

std::string describe(const Literal& literal, DType dtype) {
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    T element;
    std::memcpy(&element, literal.bits.data(), sizeof element);
    if constexpr (scalar::is_complex<T>) {
      return describe(std::complex(element.re, element.im));
    } else if constexpr (scalar::is_half<T>) {
      return describe(scalar::widen(element));
    } else {
      return describe(element);
    }
  });
}

}  // namespace sinter::graph
