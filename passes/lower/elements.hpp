#pragma once

#include <map>

#include "passes/fusion/fuse.hpp"
#include "passes/lower/kernel_builder.hpp"

namespace sinter::passes {

/// Where an element is needed. Elsewhere it is unused, and its coordinates may be out of range.
struct Need {
  Predicate predicate = {};
  /// They may be even where the predicate holds, so each load checks its own.
  bool may_stray = false;
};

/// Whether a value is a product of two arrays, as opposed to a scaling.
bool multiplies_arrays(const Program& program, ValueId id);

/// Adds the instructions for single elements of a group's values. Its recursion is as deep as one
/// root's expression, which the kernel's budget bounds.
class Elements {
 public:
  using Known = std::map<std::tuple<ValueId, Coordinates, Predicate>, Ref>;

  Elements(const Program& program, const Fusion& fusion, const Group& group,
           const Hardware& hardware, KernelBuilder& builder)
      : program_(program), fusion_(fusion), group_(group), hardware_(hardware), builder_(builder) {}

  /// The element `at` of a value: loaded, taken from a member, or computed unless it has been.
  Ref of(ValueId id, const Coordinates& at, Need need = {});
  /// The element that broadcasts to `at`.
  Ref broadcast(ValueId id, const Coordinates& at, Predicate predicate = {});
  /// Computes an element from its operands', even for a root.
  Ref compute(ValueId id, const Coordinates& at, Need need);

  /// A predicate under which `at` is an element of `shape`.
  Predicate in_range(Need need, const Coordinates& at, const Shape& shape);
  /// The element of an array of `shape` that `picks` leads to, given its index arrays.
  Coordinates follow(const graph::Picks& picks, const Shape& shape,
                     std::span<const ValueId> indices, const Coordinates& at,
                     Predicate predicate = {});
  /// Whether a sweep's running total of `terms` can overflow where the result does not.
  bool may_overflow_in_sweep(graph::Combiner combiner, ValueId terms) const;

  /// Gives later members the element that the point at hand has computed for this one.
  void set_member(ValueId id, Ref element) { members_.insert_or_assign(id, element); }

  const Known& known() const { return known_; }
  /// Each value that has been computed, once for each time.
  const std::vector<ValueId>& computed() const { return computed_; }

 private:
  bool is_loaded(ValueId id) const;
  bool is_needed(ValueId id) const;
  bool divides_by_positive_number(const Value& map) const;
  Ref load(ValueId id, const Coordinates& at, Predicate predicate);
  Ref load_outside(ValueId id, const Coordinates& at, Need need, Ref inside);
  Ref unused(ValueId id);
  Ref choose_between(ValueId base, ValueId part, const graph::View& region, const Coordinates& at,
                     Need need);
  Ref unroll(const Value& value, const Coordinates& at, Predicate predicate);

  const Program& program_;
  const Fusion& fusion_;
  const Group& group_;
  const Hardware& hardware_;
  KernelBuilder& builder_;
  std::map<ValueId, Ref> members_;
  Known known_;
  std::vector<ValueId> computed_;
};

}  // namespace sinter::passes
