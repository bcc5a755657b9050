#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// `y[i]` is the sum of `x[i + k - lead] * taps[k]`, over the `k` at which `x` has an element. The
/// two vectors have one dtype, which is neither signed nor narrower than 32 bits. The result has a
/// row for each `share` of the taps, so that a short `y` can still keep a device busy.
struct Filter final : CallWithRoutines {
  static constexpr int threads = 128;  ///< In a GPU's block.

  /// How many neighbouring results a thread of a GPU computes. An odd number spreads the threads
  /// over the banks of shared memory.
  static int lanes(DType dtype) { return itemsize(dtype) == 4 ? 15 : itemsize(dtype) == 8 ? 9 : 5; }

  Filter(std::int64_t results, std::int64_t before, std::int64_t taps_in_a_row)
      : count(results), lead(before), share(taps_in_a_row) {}

  std::string_view name() const override { return "convolve"; }
  Types results(const Types& operands) const override {
    return {{operands[0].dtype, {ceil_div(operands[1].shape[0], share), count}}};
  }
  void write_key(KeyWriter& key) const override { key.put(count, lead, share); }
  std::vector<const Routine*> routines() const override;

  std::int64_t count, lead, share;
};

/// The start of a line for `explain()`.
std::string describe_filter(const CallSite& site);

extern const Routine& filter_on_cpu;
extern const Routine& filter_on_gpu;

}  // namespace sinter::calls
