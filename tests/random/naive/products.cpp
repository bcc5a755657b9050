#include "tests/random/naive/products.hpp"

#include <utility>

#include "tests/random/naive/elementwise.hpp"

namespace sinter::naive {
namespace {

constexpr std::size_t most_multiplications = 400'000;

// The sum of `count` products of neighbours from `a` and `b` on, not yet rounded to a half type.
Element dot(const Element* a, const Element* b, std::size_t count, DType dtype) {
  if (!format_of(dtype).is_inexact()) {
    Element total;
    for (std::size_t i = 0; i < count; ++i)
      total = apply("add", dtype, total, apply("multiply", dtype, a[i], b[i]));
    return total;
  }
  const DType part = part_dtype(dtype);
  Sum re(working_dtype(part), part), im = re;
  for (std::size_t i = 0; i < count; ++i) {
    re.add_product(a[i].re, b[i].re);
    if (part == dtype) continue;
    re.subtract_product(a[i].im, b[i].im);
    im.add_product(a[i].re, b[i].im);
    im.add_product(a[i].im, b[i].re);
  }
  if (part == dtype) return {re.open_total()};
  // A library multiplies by a complex 1, which spreads an infinity to the other part as NaN.
  const Element total{re.open_total(), im.open_total()};
  return total.re.is_finite() && total.im.is_finite() ? total : Element::anything(dtype, true);
}

Tensor wide_product(const Tensor& a, const Tensor& b) {
  const std::size_t inner = a.shape.back();
  const Tensor columns = moveaxis(b, b.rank() - 1, b.rank() - 2);
  Sizes shape =
      broadcast({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
  shape.insert(shape.end(), {a.shape[a.rank() - 2], b.shape.back()});
  require(count_of(shape) * inner <= most_multiplications);
  return tabulate(working_dtype(a.dtype), shape, [&](Sizes at) {
    if (inner == 0) return Element();
    const std::size_t column = std::exchange(at.back(), 0);
    const Element& row = a[at];
    at[at.size() - 2] = column;
    return dot(&row, &columns[at], inner, a.dtype);
  });
}

bool is_zero(const Tensor& number) {
  return number.elements[0].re.low == 0 && number.elements[0].im.low == 0;
}

// Libraries differ in the sign of a zero, and over a complex 1 times infinity.
Tensor scaled(Tensor x, const Tensor& factor) {
  if (x.format().is_inexact()) {
    for (Element& element : x.elements) {
      const Element one{Range::exactly(1)};
      element = dot(&element, &one, 1, x.dtype);
    }
  }
  return map("multiply", x, factor);
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) { return astype(wide_product(a, b), a.dtype); }

Tensor gemm(const Tensor& a, const Tensor& b, const Tensor& c, const Tensor& alpha,
            const Tensor& beta) {
  const Tensor zeros(working_dtype(a.dtype), c.shape);
  return astype(map("add", scaled(is_zero(alpha) ? zeros : wide_product(a, b), alpha),
                    scaled(is_zero(beta) ? zeros : astype(c, zeros.dtype), beta)),
                a.dtype);
}

Tensor kron_matvec(const std::vector<Tensor>& factors, const Tensor& x) {
  const Sizes batch(x.shape.begin(), x.shape.end() - 1);
  const auto in_batch = [&](const Sizes& own) {
    Sizes shape = batch;
    shape.insert(shape.end(), own.begin(), own.end());
    return shape;
  };
  Tensor y = astype(x, working_dtype(x.dtype));
  bool is_moderate = x.is_moderate();
  // Each factor takes the leading axis of the vector, and leaves it last.
  for (const Tensor& factor : factors) {
    const std::size_t columns = factor.shape.back(), rest = y.shape.back() / columns;
    y = wide_product(astype(factor, y.dtype), reshape(y, in_batch({columns, rest})));
    y = reshape(moveaxis(y, y.rank() - 1, y.rank() - 2), in_batch({y.shape[y.rank() - 2] * rest}));
    is_moderate = is_moderate && factor.is_moderate();
  }
  // The order of the factors decides where an infinity arises, and what it meets.
  return is_moderate || !x.format().is_inexact() ? astype(y, x.dtype) : unknown(x.dtype, y.shape);
}

}  // namespace sinter::naive
