#pragma once

#include <initializer_list>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include <sinter/array.hpp>
#include <sinter/creation.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Part of an array, to write to once, in the statement that names it. The right side sees the old
/// array, broadcasts to the part and is converted to the array's dtype.
class Region {
 public:
  /// An array, a number, or a list on the host: a container, or numbers in braces.
  class Values {
   public:
    template <std::convertible_to<Operand> T>
    Values(const T& values) : operand_(values) {}
    template <Element T>
    Values(std::initializer_list<T> list) : Values(std::span(list)) {}
    template <Element T>
    Values(std::initializer_list<std::initializer_list<T>> rows)
        : operand_(sinter::array(rows)), from_host_(true) {}
    template <class Range>
      requires Element<std::iter_value_t<decltype(std::begin(std::declval<const Range&>()))>>
    Values(const Range& list)
        : operand_(from_host(std::vector(std::begin(list), std::end(list)))), from_host_(true) {}

   private:
    friend class Region;
    Operand operand_;
    bool from_host_ = false;
  };

  Region(const Region&) = delete;
  void operator=(const Region&) = delete;
  ~Region() = default;

  /// Replaces the elements. Among repeated indices the last wins.
  void operator=(const Values& values) &&;

  /// Combines each element with its value, once for every time that it is indexed.
  void operator+=(const Values& values) &&;
  void operator-=(const Values& values) &&;
  void operator*=(const Values& values) &&;
  void operator/=(const Values& values) &&;
  /// Keeps the lesser, or the greater, of each element and its value, in the same way.
  void minimum(const Values& values) &&;
  void maximum(const Values& values) &&;

 private:
  friend class Array;
  struct Write;
  Region(Array& target, Subscript subscripts, bool flat)
      : target_(target), subscripts_(std::move(subscripts)), flat_(flat) {}

  Array& target_;
  Subscript subscripts_;
  bool flat_;
};

template <class... More>
Region Array::at(const Subscript& s0, const Subscript& s1, const Subscript& s2, const Subscript& s3,
                 const More&... more) & {
  return {*this, detail::run_of({&s0, &s1, &s2, &s3, detail::address_of(more)...}), false};
}

}  // namespace sinter
#pragma GCC visibility pop
