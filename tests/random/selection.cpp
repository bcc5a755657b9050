#include "tests/random/selection.hpp"

#include <fmt/core.h>

namespace sinter::programs {

using Form = naive::Subscript::Form;
using indexing::_;
using std::int64_t;

void Selection::add(const naive::Subscript& naive, std::string text, const Subscript& subscript) {
  if (naive.form != Form::new_axis) ++axis_;
  naive_.push_back(naive);
  texts_.push_back(std::move(text));
  builds_.emplace_back([=](const Variables&) { return subscript; });
}

void Selection::add_slice(Choices& choices, std::size_t length) {
  const std::size_t extent = next_extent();
  if (length == 0) return add({Form::slice, 0, 1, 0}, "Slice{0, 0}", Slice{0, 0});
  const std::size_t longest_stride = length == 1 ? 1 : (extent - 1) / (length - 1);
  const std::size_t stride =
      choices.chance(25) ? 1 + choices.detail(std::min<std::size_t>(longest_stride, 3)) : 1;
  const bool is_reversed = choices.chance(20) && choices.detail(4) != 3;
  const std::size_t span = (length - 1) * stride + 1;
  const auto low = static_cast<int64_t>(choices.varied(extent - span + 1));
  const int64_t high = low + static_cast<int64_t>(span) - 1;
  const auto step = static_cast<int64_t>(stride);
  if (is_reversed) {
    // Counted from the end, a stop before the first element is no special case.
    const int64_t stop = low - 1 - static_cast<int64_t>(extent);
    add({Form::slice, high, -step, length}, fmt::format("Slice{{{}, {}, {}}}", high, stop, -step),
        Slice{high, stop, -step});
  } else {
    add_range(static_cast<std::size_t>(low), length, stride);
  }
}

void Selection::add_range(std::size_t start, std::size_t length, std::size_t stride) {
  if (length == next_extent()) return add({Form::slice, 0, 1, length}, "_", _);
  const auto low = static_cast<int64_t>(start), step = static_cast<int64_t>(stride);
  const auto stop = static_cast<int64_t>(start + (length - 1) * stride + 1);
  add({Form::slice, low, step, length},
      fmt::format("Slice{{{}, {}{}}}", low, stop, step > 1 ? fmt::format(", {}", step) : ""),
      Slice{low, stop, step});
}

void Selection::add_integer(int64_t index) {
  add({Form::integer, index}, std::to_string(index), index);
}

void Selection::add_any(Choices& choices) {
  const std::size_t extent = next_extent();
  if (choices.chance(4)) add({Form::new_axis}, "newaxis", indexing::newaxis);
  constexpr std::size_t weights[] = {7, 6, 5, 3};
  const std::size_t form = extent == 0 ? 0 : choices.weighted(weights);
  if (form == 0) return add_slice(choices, extent);
  if (form == 1) return add_slice(choices, extent - std::min(choices.between(1, 2), extent - 1));
  if (form == 2 && choices.chance(3)) return add_slice(choices, 0);
  if (form == 2)
    return add_slice(choices, std::min(choices.drifted(choices.between(1, extent)), extent));
  const auto front = static_cast<int64_t>(choices.varied(extent));
  add_integer(choices.chance(30) ? front - static_cast<int64_t>(extent) : front);
}

void Selection::add_indices(const Term& indices) {
  add({.form = Form::indices, .indices = &indices.value()}, indices.text(), _);
  builds_.back() = indices;  // It also keeps the value alive.
}

std::vector<Subscript> Selection::build(const Variables& variables) const {
  std::vector<Subscript> subscripts;
  subscripts.reserve(builds_.size());
  for (const auto& build : builds_) subscripts.push_back(build(variables));
  return subscripts;
}

Selection draw_selection(Choices& choices, const Sizes& shape) {
  Selection selection(shape);
  while (!selection.is_complete()) selection.add_any(choices);
  return selection;
}

Term subscripted(const Term& a, const Selection& selection) {
  return {fmt::format("{}({})", a.text(), selection.text()),
          naive::read(a.value(), selection.positions()),
          [=](const Variables& v) { return a(v)(selection.build(v)); }};
}

Term part_of(Choices& choices, const Term& a, const Sizes& shape) {
  Selection selection(a.shape());
  for (const std::size_t length : shape) selection.add_slice(choices, length);
  return subscripted(a, selection);
}

}  // namespace sinter::programs
