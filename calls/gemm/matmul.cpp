// Products of matrices, and of lists of them.
#include <map>

#include <sinter/elementwise.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>

#include "calls/gemm/call.hpp"
#include "calls/gemm/derivatives.hpp"
#include "graph/composite.hpp"
#include "ops/core/map.hpp"

namespace sinter {
namespace {

using graph::ApiScope;
using graph::batch_of;
using graph::extended;
using graph::fail;

// No library multiplies integer matrices exactly, so theirs is a sum of broadcast products.
Array integer_product(const Array& a, const Array& b) {
  const Shape shape = extended(batch_of(a.shape()), {a.shape(-2), b.shape(-1)});
  const Array products =
      reshape(a, {-1, a.shape(-2), a.shape(-1), 1}) * reshape(b, {-1, 1, b.shape(-2), b.shape(-1)});
  return reshape(a.dtype() == bool_ ? any(products, 2) : sum(products, 2).astype(a.dtype()), shape);
}

// Two arrays that can be multiplied.
class Factors {
 public:
  Factors(const Array& a, const Array& b) {
    if (a.ndim() == 0 || b.ndim() == 0) {
      fail<ShapeError>("shapes {} and {} include a 0-d one; scale with * instead", a.shape(),
                       b.shape());
    }
    left_ = a.ndim() == 1 ? expand_dims(a, 0) : a;
    right_ = b.ndim() == 1 ? expand_dims(b, 1) : b;
    if (left_.shape(-1) != right_.shape(-2)) {
      fail<ShapeError>(
          "shapes {} and {} have inner extents {} and {}; transpose or reshape to match them",
          a.shape(), b.shape(), left_.shape(-1), right_.shape(-2));
    }
    const auto batch = graph::try_broadcast(batch_of(left_.shape()), batch_of(right_.shape()));
    if (!batch) {
      fail<ShapeError>(
          "the batch axes of shapes {} and {} do not broadcast; extents must be equal or 1",
          a.shape(), b.shape());
    }
    graph::require_same_device(a, b);
    shape_ = batch_ = *batch;
    if (a.ndim() > 1) shape_.push_back(left_.shape(-2));
    if (b.ndim() > 1) shape_.push_back(right_.shape(-1));
  }

  void check_addend(const Array& c) const {
    if (c.shape() != shape_) {
      fail<ShapeError>("c has shape {}, but the product has shape {}", c.shape(), shape_);
    }
    graph::require_same_device(left_, c);
  }

  Array zeros(DType dtype) const { return ops::fill(shape_, 0, dtype, left_.device()); }

  // With the factors as `dtype`, and the sums rounded to `result`.
  Array product(DType dtype, DType result) const {
    if (left_.size() == 0 || right_.size() == 0) return zeros(result);
    const auto forward = [batch = batch_, result](const Array& left, const Array& right) {
      const auto batched = [&](const Array& x) {
        return broadcast_to(x, extended(batch, {x.shape(-2), x.shape(-1)}));
      };
      if (!graph::is_inexact(result)) return integer_product(batched(left), batched(right));
      return graph::make_call(calls::Gemm(result), {batched(left), batched(right)})[0];
    };
    return reshape(graph::with_rule(forward, calls::product_cotangents, left_.astype(dtype),
                                    right_.astype(dtype)),
                   shape_);
  }

 private:
  Array left_, right_;
  Shape batch_, shape_;
};

bool equals(const Scalar& number, double value) {
  const auto* complex = std::get_if<std::complex<double>>(&number.value());
  return complex ? *complex == value : graph::to_double(number) == value;
}

// The arrays of one `alpha * a × b + beta * c`.
struct Terms {
  Terms(const Array& left, const Array& right, const Array* addend, const GemmOptions& options)
      : a(oriented(left, options.transpose_a)),
        b(oriented(right, options.transpose_b)),
        factors(a, b),
        dtype(result_type(a.dtype(), b.dtype())) {
    if (addend) {
      factors.check_addend(*addend);
      dtype = result_type(dtype, addend->dtype());
      if (!equals(options.beta, 0)) c = *addend;
    }
    for (const Scalar& factor : {options.alpha, options.beta}) {
      // The defaults leave booleans as they are.
      const bool is_plain = graph::category(factor) <= graph::Category::integer &&
                            (equals(factor, 0) || equals(factor, 1));
      if (!is_plain) dtype = graph::promote(dtype, factor);
    }
  }

  static Array oriented(const Array& x, bool transposed) {
    return transposed && x.ndim() > 1 ? swapaxes(x, -1, -2) : x;
  }

