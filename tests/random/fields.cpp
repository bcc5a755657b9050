#include "tests/random/fields.hpp"

#include <fmt/format.h>

#include <sinter/sinter.hpp>

namespace sinter::programs {
namespace {

using std::int64_t;

// The place among a field's own axes of one of the scene's.
std::size_t own_axis(const Field& field, std::size_t axis) {
  const std::span before(field.extents.data(), axis);
  return axis - static_cast<std::size_t>(std::ranges::count(before, 0U));
}

Field padded(Choices& choices, Field field, std::size_t axis, std::size_t width) {
  constexpr std::string_view modes[] = {"constant", "edge", "reflect", "symmetric", "wrap"};
  const std::size_t mode = choices.chance(25) ? choices.below(std::size(modes)) : 0;
  const std::size_t before = choices.below(width + 1);
  std::vector<PadWidth> widths(field.shape().size(), {0, 0});
  widths[own_axis(field, axis)] = {int64_t(before), int64_t(width - before)};
  field.extents[axis] += width;
  field.term = typed(fmt::format("pad({}, /* axis {} */ {{{}, {}}}, {})", field.term.text(),
                                 own_axis(field, axis), before, width - before, modes[mode]),
                     field.term.dtype(), [=, a = field.term](const Variables& v) {
                       return pad(a(v), widths, {.mode = static_cast<PadMode>(mode)});
                     });
  return field;
}

Term rolled(const Term& a, int64_t shift, std::size_t axis) {
  return typed(fmt::format("roll({}, {}, {})", a.text(), shift, axis), a.dtype(),
               [=](const Variables& v) { return roll(a(v), shift, axis); });
}

// Adding 0 leaves only one kind of zero, so that the order does not matter.
Term greatest(const Term& a, std::size_t axis) {
  return typed(fmt::format("(max({}, {}, {{.keepdims = true}}) + 0)", a.text(), axis), a.dtype(),
               [=](const Variables& v) { return max(a(v), axis, {.keepdims = true}) + 0; });
}

int64_t draw_shift(Choices& choices) { return choices.one_of({0, 1, -1, 1, -1, 1, -1, 2, -2, 3}); }

}  // namespace

Sizes Field::shape() const {
  Sizes shape = extents;
  std::erase(shape, 0U);
  return shape;
}

void Subscripts::add(std::string text, const Subscript& subscript) {
  texts.push_back(std::move(text));
  builds.emplace_back([=](const Variables&) { return subscript; });
}

std::vector<Subscript> Subscripts::operator()(const Variables& variables) const {
  std::vector<Subscript> all;
  all.reserve(builds.size());
  for (const auto& build : builds) all.push_back(build(variables));
  return all;
}

Term typed(std::string text, DType dtype, Term::Build build) {
  return {std::move(text), Tensor(dtype, {}), std::move(build)};
}

Term variable_term(std::size_t number, DType dtype) {
  return typed(fmt::format("v{}", number), dtype, [=](const Variables& v) { return v[number]; });
}

Subscripts Scene::subscripts(Choices& choices, const Field& field, const Frame& frame) const {
  Subscripts list;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const auto extent = static_cast<int64_t>(field.extents[axis]);
    const int64_t length = std::min(frame[axis].length, extent);
    const int64_t start =
        std::max<int64_t>(std::min(frame[axis].start, extent - std::max<int64_t>(length, 1)), 0);
    if (extent == 0) {
      if (frame[axis].length > 0 && own_axis(field, axis) > 0)
        list.add("newaxis", indexing::newaxis);
    } else if (axes[axis].role == Axis::line && !choices.chance(10)) {
      // A step of 0 less one is the far end.
      const Term now = variable_term(step, int64);
      const Term place = choices.one_of(
          {now, now, call("subtract", now, Term(1)), call("subtract", Term(extent - 1), now)});
      list.texts.push_back(place.text());
      list.builds.emplace_back(place);
    } else if (length == 0) {
      list.add(std::to_string(start), start);
    } else {
      list.add(length == extent ? "_" : fmt::format("Slice{{{}, {}}}", start, start + length),
               Slice{start, start + length});
    }
  }
  return list;
}

