#include "backend/runtime/length_history.hpp"

#include <algorithm>

namespace sinter::backend {
namespace {

constexpr int steps_to_notice = 2;
constexpr std::int64_t short_length = 1024;
constexpr std::size_t most_lengths = 8;
constexpr std::size_t most_extents_kept = 1 << 18;

// Sizes that are far apart would not share a capacity, and are better off with plans of their own.
bool is_small_step(std::int64_t from, std::int64_t to) {
  return std::max(from, to) <= short_length || std::abs(to - from) <= from / 4;
}

}  // namespace

void LengthHistory::note(Record& record) const {
  if (record.extents == extents_) return;
  const bool is_small = std::ranges::equal(record.extents, extents_, is_small_step);
  if (record.small_steps < steps_to_notice)
    record.small_steps = is_small ? record.small_steps + 1 : 0;
  if (record.small_steps == 0) record.varies.assign(extents_.size(), false);
  for (std::size_t i = 0; is_small && i < extents_.size(); ++i) {
    if (record.extents[i] != extents_[i]) record.varies[i] = true;
  }
  record.extents = extents_;
}

std::span<const std::int64_t> LengthHistory::varying_in(const graph::Walk& walk,
                                                        const PlanKey& key) {
  extents_.clear();
  for (const graph::Walk::Visit& visit : walk.visits())
    for (const std::int64_t extent : visit.node->shape) extents_.push_back(extent);
  if (extents_.empty()) return {};
  if (extents_kept_ > most_extents_kept) {
    by_outline_.clear();
    extents_kept_ = 0;
  }
  Record& record = by_outline_[key.outline()];
  if (record.varies.size() != extents_.size()) {
    record = {extents_, std::vector<bool>(extents_.size())};
    extents_kept_ += extents_.size() + 16;
  }
  note(record);

  lengths_.clear();
  for (std::size_t i = 0; record.small_steps == steps_to_notice && i < extents_.size(); ++i) {
    if (record.varies[i] && extents_[i] > 1 && std::ranges::count(lengths_, extents_[i]) == 0)
      lengths_.push_back(extents_[i]);
    if (lengths_.size() > most_lengths) return {};
  }
  return lengths_;
}

void LengthHistory::forget(const PlanKey& key) { by_outline_.erase(key.outline()); }

}  // namespace sinter::backend
