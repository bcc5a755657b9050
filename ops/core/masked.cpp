#include "ops/core/masked.hpp"

#include <sinter/indexing.hpp>
#include <sinter/manipulation.hpp>

#include "backend/api/lock_of.hpp"
#include "backend/host/forks.hpp"
#include "graph/deferred.hpp"
#include "graph/view.hpp"
#include "ops/core/selection.hpp"

namespace sinter::ops {
namespace {

using backend::lock_of;
using Turn = backend::DeviceLock::Turn;

Array gather_kept(const Masked& from) {
  const ApiScope scope("subscript");
  const Array positions = from.mask->positions();
  const std::size_t first = from.axis();
  Selection kept;
  for (std::size_t axis = 0; axis < from.values.shape().size(); ++axis) {
    const bool is_masked = axis >= first && axis < first + from.mask_ndim();
    kept.picks.view.picks.push_back(is_masked ? View::Pick{} : View::Pick{0, 1, kept.shape.size()});
    if (is_masked) kept.picks.indexed.push_back(axis);
    if (axis == first) kept.shape.push_back(positions.size());
    if (!is_masked) kept.shape.push_back(from.values.shape()[axis]);
  }
  kept.picks.view = canonical(std::move(kept.picks.view), kept.shape);
  Shape line = filled(kept.shape.size(), 1);
  line[first] = positions.size();
  for (const Array& coordinates : unravel(positions, from.mask->flags().shape()))
    kept.indices.push_back(reshape(coordinates, line));
  return read(from.values, std::move(kept));
}

class DeferredSelection final : public Deferred {
 public:
  explicit DeferredSelection(Masked selection)
      : Deferred(selection.values.dtype(), static_cast<int>(selection.ndim())),
        lock_(lock_of(selection.values.device())),
        selection_(std::move(selection)) {}

  std::optional<Masked> selection() const {
    if (is_resolved) return std::nullopt;
    const Turn turn(lock_);
    return selection_;
  }

  // It lets go of the full-shaped values, but the copy keeps them from being freed under the lock.
  const NodeRef& resolve() override {
    if (const std::optional<Masked> copy = selection()) {
      const NodeRef made = Access::node(gather_kept(*copy));
      const Turn turn(lock_);
      if (selection_) node_ = made;
      selection_.reset();
      is_resolved = true;
    }
    return node_;
  }

  std::vector<Array> sources() override {
    if (const std::optional<Masked> copy = selection()) return {copy->values, copy->mask->flags()};
    return {Access::wrap(node_)};
  }

 private:
  backend::DeviceLock& lock_;
  std::optional<Masked> selection_;
  NodeRef node_;
};

}  // namespace

Mask::Mask(const Array& flags) : flags_(compacted(flags)) {}

Array Mask::positions() {
  {
    Turn turn(lock_of(flags_.device()));
    while (sought_in_ == backend::fork_generation()) turn.wait();
    if (positions_) return *positions_;
    sought_in_ = backend::fork_generation();
  }
  const auto finish = [&](std::optional<Array> found) {
    Turn turn(lock_of(flags_.device()));
    positions_ = std::move(found);
    sought_in_.reset();
    turn.wake_others();
  };
  try {
    Array found = flatnonzero(flags_);
    finish(found);
    return found;
  } catch (...) {
    finish(std::nullopt);
    throw;
  }
}

Array defer(Masked selection) {
  const Array values = selection.values;
  return make_stand_in(BufferRef(new DeferredSelection(std::move(selection))), values);
}

std::optional<Masked> masked(const Array& a) {
  const auto* deferred = dynamic_cast<const DeferredSelection*>(Access::deferred_in(a));
  return deferred ? deferred->selection() : std::nullopt;
}

Array with_trailing_axes(const Array& flags, std::size_t trailing) {
  return reshape(flags, extended(flags.shape(), filled(trailing, 1)));
}

}  // namespace sinter::ops
