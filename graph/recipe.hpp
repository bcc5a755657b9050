// The kinds of node: how a value follows from its operands.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "graph/base/literal.hpp"
#include "graph/base/shapes.hpp"
#include "graph/calls.hpp"
#include "graph/offset.hpp"
#include "graph/op_table.hpp"

namespace sinter::graph {

struct CustomFunction;

/// The name that a user has given a value, or null.
using Label = std::shared_ptr<const std::string>;

/// Where an array's elements lie in a buffer, counted in elements.
struct Layout {
  Offset offset = 0;
  PerAxis strides;

  friend bool operator==(const Layout&, const Layout&) = default;
};

/// Whether the elements of `shape` follow one another in row-major order under `layout`.
bool is_row_major(const Layout& layout, const Shape& shape);

/// Elements that are in memory.
struct Stored {
  Layout layout;
  friend bool operator==(const Stored&, const Stored&) = default;
};

/// A 0-d number, which reaches kernels as an argument.
struct Constant {
  Literal value;
  friend bool operator==(const Constant&, const Constant&) = default;
};

/// Each element's own row-major position, as int64.
struct Iota {
  friend bool operator==(Iota, Iota) = default;
};

/// An elementwise op. The operands broadcast to the node's shape.
struct Map {
  Op op;
  const CustomFunction* custom = nullptr;
  friend bool operator==(Map, Map) = default;
};

/// An operand's elements picked by strides: a transpose, broadcast, flip or slice.
struct View {
  /// Along one axis of the operand, the coordinate is `start + step * c`, where `c` is the
  /// coordinate along `axis` of the view. A step of 0 pins it to `start`.
  struct Pick {
    Offset start = 0;
    std::int64_t step = 0;
    std::size_t axis = 0;
    friend bool operator==(const Pick& a, const Pick& b) {
      return a.step == b.step && a.axis == b.axis && a.start == b.start;
    }
  };
  std::vector<Pick> picks;
  friend bool operator==(const View&, const View&) = default;
};

/// An operand's elements in the same row-major order under another shape.
struct Reshape {
  friend bool operator==(Reshape, Reshape) = default;
};

/// A reduction over some of the operand's axes, which the node's shape may keep or drop.
struct Reduce {
  Combiner combiner;
  AxisSet axes;
  friend bool operator==(const Reduce&, const Reduce&) = default;
};

/// A reduction so short that whichever thread needs it does all of it. Only a pass makes one.
struct Fold {
  Combiner combiner;
  AxisSet axes;
  friend bool operator==(const Fold&, const Fold&) = default;
};

/// The operand's rows, which span `row_axes`, dealt into shares and added up. The shape is that of
/// one row for each share. They are shrunk as passes/lower/totals.hpp says. Only a pass for GPUs
/// makes one.
struct Subtotals {
  AxisSet row_axes;
  friend bool operator==(const Subtotals&, const Subtotals&) = default;
};

/// The running reduction along one axis.
struct Scan {
  Combiner combiner;
  std::size_t axis;
  friend bool operator==(const Scan&, const Scan&) = default;
};

/// The operand's indices counted from the front of an axis. One out of range gives 0, and a fault.
struct CheckIndex {
  std::size_t axis;
  std::int64_t extent;
  /// Negative indices were lowered by `extent`, so that none of them counts from the end.
  bool negatives_lowered = false;
  /// If not null, the operand stands for a condition, and its fault is a `ValueError` that says
  /// this.
  const char* complaint = nullptr;
  friend bool operator==(const CheckIndex&, const CheckIndex&) = default;
};

/// A view in which the coordinates along some of the array's axes come from index arrays.
struct Picks {
  View view;
  std::vector<std::size_t> indexed;
  friend bool operator==(const Picks&, const Picks&) = default;
};

/// Elements of the first operand, picked by the index arrays that follow it, which broadcast.
struct Gather {
  Picks picks;
  friend bool operator==(const Gather&, const Gather&) = default;
};

/// The first operand, with the second in place of one of its views. Pads and concatenations are
/// updates of a constant array.
struct Update {
  View region;
  friend bool operator==(const Update&, const Update&) = default;
};

/// The first operand, with the second combined by `op` into the elements that a gather would pick,
/// in the second's dtype. The index arrays follow, and then perhaps a mask of the writes that take
/// place.
struct Scatter {
  Picks picks;
  Op op;
  bool in_order;  ///< Writes to one element must combine in a fixed order.
  friend bool operator==(const Scatter&, const Scatter&) = default;
};

/// Memory with nothing in it yet, for a scatter to write to.
struct Blank {
  friend bool operator==(Blank, Blank) = default;
};

using RecipeKinds = std::variant<Stored, Constant, Iota, Map, View, Reshape, Reduce, Fold,
                                 Subtotals, Scan, CheckIndex, Gather, Update, Scatter, Blank, Gemm,
                                 GemmList, Kron, BatchNorm, Convolution, Pooling, Sort, Result>;

/// One of the kinds. Its members are compiled once, in recipe.cpp, since those of so wide a variant
/// cost each file that uses them a second or two.
struct Recipe : RecipeKinds {
  template <class Kind>
    requires std::is_aggregate_v<Kind>
  Recipe(Kind kind);
  Recipe(const Recipe& other);
  Recipe(Recipe&& other) noexcept;
  Recipe& operator=(const Recipe& other);
  Recipe& operator=(Recipe&& other) noexcept;
  ~Recipe();

  bool operator==(const Recipe& other) const;
};

/// Whether the recipe is of one of the given kinds.
template <class... Kinds>
bool is(const Recipe& recipe) {
  return (std::holds_alternative<Kinds>(recipe) || ...);
}

/// Whether the recipe only rearranges its operand.
inline bool is_view(const Recipe& recipe) { return is<View, Reshape>(recipe); }

/// Whether the recipe changes part of its first operand.
inline bool is_write(const Recipe& recipe) { return is<Update, Scatter>(recipe); }

/// Whether cuDNN has a routine for the recipe.
inline bool is_layer(const Recipe& recipe) { return is<BatchNorm, Convolution, Pooling>(recipe); }

/// Whether the recipe is a step of its own, whose operands and results are in memory.
inline bool is_call(const Recipe& recipe) {
  return is<Gemm, GemmList, Kron, Sort>(recipe) || is_layer(recipe);
}

/// Whether the recipe is a call that is read through `Result`s, and has no value itself.
inline bool has_results(const Recipe& recipe) {
  const auto* norm = std::get_if<BatchNorm>(&recipe);
  return norm && norm->pass != BatchNorm::Pass::inference;
}

/// Whether a call writes the recipe's value.
inline bool comes_from_call(const Recipe& recipe) { return is_call(recipe) || is<Result>(recipe); }

/// The view of its first operand that a recipe reads or writes, or null.
template <class AnyRecipe>
auto* view_in(AnyRecipe& recipe) {
  if (auto* update = std::get_if<Update>(&recipe)) return &update->region;
  if (auto* gather = std::get_if<Gather>(&recipe)) return &gather->picks.view;
  if (auto* scatter = std::get_if<Scatter>(&recipe)) return &scatter->picks.view;
  return std::get_if<View>(&recipe);
}

/// One word for the recipe, such as "exp" or "sum".
std::string_view name(const Recipe& recipe);

/// Joins lambdas into one visitor of recipes.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace sinter::graph
