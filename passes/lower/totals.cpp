#include "passes/lower/totals.hpp"

#include "passes/ir/budget.hpp"
#include "passes/rewrite/signs.hpp"

namespace sinter::passes {
namespace {

using graph::Combiner;
using graph::Op;

constexpr double shrinkage = 0x1p64;  // More than any array has elements.

Ref times(KernelBuilder& builder, Ref value, double factor) {
  const DType dtype = builder.dtype_of(value);
  return builder.apply(Op::multiply, dtype, {value, builder.constant(factor, dtype)});
}

}  // namespace

Ref into_partial(KernelBuilder& builder, Ref term) {
  return times(builder, term, 1.0 / budget::rows_per_share);
}

Ref out_of_partials(KernelBuilder& builder, Ref total) {
  return times(builder, total, budget::rows_per_share);
}

bool may_overflow_on_the_way(const Program& program, Combiner combiner, ValueId terms) {
  const Value& value = program[terms];
  if (!adds_up(combiner) || !graph::is_inexact(value.dtype)) return false;
  if (applies(value, Op::cast)) {
    const DType source = program[value.operands[0]].dtype;
    const bool is_far_narrower = itemsize(graph::real_dtype(value.dtype)) == 8
                                     ? itemsize(graph::real_dtype(source)) < 8
                                     : source == float16;
    if (is_far_narrower || (!graph::is_inexact(source) && itemsize(source) < 8)) return false;
  }
  return combiner == Combiner::mean || !is_never_negative(program, terms, Numbers::unknown);
}

Ref Totals::reduce(DType dtype, DType working, Ref element, const Index& position) {
  if (combiner_ == Combiner::excess) return excess(element);
  if (!adds_up(combiner_)) return builder_.reduce(combiner_, dtype, element, position);
  const auto total = [&](const std::vector<Ref>& term) {
    const DType own = combiner_ == Combiner::mean ? working : builder_.dtype_of(term[0]);
    return builder_.reduce(Combiner::sum, own, term[0]);
  };
  return builder_.cast(add_up({element}, total), dtype);
}

Ref Totals::scan(Ref element) {
  const auto running = [&](const std::vector<Ref>& term) {
    return builder_.scan(combiner_, term[0], may_overflow_);
  };
  return may_overflow_ ? by_parts({element}, running) : running({element});
}

Ref Totals::fold(std::vector<Ref> elements) {
  if (combiner_ == Combiner::prod && graph::is_inexact(builder_.dtype_of(elements[0])))
    return fold_product(std::move(elements));
  const Combiner step = adds_up(combiner_) ? Combiner::sum : combiner_;
  return add_up(elements, [&](const std::vector<Ref>& terms) { return fold_plainly(step, terms); });
}

Ref Totals::divided(Ref total) {
  if (combiner_ != Combiner::mean) return total;
  const DType dtype = builder_.dtype_of(total);
  const Ref count = count_.varies()
                        ? builder_.cast(builder_.integer(count_), dtype)
                        : builder_.parameter(graph::make_literal(count_.planned(), dtype), dtype);
  return builder_.apply(Op::divide, dtype, {total, count});
}

Ref Totals::add_up(const std::vector<Ref>& terms, const AddUp& total) {
  if (!may_overflow_) return divided(total(terms));
  return by_parts(terms, [&](std::vector<Ref> part) {
    const Ref plain = total(part);
    for (Ref& term : part) term = times(builder_, term, 1 / shrinkage);
    return either(plain, total(part));
  });
}

Ref Totals::by_parts(const std::vector<Ref>& terms, const AddUp& total) {
  const DType dtype = builder_.dtype_of(terms[0]);
  if (!graph::is_complex(dtype)) return total(terms);
  const auto part = [&](Op op) { return total(each(op, graph::real_dtype(dtype), terms)); };
  return builder_.apply(Op::from_parts, dtype, {part(Op::real), part(Op::imag)});
}

Ref Totals::either(Ref plain, Ref shrunk) {
  const DType dtype = builder_.dtype_of(plain);
  const Ref fits = builder_.apply(Op::isfinite, bool_, {plain});
  const auto choice = [&](Ref a, Ref b) { return builder_.apply(Op::select, dtype, {fits, a, b}); };
  if (combiner_ != Combiner::mean) return choice(plain, times(builder_, shrunk, shrinkage));
  const Ref mean = divided(choice(plain, shrunk));
  return choice(mean, times(builder_, mean, shrinkage));
}

// The weights of 1 are counted apart, since beside them the rest would round away.
Ref Totals::excess(Ref gap) {
  const DType dtype = builder_.dtype_of(gap);
  const Ref zero = builder_.constant(0, dtype);
  const Ref is_top = builder_.apply(Op::equal, bool_, {gap, zero});
  const Ref weight = builder_.apply(Op::exp, dtype, {gap});
  const Ref below = builder_.reduce(Combiner::sum, dtype,
                                    builder_.apply(Op::select, dtype, {is_top, zero, weight}));
  const Ref ties = builder_.reduce(Combiner::sum, dtype, builder_.cast(is_top, dtype));
  return builder_.apply(
      Op::add, dtype,
      {builder_.apply(Op::subtract, dtype, {ties, builder_.constant(1, dtype)}), below});
}

// An unrolled product is too short for its mantissas to underflow.
Ref Totals::fold_product(std::vector<Ref> factors) {
  const DType dtype = builder_.dtype_of(factors[0]);
  const Ref mantissa = fold_plainly(Combiner::prod, each(Op::mantissa, dtype, factors));
  const Ref exponent = fold_plainly(Combiner::sum, each(Op::exponent, dtype, std::move(factors)));
  return builder_.apply(Op::scale_by_2, dtype, {mantissa, exponent});
}

Ref Totals::fold_plainly(Combiner combiner, const std::vector<Ref>& elements) {
  std::optional<Ref> so_far;
  for (const Ref element : elements) so_far = builder_.fold(combiner, so_far, element);
  return so_far.value();
}

std::vector<Ref> Totals::each(Op op, DType dtype, std::vector<Ref> values) {
  for (Ref& value : values) value = builder_.apply(op, dtype, {value});
  return values;
}

}  // namespace sinter::passes
