// Statements that work along lines: reductions, scans and sorts.
#include <fmt/core.h>

#include <sinter/order.hpp>
#include <sinter/reduction.hpp>
#include <sinter/scan.hpp>

#include "tests/random/naive/reductions.hpp"
#include "tests/random/statements.hpp"

namespace sinter::programs {
namespace {

// Mostly one axis, and the last above all.
Sizes draw_axes(Choices& choices, std::size_t rank) {
  if (rank > 0 && !choices.chance(35))
    return {rank - 1 - (choices.chance(60) ? choices.detail(rank) : 0)};
  Sizes axes;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (!choices.chance(25)) axes.push_back(axis);
  }
  return axes;
}

// Between a pair of them a replay may change, since their results have one dtype.
std::string_view draw_reduction(Choices& choices) {
  constexpr std::string_view names[][2] = {
      {"sum", "sum"}, {"max", "min"}, {"sum", "prod"}, {"mean", "mean"}, {"any", "all"}};
  constexpr std::size_t weights[] = {5, 5, 3, 2, 1};
  const auto& pair = names[choices.weighted(weights)];
  return pair[choices.detail(2)];
}

std::string_view kinds_for(std::string_view reduction) {
  return reduction.ends_with("min") || reduction.ends_with("max") ? "bif" : "bifc";
}

}  // namespace

void reduction(Composer& program) {
  Choices& choices = program.choices();
  const std::string_view name = draw_reduction(choices);
  Term a = program.array({.kinds = kinds_for(name), .least_rank = choices.chance(5) ? 0U : 1U});
  if (choices.chance(20)) a = call("multiply", a, program.partner(a, kinds_for(name)));
  const Sizes axes = draw_axes(choices, a.rank());
  program.assign(reduce(name, a, axes, choices.chance(40)));
}

void arg_reduction(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.kinds = "bif", .least_rank = 1});
  const Sizes axes = draw_axes(choices, a.rank());
  const bool keepdims = choices.chance(30);
  program.assign(reduce(choices.detail(2) == 0 ? "argmax" : "argmin", a, axes, keepdims));
}

void variance(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.least_rank = 1});
  const Sizes axes = draw_axes(choices, a.rank());
  const VarianceOptions options{choices.chance(40), static_cast<int>(choices.varied(2))};
  program.assign(
      {fmt::format("var({}, Axes{}, {{.keepdims = {}, .ddof = {}}})", a.text(), braced(axes),
                   options.keepdims, double{options.ddof}),
       naive::reduce("var", a.value(), axes, options.keepdims, static_cast<int>(options.ddof)),
       [=](const Variables& v) { return var(a(v), axes, options); }});
}

void normalise(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.kinds = "if", .least_rank = 1});
  const Sizes axes = draw_axes(choices, a.rank());
  // Without its axes kept, the result may broadcast along others, so that rows depend on rows.
  const bool keepdims = !choices.chance(25);
  const Term summary = reduce(draw_reduction(choices), a, axes, keepdims);
  program.assign(call(choices.one_of({"subtract", "divide", "multiply", "equal"}), a, summary));
}

void softmax(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.kinds = "f", .least_rank = 1});
  const Sizes axes = draw_axes(choices, a.rank());
  const Term weights = call("exp", call("subtract", a, reduce("max", a, axes, true)));
  const Term total = reduce("sum", weights, axes, true);
  program.assign(choices.chance(30) ? call("log", total) : call("divide", weights, total));
}

void pairs(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.kinds = "if", .least_rank = 2, .most_rank = 2});
  const std::size_t width = a.shape()[1];
  const Term b = program.shaped(a.dtype(), {draw_extent(choices), width});
  const Term gaps = call("subtract", reshape(a, {a.shape()[0], 1, width}), b);
  const Term distances = reduce(choices.one_of({"sum", "max"}), call("square", gaps), {2}, false);
  const char* outer = choices.one_of({"min", "sum", "argmin"});
  program.assign(reduce(outer, distances, {choices.below(2)}, false));
}

void scan(Composer& program) {
  using Function = Array(const Array&, std::optional<std::int64_t>);
  constexpr std::pair<std::string_view, Function*> scans[][2] = {
      {{"cumsum", cumsum}, {"cumsum", cumsum}},
      {{"cummax", cummax}, {"cummin", cummin}},
      {{"cumsum", cumsum}, {"cumprod", cumprod}}};
  Choices& choices = program.choices();
  const auto& pair = scans[choices.below(std::size(scans))];
  const auto [name, function] = pair[choices.detail(2)];
  const Term a = program.array({.kinds = kinds_for(name), .least_rank = 1});
  const std::size_t axis = choices.detail(a.rank());
  program.assign({fmt::format("{}({}, {})", name, a.text(), axis),
                  naive::scan(name, a.value(), axis),
                  [=, run = function](const Variables& v) { return run(a(v), axis); }});
}

void sort(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({.kinds = "bif", .least_rank = 1});
  const bool gives_positions = choices.chance(50);
  const char* name = gives_positions ? "argsort" : "sort";
  const std::size_t axis = choices.detail(a.rank());
  const SortOptions options{.descending = choices.varied(2, 20) == 1};
  program.assign(
      {fmt::format("{}({}, {}, {{.descending = {}}})", name, a.text(), axis, options.descending),
       naive::sort(name, a.value(), axis, options.descending), [=](const Variables& v) {
         return gives_positions ? argsort(a(v), axis, options) : sinter::sort(a(v), axis, options);
       }});
}

}  // namespace sinter::programs
