#include "tests/random/naive/tensor.hpp"

#include <numeric>

namespace sinter::naive {

Element Element::anything(DType dtype, bool may_vary) {
  const Range part = Range::anything(may_vary);
  return {part, format_of(dtype).kind == Kind::complex ? part : Range()};
}

void require(bool condition) {
  if (!condition) throw Unsuitable();
}

std::size_t count_of(const Sizes& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

Tensor::Tensor(DType element_dtype, Sizes extents)
    : dtype(element_dtype), shape(std::move(extents)) {
  require(count_of(shape) <= most_elements && rank() <= 6);
  elements.resize(count_of(shape));
}

std::size_t Tensor::position(const Sizes& at) const {
  std::size_t place = 0;
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1) place = place * shape[axis] + at[at.size() - rank() + axis];
  }
  return place;
}

bool Tensor::is_moderate() const {
  return std::ranges::all_of(
      elements, [](const Element& x) { return x.re.is_moderate() && x.im.is_moderate(); });
}

void for_each_point(const Sizes& shape, const std::function<void(const Sizes&)>& visit) {
  Sizes at(shape.size());
  for (std::size_t left = count_of(shape); left > 0; --left) {
    visit(at);
    for (std::size_t axis = at.size(); axis-- > 0;) {
      if (++at[axis] < shape[axis]) break;
      at[axis] = 0;
    }
  }
}

Tensor tabulate(DType dtype, const Sizes& shape,
                const std::function<Element(const Sizes&)>& element) {
  Tensor result(dtype, shape);
  auto next = result.elements.begin();
  for_each_point(shape, [&](const Sizes& at) { *next++ = element(at); });
  return result;
}

Tensor unknown(DType dtype, const Sizes& shape) {
  return tabulate(dtype, shape, [&](const Sizes&) { return Element::anything(dtype, true); });
}

Sizes broadcast(const Sizes& a, const Sizes& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Sizes shape = a;
  for (std::size_t axis = a.size() - b.size(); const std::size_t extent : b) {
    std::size_t& common = shape[axis++];
    require(common == extent || common == 1 || extent == 1);
    if (common == 1) common = extent;
  }
  return shape;
}

Tensor broadcast_to(const Tensor& a, const Sizes& shape) {
  require(broadcast(a.shape, shape) == shape);
  return tabulate(a.dtype, shape, [&](const Sizes& at) { return a[at]; });
}

Tensor reshape(Tensor a, const Sizes& shape) {
  require(count_of(shape) == a.size());
  a.shape = shape;
  return a;
}

Tensor transpose(const Tensor& a, const Sizes& order) {
  Sizes shape, from(a.rank());
  for (const std::size_t axis : order) shape.push_back(a.shape[axis]);
  return tabulate(a.dtype, shape, [&](const Sizes& at) {
    for (std::size_t axis = 0; axis < at.size(); ++axis) from[order[axis]] = at[axis];
    return a[from];
  });
}

Tensor moveaxis(const Tensor& a, std::size_t from, std::size_t to) {
  Sizes order(a.rank());
  std::iota(order.begin(), order.end(), 0);
  std::erase(order, from);
  order.insert(order.begin() + static_cast<std::ptrdiff_t>(to), from);
  return transpose(a, order);
}

Tensor concatenate(const Tensor& a, const Tensor& b, std::size_t axis) {
  Sizes shape = a.shape;
  shape[axis] += b.shape[axis];
  return tabulate(a.dtype, shape, [&](Sizes at) {
    if (at[axis] < a.shape[axis]) return a[at];
    at[axis] -= a.shape[axis];
    return b[at];
  });
}

}  // namespace sinter::naive
