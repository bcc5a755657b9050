// The form in which both back ends receive a kernel.
#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "passes/ir/index.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// The result of an instruction.
enum class Ref : std::uint32_t {};

/// Some of a kernel's axes, which may be more than an array can have.
using KernelAxes = std::bitset<64>;

/// `offset` plus each axis's coordinate times its stride.
struct Affine {
  SymInt offset = 0;
  std::vector<std::int64_t> strides;

  /// Whether the offset and every stride but that of `free_axis` are multiples of `unit`.
  bool is_aligned(std::int64_t unit, std::optional<std::size_t> free_axis = {}) const;

  friend bool operator==(const Affine& a, const Affine& b) {
    return a.strides == b.strides && a.offset == b.offset;
  }
};

/// What a result varies with: nothing, the kept axes, or the reduced axes too.
enum class Level : std::uint8_t { uniform, row, element };

/// Where neighbours in memory lie: along a row that is reduced, or across such rows.
enum class Traversal : std::uint8_t { elementwise, rows, columns };

struct Instruction {
  enum class Kind : std::uint8_t {
    parameter,   ///< The run's number `variable`, or else `literal`, passed as an argument.
    coordinate,  ///< The value of `address`.
    apply,       ///< `op` on the operands, which are of half types only if it just moves them.
    load,        ///< From `array` at `address` plus `displacement`.
    reduce,      ///< `combiner` over a row of the first operand; the second is its position.
    outcome,     ///< The result of `combiner` from the state of the operand, which is a `reduce`.
    scan,        ///< `combiner` over the operand's row up to here.
    store,       ///< The operand to `array` at `address` plus `displacement`, combined by `op`.
    within,      ///< Whether `address` plus `displacement` is in `[0, extent)`.
    check,       ///< The operand as an index into `extent`; if it is out of range, 0 and a fault of
                 ///< `array`.
  };

  Kind kind;
  DType dtype;
  std::vector<Ref> operands = {};
  graph::Op op = {};
  const graph::CustomFunction* custom = nullptr;
  graph::Combiner combiner = {};
  graph::Literal literal = {};
  std::optional<NumberId> variable = {};
  ValueId array = {};
  Affine address = {};
  std::optional<Ref> displacement = {};  ///< The part of an address that strides cannot express.
  std::optional<Ref> predicate =
      {};  ///< Where this is false, a load gives 0, and a store or check does nothing.
  /// For a scatter's store, the elements that it may reach from the lowest that its strides do. It
  /// is 0 if its displacement may be negative.
  SymInt extent = 0;
  /// If not 0, a store adds up partials. `array` has this many rows, and each of the kernel's rows
  /// adds to one of them.
  std::int64_t partials = 0;
  bool may_contract = false;  ///< It adds a term to a sum, and so may take in a product unrounded.
  bool may_overflow = false;  ///< A scan's partial sums of real floats may, though its results fit.
  bool in_runs =
      false;  ///< A store's terms for one element follow each other along the first axis.
  bool by_reciprocal = false;  ///< It divides integers by a parameter that is sure to be positive.

  Level level = Level::uniform;
  int stage = 0;  ///< How many sweeps must finish before its result exists.

  /// Whether it is a scan whose running total needs more range than any dtype has.
  bool is_unbounded() const { return may_overflow && dtype == float64; }
  bool accesses_memory() const { return kind == Kind::load || kind == Kind::store; }
  bool has_address() const {
    return accesses_memory() || kind == Kind::coordinate || kind == Kind::within;
  }
  /// Whether it is a load or store that strides alone describe.
  bool is_plain_access() const {
    return accesses_memory() && !displacement && !predicate && op == graph::Op::copy;
  }

  /// Calls `visit` with each result that the instruction uses.
  template <class Visit>
  void for_each_input(Visit&& visit) const {
    for (const Ref operand : operands) visit(operand);
    if (displacement) visit(*displacement);
    if (predicate) visit(*predicate);
  }
};

/// Straight-line code over kept axes and reduced axes. Each point of the kept axes is a row, and a
/// sweep is one pass along it. A reduction's result is usable only in its own row.
struct Kernel {
  Traversal traversal = Traversal::elementwise;
  std::vector<std::int64_t> extents;  ///< The kept axes, then the reduced ones; outermost first.
  std::size_t kept_axes = 0;          ///< At least one; as are the reduced, unless elementwise.
  bool in_order = false;              ///< Stores to one element must combine in a fixed order.
  Table<Ref, Instruction> code;       ///< Each instruction follows those that it uses.
  /// If not empty, the true length of each axis, for which its extent may be only a capacity.
  std::vector<SymInt> lengths = {};
  /// The kept axes over which the reductions of stage 2 run, if they reduce those of stage 1 again.
  KernelAxes outer_axes = {};

  const Instruction& operator[](Ref ref) const { return code[ref]; }

  std::int64_t rows() const;
  std::int64_t row_length() const;
  int sweeps() const;

  /// The number of shares that its partials have; 0 if it keeps none.
  std::int64_t partials() const;

  /// Whether it reduces the results of its only sweep again.
  bool is_nested() const { return outer_axes.any(); }

  /// Whether any instruction is of this kind.
  bool has(Instruction::Kind kind) const;

  /// Whether it checks an index or computes an address, which it may not do from stray values.
  bool follows_indices() const;

  /// The true length of an axis.
  SymInt length(std::size_t axis) const { return lengths.empty() ? extents[axis] : lengths[axis]; }

  /// The axis whose neighbouring elements are processed together.
  std::size_t lane_axis() const {
    return (traversal == Traversal::rows ? extents.size() : kept_axes) - 1;
  }

  /// The level of the instructions that run for every point.
  Level inner_level() const {
    return traversal == Traversal::elementwise ? Level::row : Level::element;
  }

  /// Whether `address` counts the kernel's points one by one, in row-major order.
  bool is_dense(const Affine& address) const;

  /// The least and the greatest amount that the strides add to the offset of `address`.
  Range reach(const Affine& address) const;

  /// The bytes that a load or store touches, counting each element once.
  std::int64_t footprint(const Instruction& access) const;
};

/// The kernel without its padding, given what each length now is.
template <class ValueOf>
Kernel with_lengths(Kernel kernel, ValueOf&& value_of) {
  for (std::size_t axis = 0; axis < kernel.lengths.size(); ++axis)
    kernel.extents[axis] = std::invoke(value_of, kernel.lengths[axis]);
  kernel.lengths.clear();
  return kernel;
}

/// Instructions that run together: once in all, once for each row, or in one sweep.
struct Section {
  Level level;
  std::vector<Ref> code;
};

/// Lays a kernel out in time: the uniform section, then row sections with a sweep between each two.
/// If `hold_rows`, a sweep reuses what earlier ones computed; if not, it computes it again.
std::vector<Section> sections(const Kernel& kernel, bool hold_rows);

/// For each instruction, the axes along which its result may vary.
Table<Ref, KernelAxes> varying_axes(const Kernel& kernel);

/// The instructions that compute `wanted` for one point, from uniform ones, from the results of
/// reductions, and from those that are `known`.
Section section_for(const Kernel& kernel, std::span<const Ref> wanted,
                    std::span<const Ref> known = {});

}  // namespace sinter::passes
