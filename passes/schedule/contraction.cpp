#include "passes/schedule/contraction.hpp"

#include <algorithm>

namespace sinter::passes {
namespace {

using Kind = Instruction::Kind;
using Varying = Table<Ref, KernelAxes>;

bool can_be_tiled(const Kernel& kernel) {
  if (kernel.kept_axes < 2 || !kernel.lengths.empty() ||
      kernel.sweeps() != (kernel.is_nested() ? 2 : 1))
    return false;
  return std::ranges::none_of(kernel.code, [](const Instruction& any) {
    // Neighbours along a row share their blocks of random bits.
    return any.level == Level::element &&
           (any.kind == Kind::store || any.kind == Kind::scan || any.op == graph::Op::draw);
  });
}

bool splits_loads(const Kernel& kernel, const Varying& varying, std::size_t a, std::size_t b) {
  bool has_a = false;
  bool has_b = false;
  for (const Ref ref : kernel.code.ids()) {
    const Instruction& any = kernel[ref];
    if (any.level != Level::element || (any.kind != Kind::load && any.kind != Kind::check))
      continue;
    if (varying[ref][a] && varying[ref][b]) return false;
    has_a |= any.kind == Kind::load && varying[ref][a];
    has_b |= any.kind == Kind::load && varying[ref][b];
  }
  return has_a && has_b;
}

bool is_stored_along(const Kernel& kernel, std::size_t axis) {
  return std::ranges::any_of(kernel.code, [&](const Instruction& any) {
    return any.kind == Kind::store && any.address.strides[axis] == 1;
  });
}

// The axes of the rows and of the columns. Of several pairs, the one that shares its loads most.
std::optional<std::pair<std::size_t, std::size_t>> tile_axes(const Kernel& kernel,
                                                             const Varying& varying) {
  std::optional<std::pair<std::size_t, std::size_t>> best;
  std::pair<std::int64_t, bool> merit{2, false};
  for (std::size_t rows = 0; rows < kernel.kept_axes; ++rows) {
    for (std::size_t columns = 0; columns < kernel.kept_axes; ++columns) {
      if (rows == columns || (kernel.is_nested() && !kernel.outer_axes[columns])) continue;
      const std::pair own{std::min(kernel.extents[rows], kernel.extents[columns]),
                          is_stored_along(kernel, columns)};
      if (own >= merit && splits_loads(kernel, varying, rows, columns))
        std::tie(best, merit) = std::pair(std::pair(rows, columns), own);
    }
  }
  return best;
}

Contraction::Side side_of(const Kernel& kernel, const Varying& varying, std::size_t axis,
                          std::size_t other) {
  Table<Ref, bool> meets_other(kernel.code.size());
  for (const Ref ref : kernel.code.ids()) {
    if (kernel[ref].kind == Kind::reduce || varying[ref][other])
      kernel[ref].for_each_input([&](Ref input) { meets_other[input] = true; });
  }
  Contraction::Side side{axis};
  for (const Ref ref : kernel.code.ids()) {
    if (meets_other[ref] && kernel[ref].level == Level::element && varying[ref][axis] &&
        !varying[ref][other])
      side.staged.push_back(ref);
  }
  std::int64_t largest = 0;
  for (const Ref ref : section_for(kernel, side.staged).code) {
    if (kernel[ref].kind != Kind::load) continue;
    side.loads.push_back(ref);
    if (const std::int64_t bytes = kernel.footprint(kernel[ref]); bytes >= largest)
      std::tie(side.leader, largest) = std::pair(ref, bytes);
  }
  return side;
}

// Whether two sides differ only in their axes.
bool are_alike(const Kernel& kernel, const Contraction::Side& a, const Contraction::Side& b) {
  const std::vector<Ref> first = section_for(kernel, a.staged).code;
  const std::vector<Ref> second = section_for(kernel, b.staged).code;
  const auto corresponds = [&](Ref x, Ref y) {
    if (kernel[x].kind == Kind::parameter && kernel[y].kind == Kind::parameter)
      return kernel[x].variable == kernel[y].variable && kernel[x].literal == kernel[y].literal;
    if (kernel[x].level == Level::uniform || kernel[y].level == Level::uniform) return x == y;
    return std::ranges::find(first, x) - first.begin() ==
           std::ranges::find(second, y) - second.begin();
  };
  const auto does_the_same = [&](Ref x, Ref y) {
    const Instruction &one = kernel[x], &other = kernel[y];
    Affine swapped = other.address;
    if (other.has_address()) std::swap(swapped.strides[a.axis], swapped.strides[b.axis]);
    const auto what = [](const Instruction& any) {
      return std::tie(any.kind, any.dtype, any.op, any.custom, any.array, any.may_contract);
    };
    const auto is_plain = [](const Instruction& any) {
      return any.kind == Kind::apply || any.is_plain_access();
    };
    return is_plain(one) && is_plain(other) && what(one) == what(other) && one.address == swapped &&
           std::ranges::equal(one.operands, other.operands, corresponds);
  };
  return kernel.extents[a.axis] == kernel.extents[b.axis] &&
         std::ranges::equal(first, second, does_the_same) &&
         std::ranges::equal(a.staged, b.staged, corresponds);
}

}  // namespace

std::optional<Contraction> as_contraction(const Kernel& kernel) {
  if (!can_be_tiled(kernel)) return std::nullopt;
  const Varying varying = varying_axes(kernel);
  const auto axes = tile_axes(kernel, varying);
  if (!axes) return std::nullopt;
  const auto [rows, columns] = *axes;
  Contraction found{
      {side_of(kernel, varying, rows, columns), side_of(kernel, varying, columns, rows)}};
  for (const Contraction::Side& side : found.sides) {
    if (side.loads.empty()) return std::nullopt;
    found.staged.insert(found.staged.end(), side.staged.begin(), side.staged.end());
  }
  found.is_symmetric = are_alike(kernel, found.sides[0], found.sides[1]);
  std::vector<Ref> first_effects;
  std::vector<Ref> last_stores;
  for (const Ref ref : kernel.code.ids()) {
    const bool is_outer = kernel[ref].stage > 1;
    if (kernel[ref].kind == Kind::store) (is_outer ? last_stores : first_effects).push_back(ref);
    if (kernel[ref].kind != Kind::reduce) continue;
    (is_outer ? found.outer_reductions : found.reductions).push_back(ref);
    if (is_outer) first_effects.push_back(ref);
  }
  found.pairs = section_for(kernel, found.reductions, found.staged);
  found.epilogue = section_for(kernel, first_effects);
  found.conclusion = section_for(kernel, last_stores);
  return found;
}

}  // namespace sinter::passes
