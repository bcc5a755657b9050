#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <variant>

#include <sinter/shape.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Any integer or floating-point type but `bool`.
template <class T>
concept RealNumber = Integer<T> || std::floating_point<T>;

namespace detail {

double nearest_double(float number);
double nearest_double(long double number);

// A cast here would round, flush or trap as the caller's floating-point mode says.
template <RealNumber T>
double to_double(T number) {
  if constexpr (std::same_as<T, double>) {
    return number;
  } else if constexpr (std::same_as<T, float>) {
    return nearest_double(number);
  } else {
    return nearest_double(static_cast<long double>(number));
  }
}

}  // namespace detail

/// A C++ number. Like a Python number in NumPy it is weak: `0.5 * x` keeps the precision of `x`.
class Scalar {
 public:
  using Value = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

  /// From a `bool`, an integer, a floating-point number or a `std::complex`.
  template <std::same_as<bool> T>
  Scalar(T value) : value_(value) {}
  template <Integer T>
  Scalar(T value) : value_(static_cast<std::int64_t>(value)) {
    if (value > 0 && static_cast<std::int64_t>(value) < 0) value_ = std::uint64_t(value);
  }
  template <std::floating_point T>
  Scalar(T value) : value_(detail::to_double(value)) {}
  template <std::floating_point T>
  Scalar(std::complex<T> value)
      : value_(std::complex(detail::to_double(value.real()), detail::to_double(value.imag()))) {}

  /// The number. An integer is held as `std::uint64_t` only if `std::int64_t` cannot hold it.
  const Value& value() const { return value_; }

 private:
  Value value_;
};

}  // namespace sinter
#pragma GCC visibility pop
