#include "tests/random/naive/subscripts.hpp"

#include <map>

#include "tests/random/naive/elementwise.hpp"
#include "tests/random/naive/reductions.hpp"

namespace sinter::naive {
namespace {

using Form = Subscript::Form;

bool picks_by_index(const Subscript& s) {
  return s.form == Form::integer || s.form == Form::indices;
}

// The axes of the index arrays stand in their place if they are adjacent, and else come first.
std::size_t place_of_indices(const std::vector<Subscript>& subscripts) {
  const auto first = std::ranges::find_if(subscripts, picks_by_index);
  const auto after = std::find_if_not(first, subscripts.end(), picks_by_index);
  if (std::any_of(after, subscripts.end(), picks_by_index)) return 0;
  return static_cast<std::size_t>(first - subscripts.begin());
}

bool any_varies(const Tensor& a) { return std::ranges::any_of(a.elements, &Element::varies); }

}  // namespace

Tensor positions(const Sizes& shape, const std::vector<Subscript>& subscripts) {
  Sizes picked, of_indices;
  for (const Subscript& s : subscripts) {
    if (s.indices) of_indices = broadcast(of_indices, s.indices->shape);
    if (!picks_by_index(s)) picked.push_back(s.length);
  }
  const auto place = static_cast<std::ptrdiff_t>(place_of_indices(subscripts));
  picked.insert(picked.begin() + place, of_indices.begin(), of_indices.end());

  Sizes in_indices;
  return tabulate(int64, picked, [&](Sizes at) {
    const auto first = at.begin() + place, last = first + std::ssize(of_indices);
    in_indices.assign(first, last);
    at.erase(first, last);
    Wide position = 0;
    bool varies = false;
    std::size_t axis = 0, kept = 0;
    for (const Subscript& s : subscripts) {
      Wide index = s.start;
      if (!picks_by_index(s)) index += s.step * static_cast<std::int64_t>(at[kept++]);
      if (s.form == Form::new_axis) continue;
      if (s.indices) {
        index = (*s.indices)[in_indices].re.low;
        varies = varies || (*s.indices)[in_indices].varies();
      }
      const auto extent = static_cast<Wide>(shape[axis++]);
      position = position * extent + (index < 0 ? index + extent : index);
    }
    return Element{std::isfinite(position) ? Range::exactly(position) : Range::anything(varies)};
  });
}

Tensor read(const Tensor& a, const Tensor& positions) {
  const bool varies = any_varies(a);
  Tensor result(a.dtype, positions.shape);
  std::ranges::transform(positions.elements, result.elements.begin(), [&](const Element& at) {
    return at.re.is_exact() ? a.elements[static_cast<std::size_t>(at.re.low)]
                            : Element::anything(a.dtype, varies || at.varies());
  });
  return result;
}

Tensor write(Tensor a, const Tensor& positions, const Tensor& values,
             std::optional<std::string_view> function) {
  const bool is_arithmetic = function && !function->ends_with("imum");
  const DType given = is_arithmetic && values.is_weak ? working_dtype(a.dtype) : a.dtype;
  const Tensor right = broadcast_to(astype(values, given), positions.shape);
  std::map<std::size_t, Sizes> writes;  // For each position, in order.
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Range& at = positions.elements[i].re;
    if (!at.is_exact()) return unknown(a.dtype, a.shape);
    writes[static_cast<std::size_t>(at.low)].push_back(i);
  }
  for (const auto& [position, sources] : writes) {
    Element& x = a.elements[position];
    if (!function) {
      x = right.elements[sources.back()];
    } else if (sources.size() == 1) {
      x = apply(*function, a.dtype, x, right.elements[sources[0]]);
    } else {
      const bool subtracts = function == "subtract";
      Accumulator all(subtracts ? "add" : *function, a.dtype, working_dtype(a.dtype));
      all.take(x);
      for (const std::size_t i : sources)
        all.take(subtracts ? apply("negative", given, right.elements[i]) : right.elements[i]);
      x = all.result();
    }
  }
  return a;
}

}  // namespace sinter::naive
