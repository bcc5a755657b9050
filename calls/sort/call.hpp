#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// Sorts the rows of a matrix, stably and with NaN last.
struct Sort final : CallWithRoutines {
  struct Settings {
    bool gives_positions = false;  ///< Where each element came from, as int64, instead of itself.
    bool descending = false;
    /// If not 0, so many low bits tell the keys apart, and a GPU sorts by radix. The lines are then
    /// ascending, under 2^32 long, and of uint32 or uint64 or, without positions, float32 or
    /// float64.
    int radix_bits = 0;
  };

  explicit Sort(Settings settings) : how(settings) {}

  std::string_view name() const override { return how.gives_positions ? "argsort" : "sort"; }
  Types results(const Types& operands) const override;
  void write_key(KeyWriter& key) const override;
  std::vector<const Routine*> routines() const override;
  std::optional<Cotangents> vjp(const Adjoint& at) const override;
  std::optional<std::vector<Array>> vmap(const std::vector<Array>& operands,
                                         const std::vector<bool>& is_mapped) const override;

  Settings how;
};

/// What every routine sees of a sort: `lines` runs of `length` elements, which lie end to end.
struct SortStep {
  explicit SortStep(const CallSite& site);

  Sort::Settings sort;
  DType dtype;
  std::int64_t lines, length;
  Alias source;
  ValueId result;
};

/// The start of a line for `explain()`.
std::string describe(const SortStep& step);

extern const Routine& sort_on_cpu;
extern const Routine& sort_by_radix;
extern const Routine& sort_by_merging;

}  // namespace sinter::calls
