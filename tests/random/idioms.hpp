// What the statements about grids and slabs have in common.
#pragma once

#include "tests/random/composer.hpp"
#include "tests/random/selection.hpp"

namespace sinter::programs {

/// An operand of an idiom, which has elements and can be subtracted from.
inline constexpr Wanted any_grid{.kinds = "ifc", .least_rank = 1, .has_elements = true};

/// The part of `shape` that has `lengths` from `starts` on.
Selection box(const Sizes& shape, const Sizes& starts, const Sizes& lengths);

/// The part of `shape` at one place along `axis`, which it lacks.
Selection slab(const Sizes& shape, std::size_t axis, std::size_t place);

/// A roll along some axes, by shifts of either sign that change between replays.
Term draw_roll(Choices& choices, const Term& a);

/// `a`, or a little elementwise work on it that keeps its dtype and shape.
Term draw_map(Composer& program, const Term& a);

/// Writes `values` to a region, or applies "add" or "subtract" there. Gives the changed variable.
Variable write_to(Composer& program, const Variable& target, const Selection& region,
                  const Term& values, std::optional<std::string_view> function = {});

}  // namespace sinter::programs
