// A loop's body as arithmetic at each point of a grid, in the form in which both back ends receive
// it when they take several steps in one pass.
#pragma once

#include "passes/ir/index.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

enum class TermId : std::uint32_t {};

/// One integer for each axis of the grid.
using GridVector = std::vector<std::int64_t>;

/// A term's value at the point that lies `shift` from here.
struct Tap {
  TermId term;
  GridVector shift;

  bool is_shifted() const;
  friend auto operator<=>(const Tap&, const Tap&) = default;
};

/// An *index*, which is the coordinate along an axis plus `offset`, taken round if the axis is
/// periodic. A point is in the window if its index is in `[0, extent)`.
struct AxisWindow {
  std::size_t axis;
  std::int64_t offset;
  std::int64_t extent;
  std::int64_t stride = 0;  ///< What the index counts for in an address.
};

/// The element of an array for each point that is in all the windows.
struct Place {
  ValueId array = {};
  SymInt offset = 0;
  std::vector<AxisWindow> windows = {};
};

/// A value at every point. Wherever the body does not need it, it may be anything.
struct Term {
  enum class Kind : std::uint8_t {
    number,
    index,   ///< That of its one window, as int64.
    load,    ///< From its place, further on by its operand if it has one.
    apply,   ///< `op` on the operands, which are of half types only if it just moves them.
    choose,  ///< The first operand inside the windows, and the second elsewhere.
    check,   ///< The operand as an index into `extent`, with a fault of the place's `array`.
  };

  Kind kind;
  DType dtype;
  std::vector<Tap> operands = {};
  graph::Op op = {};
  const graph::CustomFunction* custom = nullptr;
  Number number = {};
  Place place = {};
  std::int64_t extent = 0;
  bool is_thin = false;      ///< A choice whose windows hold few of the points.
  graph::AxisSet axes = {};  ///< Those of the grid along which it may vary.
  bool changes = false;      ///< From step to step.
  int step = 0;              ///< Which it belongs to, where several are written out.

  bool is_uniform() const { return axes.none(); }
  /// The operand of a choice that most points take, and the other.
  const Tap& usual() const { return operands[is_thin ? 1 : 0]; }
  const Tap& rare() const { return operands[is_thin ? 0 : 1]; }
};

/// A part of the state that has one element at each point, or one for them all.
struct Field {
  /// A load, for which each later step has the `next` of the one before. There is none if no step
  /// reads what another wrote.
  std::optional<TermId> now;
  TermId next;
  Place to;
  bool is_written_last = false;  ///< Only the loop's last pass need store it.
  int step = 0;                  ///< As for a term.
};

/// A write at each step to a state that stays in memory, and has a *line* of elements at each
/// point.
struct LineWrite {
  Place to;
  TermId further;  ///< How far along the line, in elements of the array.
  TermId value;
};

struct Stencil {
  GridVector extents;
  graph::AxisSet periodic = {};
  Table<TermId, Term> terms = {};  ///< Each follows its operands.
  std::vector<Field> fields = {};
  std::vector<LineWrite> line_writes = {};  ///< They follow all the loads of their step.

  const Term& operator[](TermId id) const { return terms[id]; }
  /// The axes along which some point reads another.
  graph::AxisSet coupled_axes() const;
  /// What each step must compute.
  std::vector<TermId> results() const;
};

/// Calls `visit` with the place of each load and each field.
template <class Visit>
void for_each_array(Stencil& stencil, Visit&& visit) {
  for (Term& term : stencil.terms) {
    if (term.kind == Term::Kind::load) visit(term.place);
  }
  for (Field& field : stencil.fields) visit(field.to);
}

/// How an axis is cut into tiles. They overlap, since each step spoils a little more of a tile's
/// ends, and each stores only what it has got right.
struct Cut {
  std::int64_t size = 1;
  std::int64_t before = 0;  ///< The spoilt points at a tile's start, unless it is the first,
  std::int64_t after = 0;   ///< and at its end, unless it is the last.
  std::int64_t margin = 0;  ///< How far before the grid the first tile starts.
  std::int64_t tiles = 1;

  std::int64_t stride() const { return size - before - after; }
};

/// How a GPU's block holds a tile in registers. Each thread has a *patch* of it: `lanes` points
/// along the last axis, along which its warp lies, by `rows` along the `row_axis`.
struct Patches {
  int lanes = 1;
  int rows = 1;
  int warps = 1;
  std::optional<std::size_t> row_axis = {};
  /// The block walks along this axis a plane at a time, and every step has code of its own.
  std::optional<std::size_t> streamed_axis = {};
  int resident_blocks = 1;
};

/// A stencil, and how a device takes up to `depth` steps of it in a pass.
struct FusedSteps {
  Stencil stencil;
  std::int64_t depth = 1;
  std::vector<Cut> cuts = {};
  std::optional<Patches> patches = {};  ///< On a GPU, unless each thread has one point to itself.
  double clocks = 0;                    ///< What a GPU is thought to take for each step.
};

/// One line for `explain()`.
std::string describe(const FusedSteps& fused);

}  // namespace sinter::passes