Term Scene::read(Choices& choices, Field field, const Frame& frame) const {
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::size_t extent = field.extents[axis], length = std::size_t(frame[axis].length);
    if (extent > 1 && extent < length) field = padded(choices, field, axis, length - extent);
  }
  const Subscripts list = subscripts(choices, field, frame);
  if (std::ranges::count(list.texts, "_") == std::ssize(list.texts)) return field.term;
  return typed(fmt::format("{}({})", field.term.text(), listed(list.texts)), field.term.dtype(),
               [=, a = field.term](const Variables& v) { return a(v)(list(v)); });
}

Term Scene::draw_neighbour(Choices& choices, Frame frame) const {
  Field field = fields[draw_place(choices, fields.size())];
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::size_t extent = field.extents[axis];
    if (extent < 2) continue;
    if (axes[axis].role != Axis::of_grid) {
      if (frame[axis].length == 0) frame[axis].start = int64_t(choices.below(extent));
      if (axes[axis].role == Axis::line || !choices.chance(10)) continue;
      field.term = greatest(astype(field.term, float32), own_axis(field, axis));
      field.extents[axis] = 1;
    } else if (is_coupled && choices.chance(60)) {
      constexpr std::size_t weights[] = {12, 2, 1};
      const std::size_t way = choices.weighted(weights);
      if (way == 1) field.term = rolled(field.term, draw_shift(choices), own_axis(field, axis));
      if (way == 2) field = padded(choices, field, axis, choices.between(1, 3));
      if (way != 1) frame[axis].start += draw_shift(choices);
    }
  }
  return read(choices, field, frame);
}

Term Scene::draw_leaf(Choices& choices, DType dtype, const Frame& frame) const {
  constexpr std::size_t weights[] = {24, 1, 1, 1};
  const Sizes shape = shape_of(frame);
  const std::size_t kind = choices.weighted(weights);
  if (kind == 1) return astype(variable_term(step, int64), dtype);
  if (kind == 2) {
    return astype(typed(fmt::format("generator.uniform({}, float32)", braced(shape)), float32,
                        [shape, source = generator](const Variables&) {
                          return source->uniform(shape, float32);
                        }),
                  dtype);
  }
  if (kind == 3) {
    const std::size_t count = naive::count_of(shape);
    return astype(
        typed(fmt::format("reshape(arange({}) % 3, {})", count, braced(shape)), int64,
              [=](const Variables&) { return sinter::reshape(arange(count) % 3, shape); }),
        dtype);
  }
  return astype(draw_neighbour(choices, frame), dtype);
}

// Every operation rounds alike on all devices.
Term Scene::draw_value(Choices& choices, DType dtype, const Frame& frame, std::size_t depth) const {
  if (depth == 0 || !choices.chance(75)) return draw_leaf(choices, dtype, frame);
  const Term a = draw_value(choices, dtype, frame, depth - 1);
  const Term b = draw_value(choices, dtype, frame, depth - 1);
  if (dtype == bool_) return call("bitwise_xor", a, b);
  if (choices.chance(12)) {
    const Term mask = call("less", draw_leaf(choices, float32, frame), Term(0.5));
    return typed(fmt::format("where({})", listed({mask, a, b})), dtype,
                 [=](const Variables& v) { return where(mask(v), a(v), b(v)); });
  }
  const Term both = call(choices.one_of({"add", "subtract"}), a, b);
  return call("multiply", both, draw_weight(choices, dtype));
}

std::size_t draw_place(Choices& choices, std::size_t count) {
  return choices.chance(60) ? choices.below(count) : 0;
}

Term draw_weight(Choices& choices, DType dtype) {
  if (dtype == bool_) return draw_number(choices, dtype);
  constexpr double fractions[] = {0.5, 0.45, -0.55, 0.3};
  const std::size_t place = choices.varied(std::size(fractions), 20);
  return naive::format_of(dtype).is_inexact() ? Term(fractions[place]) : Term(2 * int(place) + 1);
}

Sizes shape_of(const Frame& frame) {
  Sizes shape;
  for (const Span& span : frame) {
    if (span.length > 0) shape.push_back(static_cast<std::size_t>(span.length));
  }
  return shape;
}

Term filling(const Term& a, const Frame& frame) {
  const Sizes shape = shape_of(frame);
  return typed(fmt::format("broadcast_to({}, {})", a.text(), braced(shape)), a.dtype(),
               [=](const Variables& v) { return broadcast_to(a(v), shape); });
}

}  // namespace sinter::programs
