#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include <sinter/detail/counted.hpp>
#include <sinter/device.hpp>
#include <sinter/dtype.hpp>
#include <sinter/scalar.hpp>
#include <sinter/shape.hpp>
#include <sinter/subscript.hpp>

namespace sinter::graph {
struct Node;
struct Access;
}  // namespace sinter::graph

#pragma GCC visibility push(default)
namespace sinter {

namespace graph {
void retain(Node* node);
void release(Node* node);
}  // namespace graph

class Operand;
class Region;

/// An n-dimensional array. It is a value: copies are cheap and never see each other's changes.
/// Operations only record what to compute; `eval` or a read from the host computes it.
class Array {
 public:
  /// An empty float64 array of shape `(0,)`, which is also what a moved-from array holds.
  Array() = default;
  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & noexcept = default;
  ~Array() = default;

  /// The extent of each axis.
  const Shape& shape() const&;
  Shape shape() const&& { return shape(); }
  /// The extent of one axis; a negative one counts from the end.
  std::int64_t shape(std::int64_t axis) const&;
  /// The number of axes.
  int ndim() const;
  /// The number of elements.
  std::int64_t size() const;
  /// The type of the elements.
  DType dtype() const;
  /// Where the array lives.
  Device device() const;
  /// Whether the elements are in memory, or on their way there, rather than a pending expression.
  bool is_evaluated() const;

  /// The elements converted to `dtype`.
  Array astype(DType dtype) const;
  /// The array on `device`. If that is another device, this evaluates and copies.
  Array to(Device device) const;

  /// The part that NumPy's `a[…]` gives. A mask in an array is waited for only when the
  /// part's shape is needed.
  // The first four are spelled out so that they may be lists in braces.
  template <class... More>
  Array operator()(const Subscript& s0 = Subscript::none(), const Subscript& s1 = Subscript::none(),
                   const Subscript& s2 = Subscript::none(), const Subscript& s3 = Subscript::none(),
                   const More&... more) const {
    return subscripted({&s0, &s1, &s2, &s3, detail::address_of(more)...});
  }

  /// The same part, to write to: `a.at(0, _) = 1`. Only this array changes.
  template <class... More>
  [[nodiscard]] Region at(const Subscript& s0 = Subscript::none(),
                          const Subscript& s1 = Subscript::none(),
                          const Subscript& s2 = Subscript::none(),
                          const Subscript& s3 = Subscript::none(), const More&... more) &;

  /// Subscripts the elements in row-major order, as if there were one axis.
  Array flat(const Subscript& subscript) const;
  /// The same elements, to write to.
  [[nodiscard]] Region flat_at(const Subscript& subscript) &;

  /// Sets every element to `value`, which broadcasts.
  void fill(const Operand& value) &;

  /// The elements in row-major order, converted to `T`. Evaluates and waits.
  template <Element T>
  std::vector<T> to_vector() const {
    if constexpr (std::same_as<T, bool>) {
      std::vector<unsigned char> flags(size_to_read(bool_));
      read(flags.data(), bool_);
      return {flags.begin(), flags.end()};
    } else {
      const std::size_t count = size_to_read(dtype_of<T>);
      std::vector<T> values;
      values.reserve(count);
      prepare_to_read(values.data(), count * sizeof(T));
      values.resize(count);
      read(values.data(), dtype_of<T>);
      return values;
    }
  }

  /// The only element, converted to `T`. Evaluates and waits.
  template <Element T>
  T item() const {
    T value{};
    read_one(&value, dtype_of<T>, "item");
    return value;
  }

  /// The elements' bytes in row-major order, unconverted. Evaluates and waits.
  std::vector<std::byte> to_bytes() const;

  /// Whether the only element is nonzero. Evaluates and waits.
  explicit operator bool() const;

  /// Compound assignment keeps this array's shape and dtype, as in NumPy.
  Array& operator+=(const Operand& b) &;
  Array& operator-=(const Operand& b) &;
  Array& operator*=(const Operand& b) &;
  Array& operator/=(const Operand& b) &;
  Array& operator%=(const Operand& b) &;
  Array& operator&=(const Operand& b) &;
  Array& operator|=(const Operand& b) &;
  Array& operator^=(const Operand& b) &;
  Array& operator<<=(const Operand& b) &;
  Array& operator>>=(const Operand& b) &;

  /// Adds or subtracts one.
  Array& operator++() &;
  Array& operator--() &;
  Array operator++(int) &;
  Array operator--(int) &;

  /// Elementwise arithmetic. `/` is true division, and `%` takes the sign of the divisor.
  friend Array operator+(const Array& a);
  friend Array operator-(const Array& a);
  friend Array operator+(Operand a, Operand b);
  friend Array operator-(Operand a, Operand b);
  friend Array operator*(Operand a, Operand b);
  friend Array operator/(Operand a, Operand b);
  friend Array operator%(Operand a, Operand b);

  /// Elementwise bit operations on integers and booleans.
  friend Array operator~(const Array& a);
  friend Array operator&(Operand a, Operand b);
  friend Array operator|(Operand a, Operand b);
  friend Array operator^(Operand a, Operand b);
  friend Array operator<<(Operand a, Operand b);
  friend Array operator>>(Operand a, Operand b);

  /// Elementwise comparisons, giving booleans.
  friend Array operator==(const Operand& a, const Operand& b);
  friend Array operator!=(const Operand& a, const Operand& b);
  friend Array operator<(const Operand& a, const Operand& b);
  friend Array operator<=(const Operand& a, const Operand& b);
  friend Array operator>(const Operand& a, const Operand& b);
  friend Array operator>=(const Operand& a, const Operand& b);

  /// Whether each element is zero.
  friend Array operator!(const Array& a);

 private:
  friend struct graph::Access;

  Array subscripted(detail::Subscripts subscripts) const;
  std::size_t size_to_read(DType as) const;
  static void prepare_to_read(void* destination, std::size_t bytes);
  void read(void* destination, DType as) const;
  void read_one(void* destination, DType as, const char* caller) const;

  detail::Counted<graph::Node> node_;
};

/// An argument that may be an array or a C++ number.
class Operand {
 public:
  /// From an array.
  Operand(Array array) : value_(std::move(array)) {}
  /// From a number.
  template <std::convertible_to<Scalar> T>
  Operand(const T& number) : value_(Scalar(number)) {}

  /// The array, or null for a number.
  const Array* array() const { return std::get_if<Array>(&value_); }
  /// The number, or null for an array.
  const Scalar* scalar() const { return std::get_if<Scalar>(&value_); }

 private:
  friend struct graph::Access;

  std::variant<Array, Scalar> value_;
};

}  // namespace sinter
#pragma GCC visibility pop
