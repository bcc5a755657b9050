#include "ops/core/write_rules.hpp"

#include <sinter/creation.hpp>

#include "graph/view.hpp"
#include "ops/core/rules.hpp"
#include "ops/core/update.hpp"

namespace sinter::ops {
namespace {

// The operands are the base, the values and then the indices.
Selection through(Selection selection, const std::vector<Array>& operands) {
  selection.indices.assign(operands.begin() + 2, operands.end());
  return selection;
}

// Each factor's derivative is the product of the others, which must be found without it if it is 0.
Cotangents product_cotangents(const Adjoint& at, const Selection& selection) {
  const Array base = widened(at.operands[0]), values = widened(at.operands[1]),
              g = widened(at.cotangent());
  const Array is_zero = values == 0, nonzero = where(is_zero, 1, values);
  const Array ones = ones_like(base, result_type(base.dtype(), values.dtype()));
  const Array rest =
      read(base * write(ones, selection, nonzero, Op::multiply), selection) / nonzero;
  const Array zeros =
      read(write(zeros_like(base, int64), selection, is_zero.astype(int64), Op::add), selection);
  return {chain(g, conj(write(ones, selection, values, Op::multiply))),
          chain(read(g, selection), conj(where(zeros == is_zero, rest, 0)))};
}

// All that equal the extreme share its cotangent.
Cotangents extreme_cotangents(const Adjoint& at, const Selection& selection, Op op) {
  const Array extremes = write(at.operands[0], selection, at.operands[1], op);
  const auto is_extreme = [](const Array& x, const Array& extreme) {
    return x.astype(extreme.dtype()) == extreme || isnan(x);
  };
  const Array g = widened(at.cotangent());
  const Array base_ties = is_extreme(at.operands[0], extremes);
  const Array value_ties = is_extreme(at.operands[1], read(extremes, selection));
  const Array counts = write(base_ties.astype(int64), selection, value_ties.astype(int64), Op::add);
  const Array share = g / counts.astype(g.dtype());
  return {where(base_ties, share, 0), where(value_ties, read(share, selection), 0)};
}

Cotangents write_cotangents(const Adjoint& at, const Selection& selection, Op op) {
  const Array g = at.cotangent(), picked = read(g, selection);
  switch (op) {
    case Op::add: return {g, picked};
    case Op::subtract: return {g, -picked};
    case Op::multiply: return product_cotangents(at, selection);
    case Op::maximum:
    case Op::minimum: return extreme_cotangents(at, selection, op);
    case Op::divide:
      return {
          write(g, selection, conj(at.operands[1]), op),
          -chain(widened(picked), conj(widened(read(at.results[0], selection)) / at.operands[1]))};
    case Op::copy:
      return {write(g, selection, constant(0, g.dtype(), g.device())),
              selection.may_repeat ? where(is_last_write(g, selection), picked, 0) : picked};
    default: refuse_derivative(fmt::format("a write by {} has no rule", info(op).name));
  }
}

}  // namespace

bool is_write_watched(const Array& base, const Selection& selection, const Array& values) {
  return is_watched(base) || is_watched(values) ||
         std::ranges::any_of(selection.indices, is_watched);
}

Array watched_write(const Array& base, const Selection& selection, const Array& values, Op op) {
  std::vector operands{base, values};
  operands.insert(operands.end(), selection.indices.begin(), selection.indices.end());
  const Selection bare{selection.shape, selection.picks, {}, selection.may_repeat};
  const auto forward = [=](const std::vector<Array>& in) {
    return std::vector{write(in[0], through(bare, in), in[1], op)};
  };
  const auto vjp = [=](const Adjoint& at) {
    return write_cotangents(at, through(bare, at.operands), op);
  };
  const auto vmap = [=](const std::vector<Array>& in, const std::vector<bool>& is_mapped) {
    const std::int64_t batch = batch_size(in, is_mapped);
    Array each = in[1];
    while (is_mapped[1] && each.shape().size() <= bare.shape.size()) each = expand_dims(each, 1);
    const Selection mapped =
        with_batch(through(bare, in), true, {is_mapped.begin() + 2, is_mapped.end()}, batch);
    return std::vector{write(with_batch(in[0], is_mapped[0], batch), mapped, each, op)};
  };
  return apply_composite(std::make_shared<Composite>(Composite{forward, vjp, {}, vmap}),
                         operands)[0];
}

View with_batch(View view, bool is_mapped, std::int64_t batch) {
  for (View::Pick& pick : view.picks) pick.axis += pick.step != 0 ? 1 : 0;
  if (is_mapped) view.picks.insert(view.picks.begin(), {0, batch > 1 ? 1 : 0, 0});
  return view;
}

Selection with_batch(Selection selection, bool is_array_mapped, const std::vector<bool>& is_mapped,
                     std::int64_t batch) {
  selection.shape = extended({batch}, selection.shape);
  selection.picks.view = with_batch(std::move(selection.picks.view), is_array_mapped, batch);
  for (std::size_t i = 0; i < selection.indices.size(); ++i) {
    if (is_array_mapped) ++selection.picks.indexed[i];
    if (!is_mapped[i]) selection.indices[i] = expand_dims(selection.indices[i], 0);
  }
  return selection;
}

}  // namespace sinter::ops
