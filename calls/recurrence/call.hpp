#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// A call that goes along one axis of its operands, which all have one dtype and shape.
struct Recurrence : CallWithRoutines {
  explicit Recurrence(std::size_t along) : axis(along) {}

  void write_key(KeyWriter& key) const final { key.put(axis); }

  std::size_t axis;
};

/// `y[i] = a[i] * y[i - 1] + b[i]`, of `a` and `b`.
struct LinearScan final : Recurrence {
  using Recurrence::Recurrence;

  std::string_view name() const override { return "linear_scan"; }
  Types results(const Types& operands) const override { return {operands[0]}; }
  std::vector<const Routine*> routines() const override;
  std::optional<Cotangents> vjp(const Adjoint& at) const override;
  std::optional<std::vector<Array>> vmap(const std::vector<Array>& operands,
                                         const std::vector<bool>& is_mapped) const override;
};

/// Takes the three diagonals and the right-hand sides. Gives the solutions, and a 0-d flag that is
/// true unless a matrix is singular.
struct Tridiagonal final : Recurrence {
  using Recurrence::Recurrence;

  std::string_view name() const override { return "solve_tridiagonal"; }
  Types results(const Types& operands) const override { return {operands[0], {bool_, {}}}; }
  std::vector<const Routine*> routines() const override;
  std::optional<Cotangents> vjp(const Adjoint& at) const override;
  std::optional<std::vector<Array>> vmap(const std::vector<Array>& operands,
                                         const std::vector<bool>& is_mapped) const override;
};

/// What every routine sees of a recurrence: `count` lines of `length` elements.
struct Lines {
  /// Where they lie in one array.
  struct Strided {
    Alias where;
    std::int64_t along;
    graph::PerAxis across = {};  ///< For each axis of the batch.

    std::int64_t to_next_line() const { return across[across.size() - 1]; }
    /// Whether the next line is nearer than the next element.
    bool is_interleaved() const;
  };

  explicit Lines(const CallSite& site);

  DType dtype;
  std::int64_t length, count;
  Shape batch;  ///< The other axes, merged where strides allow. It has at least one.
  std::vector<Strided> arrays;  ///< The operands, and then the first result.

  /// The extent of the batch's last axis.
  std::int64_t neighbours() const { return batch[batch.size() - 1]; }
  /// Whether any array has them interleaved.
  bool are_interleaved() const;
};

/// The start of a line for `explain()`.
std::string describe(const Lines& lines);

extern const Routine& linear_scan_on_cpu;
extern const Routine& linear_scan_on_gpu;
extern const Routine& tridiagonal_on_cpu;
extern const Routine& tridiagonal_on_gpu;

}  // namespace sinter::calls
