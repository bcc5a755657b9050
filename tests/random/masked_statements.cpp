// Statements that work on what a mask selects. The naive evaluator always compacts.
#include <fmt/core.h>

#include <sinter/reduction.hpp>
#include <sinter/region.hpp>

#include "tests/random/naive/reductions.hpp"
#include "tests/random/naive/subscripts.hpp"
#include "tests/random/statements.hpp"

namespace sinter::programs {
namespace {

// A mask over the leading axes of arrays of one shape. Each use writes it out again.
struct Mask {
  Term flags;
  Tensor positions;

  Term select(const Term& a) const {
    return {fmt::format("{}({})", a.text(), flags.text()), naive::read(a.value(), positions),
            [a, mask = flags](const Variables& v) { return a(v)(mask(v)); }};
  }
};

Mask draw_mask(Composer& program, const Term& a) {
  Choices& choices = program.choices();
  const std::size_t rank = choices.chance(60) ? a.rank() : choices.between(1, a.rank());
  const auto split = a.shape().begin() + static_cast<std::ptrdiff_t>(rank);
  const Sizes leading(a.shape().begin(), split);
  const bool is_own = rank == a.rank() && a.value().format().is_among("if") && choices.chance(50);
  const Term tested = is_own ? a : program.shaped(choices.one_of({bool_, int32}), leading);
  const Term flags =
      tested.dtype() == bool_ ? tested : call("less", tested, draw_number(choices, tested.dtype()));
  Sizes kept;
  for (std::size_t i = 0; i < flags.value().size(); ++i) {
    const naive::Range& flag = flags.value().elements[i].re;
    naive::require(flag.is_point() && !flag.varies);
    if (flag.low != 0) kept.push_back(i);
  }
  Sizes shape(split, a.shape().end());
  const std::size_t row = naive::count_of(shape);
  shape.insert(shape.begin(), kept.size());
  Tensor positions(int64, shape);
  for (std::size_t i = 0; i < positions.size(); ++i)
    positions.elements[i].re = naive::Range::exactly(kept[i / row] * row + i % row);
  return {flags, positions};
}

// A few elementwise operations on the selection from `a`, which keep its dtype.
Term draw_work(Composer& program, const Mask& mask, const Term& a) {
  Choices& choices = program.choices();
  Term work = mask.select(a);
  for (std::size_t count = choices.below(3); count > 0; --count) {
    const char* function = choices.one_of({"add", "multiply", "maximum"});
    const Sizes trailing(work.shape().begin() + 1, work.shape().end());
    const Term other = choices.chance(30)   ? draw_number(choices, a.dtype())
                       : choices.chance(70) ? mask.select(program.shaped(a.dtype(), a.shape()))
                                            : program.fitting(a.dtype(), trailing);
    work = astype(call(function, work, other), a.dtype());
  }
  return work;
}

}  // namespace

void masked_read(Composer& program) {
  naive::require(!program.is_in_body());
  const Term a = program.array({.least_rank = 1, .has_elements = true});
  const Mask mask = draw_mask(program, a);
  program.assign(draw_work(program, mask, a));
}

void masked_update(Composer& program) {
  const Variable target = program.variable({.least_rank = 1, .has_elements = true});
  const Term& a = target.term;
  const Mask mask = draw_mask(program, a);
  const Term values = draw_work(program, mask, a);
  const bool adds = program.choices().chance(40);
  program.change(
      target,
      fmt::format("{}.at({}) {} {}", a.text(), mask.flags.text(), adds ? "+=" : "=", values.text()),
      naive::write(a.value(), mask.positions, values.value(),
                   adds ? std::optional<std::string_view>("add") : std::nullopt),
      [=, flags = mask.flags, number = target.number](Variables& v) {
        if (adds) {
          v[number].at(flags(v)) += values(v);
        } else {
          v[number].at(flags(v)) = values(v);
        }
      });
}

void masked_reduction(Composer& program) {
  naive::require(!program.is_in_body());
  Choices& choices = program.choices();
  const Term a = program.array({.kinds = "bif", .least_rank = 1, .has_elements = true});
  const Mask mask = draw_mask(program, a);
  const Term work = draw_work(program, mask, a);
  Sizes axes;
  for (std::size_t axis = 0; axis < work.rank(); ++axis) {
    if (!choices.chance(25)) axes.push_back(axis);
  }
  const bool keepdims = choices.chance(30);
  const std::string_view name = choices.one_of({"sum", "mean", "prod", "any", "all", "max", "var"});
  if (name != "var") {
    program.assign(reduce(name, work, axes, keepdims));
    return;
  }
  program.assign(
      {fmt::format("var({}, Axes{}, {{.keepdims = {}}})", work.text(), braced(axes), keepdims),
       naive::reduce(name, work.value(), axes, keepdims),
       [=](const Variables& v) { return var(work(v), axes, {.keepdims = keepdims}); }});
}

}  // namespace sinter::programs
