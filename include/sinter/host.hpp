// C++ functions applied to each element. They run on the host, in order, and fuse with nothing.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <vector>

#include <sinter/array.hpp>
#include <sinter/creation.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Something to call as `f(element)`, or as `f(element, coordinates)` with a `const Shape&`.
template <class F, class T>
concept ElementFunction =
    std::invocable<F&, const T&> || std::invocable<F&, const T&, const Shape&>;

namespace detail {

/// `results`, which the host has computed from `a`, and through which no derivative can pass.
Array computed_on_host(const Array& a, const Array& results);

template <class F, class T>
auto call_on_element(F& function, const T& element, const Shape& coordinates) {
  if constexpr (std::invocable<F&, const T&>) {
    return function(element);
  } else {
    return function(element, coordinates);
  }
}

}  // namespace detail

/// Calls `function` on each element in row-major order, converted to `T`. Evaluates and waits.
template <Element T, ElementFunction<T> F>
void for_each(const Array& a, F&& function) {
  const Shape shape = a.shape();  // A copy, since the function may assign to the array.
  Shape coordinates;
  while (coordinates.size() < shape.size()) coordinates.push_back(0);
  for (const T element : a.to_vector<T>()) {
    detail::call_on_element(function, element, coordinates);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++coordinates[axis] < shape[axis]) break;
      coordinates[axis] = 0;
    }
  }
}

/// What `function` returns in `for_each`, as an array of that type with the shape and device of
/// `a`.
template <Element T, ElementFunction<T> F>
Array map(const Array& a, F&& function) {
  using Result = decltype(detail::call_on_element(function, T(), Shape()));
  static_assert(Element<Result>, "the function must return a bool or a number that has a dtype");
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the function may assign to `a`.
  const Array source = a;
  std::vector<Result> results;
  for_each<T>(source, [&](const T& element, const Shape& coordinates) {
    results.push_back(detail::call_on_element(function, element, coordinates));
  });
  return detail::computed_on_host(source, from_host(results, source.shape()).to(source.device()));
}

}  // namespace sinter
#pragma GCC visibility pop
