#include "passes/lower/collapse_axes.hpp"

#include <algorithm>

namespace sinter::passes {
namespace {

// An axis, with its stride in each address.
struct Column {
  Axis axis;
  std::vector<std::int64_t> strides;
};

// Which address moves over the most axes. Stores come last and win ties, as they gain most from
// being in order.
std::size_t leading_address(const std::vector<Column>& columns, std::size_t addresses,
                            const std::vector<bool>& touches_memory) {
  std::size_t leader = 0;
  std::int64_t most = 0;
  for (std::size_t address = 0; address < addresses; ++address) {
    std::int64_t elements = 1;
    for (const Column& column : columns) {
      if (column.strides[address] != 0) elements *= column.axis.extent;
    }
    if (touches_memory[address] && elements >= most) std::tie(leader, most) = {address, elements};
  }
  return leader;
}

bool continues(const Column& outer, const Column& inner) {
  return outer.axis.reduced == inner.axis.reduced && !outer.axis.length && !inner.axis.length &&
         std::ranges::equal(outer.strides, inner.strides, [&](std::int64_t far, std::int64_t near) {
           return far == near * inner.axis.extent;
         });
}

std::vector<Column> joined(std::vector<Column> columns) {
  std::vector<Column> fewer;
  for (Column& column : columns) {
    if (!fewer.empty() && continues(fewer.back(), column)) {
      column.axis.extent *= fewer.back().axis.extent;
      fewer.pop_back();
    }
    fewer.push_back(std::move(column));
  }
  return fewer;
}

}  // namespace

Kernel collapse_axes(Traversal traversal, const std::vector<Axis>& axes,
                     Table<Ref, Instruction> code) {
  std::vector<Affine*> addresses;
  std::vector<bool> touches_memory;
  for (Instruction& instruction : code) {
    if (!instruction.has_address()) continue;
    addresses.push_back(&instruction.address);
    touches_memory.push_back(instruction.accesses_memory());
  }

  std::vector<Column> columns;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].extent == 1) continue;
    Column& column = columns.emplace_back(Column{axes[axis], {}});
    for (const Affine* address : addresses) column.strides.push_back(address->strides[axis]);
  }
  const auto ensure_one = [&](bool reduced) {
    if (std::ranges::any_of(columns, [&](const Column& c) { return c.axis.reduced == reduced; }))
      return;
    columns.push_back({{1, reduced}, std::vector<std::int64_t>(addresses.size())});
  };
  ensure_one(false);
  if (traversal != Traversal::elementwise) ensure_one(true);

  // A store does not move along its runs, so they come first if it leads.
  const std::size_t leader = code.end()[-1].in_runs
                                 ? addresses.size() - 1
                                 : leading_address(columns, addresses.size(), touches_memory);
  const bool scans = std::ranges::count(code, Instruction::Kind::scan, &Instruction::kind) > 0;
  std::ranges::stable_sort(columns, {}, [&](const Column& column) {
    // A scan's order is part of its meaning.
    const std::int64_t stride = scans && column.axis.reduced ? 0 : column.strides[leader];
    return std::tuple(column.axis.reduced, stride != 0, -std::abs(stride));
  });

  const bool varies =
      std::ranges::any_of(axes, [](const Axis& any) { return any.length.has_value(); });
  Kernel kernel{.traversal = traversal, .extents = {}, .code = {}};
  for (Affine* address : addresses) address->strides.clear();
  for (const Column& column : joined(std::move(columns))) {
    kernel.extents.push_back(column.axis.extent);
    if (varies) kernel.lengths.push_back(column.axis.length.value_or(column.axis.extent));
    if (!column.axis.reduced) ++kernel.kept_axes;
    for (std::size_t i = 0; i < addresses.size(); ++i)
      addresses[i]->strides.push_back(column.strides[i]);
  }
  kernel.code = std::move(code);
  return kernel;
}

}  // namespace sinter::passes