  // A GPU folds this into its call.
  Array formula(const GemmOptions& options) const {
    const DType wide = graph::compute_dtype(dtype);
    const auto scaled = [](const Array& x, const Scalar& by) { return equals(by, 1) ? x : by * x; };
    if (equals(options.alpha, 0) || a.size() == 0) {
      return c ? scaled(c->astype(wide), options.beta).astype(dtype) : factors.zeros(dtype);
    }
    if (!c && equals(options.alpha, 1)) return factors.product(dtype, dtype);
    const Array product = scaled(factors.product(dtype, wide), options.alpha);
    return (c ? product + scaled(c->astype(wide), options.beta) : product).astype(dtype);
  }

  Array a, b;
  std::optional<Array> c;
  Factors factors;
  DType dtype;
};

void check_lists(const std::vector<Array>& as, const std::vector<Array>& bs,
                 const std::vector<Array>& cs, const GemmOptions& options) {
  const bool needs_cs = !cs.empty() || !equals(options.beta, 0);
  if (bs.size() != as.size() || (needs_cs && cs.size() != as.size())) {
    fail<ShapeError>("the lists have {}, {} and {} matrices, but need as many each", as.size(),
                     bs.size(), cs.size());
  }
  for (std::size_t i = 0; i < as.size(); ++i) {
    const Shape& a = as[i].shape();
    const Shape& b = bs[i].shape();
    if (a.size() != 2 || b.size() != 2 ||
        a[options.transpose_a ? 0 : 1] != b[options.transpose_b ? 1 : 0]) {
      fail<ShapeError>(
          "shapes {} and {}, at place {}, must be matrices whose inner extents match{}", a, b, i,
          options.transpose_a || options.transpose_b ? " once transposed" : "");
    }
  }
}

// The results of products that share a dtype and are not empty.
std::vector<Array> as_one_call(const std::vector<const Terms*>& sets, const GemmOptions& options) {
  const DType dtype = sets[0]->dtype;
  std::vector<Array> operands;
  for (const Terms* set : sets) {
    operands.insert(operands.end(), {set->a.astype(dtype), set->b.astype(dtype)});
    if (set->c) operands.push_back(set->c->astype(dtype));
  }
  for (const Scalar& number : {options.alpha, options.beta}) {
    operands.push_back(ops::constant(number, graph::compute_dtype(dtype), operands[0].device()));
  }
  const Array all = graph::make_call(calls::GemmList(sets[0]->c.has_value()), operands)[0];
  std::vector<Array> results;
  for (std::int64_t first = 0; const Terms* set : sets) {
    const Shape shape{set->a.shape(0), set->b.shape(1)};
    const std::int64_t end = first + graph::element_count(shape);
    results.push_back(reshape(all(Slice{std::exchange(first, end), end}), shape));
  }
  return results;
}

}  // namespace

Array matmul(const Array& a, const Array& b, MatmulOptions options) {
  const ApiScope scope("matmul");
  const DType own = result_type(a.dtype(), b.dtype()), dtype = options.dtype.value_or(own);
  if (graph::category(dtype) < graph::category(own)) {
    fail<DTypeError>("a product of {} cannot be {}; convert the result with astype", own, dtype);
  }
  return Factors(a, b).product(dtype == graph::compute_dtype(own) ? own : dtype, dtype);
}

Array gemm(const Array& a, const Array& b, const Array& c, const GemmOptions& options) {
  const ApiScope scope("gemm");
  return Terms(a, b, &c, options).formula(options);
}

std::vector<Array> gemm_batched(const std::vector<Array>& as, const std::vector<Array>& bs,
                                const std::vector<Array>& cs, const GemmOptions& options) {
  const ApiScope scope("gemm_batched");
  check_lists(as, bs, cs, options);
  std::vector<Terms> sets;
  sets.reserve(as.size());
  std::vector<Array> results(as.size());
  std::map<DType, std::vector<const Terms*>> calls;
  for (std::size_t i = 0; i < as.size(); ++i) {
    const Terms& set = sets.emplace_back(as[i], bs[i], cs.empty() ? nullptr : &cs[i], options);
    // One call for all has no rule for its derivative.
    const bool is_watched = graph::is_watched(set.a) || graph::is_watched(set.b) ||
                            (set.c && graph::is_watched(*set.c));
    if (is_watched || !graph::is_inexact(set.dtype) || equals(options.alpha, 0) ||
        set.a.size() == 0 || set.b.size() == 0) {
      results[i] = set.formula(options);
    } else {
      calls[set.dtype].push_back(&set);
    }
  }
  for (const auto& [dtype, alike] : calls) {
    for (std::size_t i = 0; Array & result : as_one_call(alike, options)) {
      results[static_cast<std::size_t>(alike[i++] - sets.data())] = std::move(result);
    }
  }
  return results;
}

}  // namespace sinter
