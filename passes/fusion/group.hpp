#pragma once

#include <optional>
#include <vector>

#include "passes/fusion/choose_roots.hpp"
#include "passes/ir/coordinates.hpp"
#include "passes/ir/kernel.hpp"
#include "passes/ir/reason.hpp"

namespace sinter::passes {

/// The index space of a kernel. Axis `i` is variable `i`.
struct Domain {
  Shape extents;
  graph::AxisSet reduced = {};
  bool reduces = false;  ///< True even if the reduced axes hold a single element.

  std::int64_t rows() const { return graph::element_count(extents, ~reduced); }
  std::int64_t row_length() const { return graph::element_count(extents, reduced); }

  /// The row-major position over `axes`.
  Index position(graph::AxisSet axes) const;

  friend bool operator==(const Domain&, const Domain&) = default;
};

/// A root, and which of its elements each point of the domain computes. For a write in place, that
/// is an element of its part.
struct Member {
  ValueId value;
  Index position;
  /// Only if the domain is wider than the root, and they may be out of range.
  Coordinates at = {};
};

/// An element of an input or root that a member needs, by its address.
struct Read {
  ValueId reader;
  ValueId source;
  Index address;
  Coordinates at = {};     ///< Only in a group that a write in place may be part of.
  bool is_target = false;  ///< It stands for the array that the reader changes, and loads nothing.
};

/// Roots that one step computes. A library call has an empty domain and reads without addresses.
struct Group {
  Domain domain;
  std::vector<Member> members;          ///< In program order.
  std::vector<Read> reads = {};         ///< In the order of their readers.
  std::vector<ValueId> generated = {};  ///< Arrays such as ranges, which stand in for inputs.
  std::vector<ValueId> needed = {};     ///< Sorted: every value that some point computes or reads.
  int weight = 0;
  bool stands_alone = false;  ///< A library call or a scatter, which nothing can join.
};

/// The group of one root, with everything that is not a root computed inside it.
Group make_group(const Program& program, const Roots& roots, ValueId root, bool has_writes);

/// `guest` restated over the domain `host`, if their extents allow.
std::optional<Group> restate(const Group& guest, const Domain& host, const Lengths& lengths);

/// An elementwise group over a wider `domain` of the same rank, unless it has been restated.
std::optional<Group> widened(const Program& program, Group group, const Domain& domain);

/// One group of the members of two that have the same domain.
Group joined(Group host, Group guest);

/// The member that is `value`, or null.
const Member* find_member(const Group& group, ValueId value);

/// The members that are `PartialReduce`, whose elements no one point of the domain computes.
std::vector<ValueId> partials_in(const Program& program, const Group& group);

/// The direction in which a reducing group's reads run through memory.
Traversal traversal(const Program& program, const Group& group);

}  // namespace sinter::passes
