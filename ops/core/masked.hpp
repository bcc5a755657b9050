// Selections under a mask, which keep their full shape until something needs their true one.
#pragma once

#include <memory>
#include <optional>

#include "ops/core/vocabulary.hpp"

namespace sinter::ops {

/// A mask, which all the selections that follow from one share, so that they wait once in all.
class Mask {
 public:
  /// `flags` are booleans, with at least one axis and one element.
  explicit Mask(const Array& flags);

  const Array& flags() const { return flags_; }

  /// `flatnonzero(flags())`. One thread finds it, and the others wait for that one.
  Array positions();

 private:
  const Array flags_;
  // These belong to whoever holds the device's lock.
  std::optional<Array> positions_;
  std::optional<int> sought_in_;  // A fork generation, since a child lacks its parent's threads.
};

/// The elements of `values` that a mask keeps. The mask's axes become one axis of the selection.
struct Masked {
  Array values;  ///< Neither empty nor a stand-in. What the mask leaves out may hold anything.
  std::shared_ptr<Mask> mask;
  std::size_t trailing;  ///< How many axes follow the mask's.

  /// How many axes the mask has.
  std::size_t mask_ndim() const { return mask->flags().shape().size(); }
  /// The first of the mask's axes, which is also the one that they become.
  std::size_t axis() const { return values.shape().size() - trailing - mask_ndim(); }
  /// How many axes the selection has.
  std::size_t ndim() const { return axis() + 1 + trailing; }
};

/// The selection as an array. Whatever asks for its shape or its node waits, and compacts it.
Array defer(Masked selection);

/// The selection that `a` is, unless it is another kind of array or has been compacted.
std::optional<Masked> masked(const Array& a);

/// `a` as an array that is no stand-in.
inline Array compacted(const Array& a) { return Access::wrap(Access::node(a)); }

/// `flags`, followed by `trailing` axes of extent 1.
Array with_trailing_axes(const Array& flags, std::size_t trailing);

}  // namespace sinter::ops
