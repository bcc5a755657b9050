// Random subscripts, to read and to write through.
#pragma once

#include "tests/random/naive/subscripts.hpp"
#include "tests/random/term.hpp"

namespace sinter::programs {

/// A list of subscripts for an array of a given shape, which is added to axis by axis.
class Selection {
 public:
  explicit Selection(Sizes shape) : shape_(std::move(shape)) {}

  /// The extent of the axis that the next subscript is for.
  std::size_t next_extent() const { return shape_[axis_]; }
  bool is_complete() const { return axis_ == shape_.size(); }

  /// A slice that keeps so many elements. Its start changes between replays.
  void add_slice(Choices& choices, std::size_t length);
  /// The slice of `length` from `start` on.
  void add_range(std::size_t start, std::size_t length, std::size_t stride = 1);
  void add_integer(std::int64_t index);
  /// Mostly a slice of any length; else an integer, or a new axis.
  void add_any(Choices& choices);
  void add_indices(const Term& indices);

  std::string text() const { return listed(texts_); }
  Tensor positions() const { return naive::positions(shape_, naive_); }
  std::vector<Subscript> build(const Variables& variables) const;

 private:
  void add(const naive::Subscript& naive, std::string text, const Subscript& subscript);

  Sizes shape_;
  std::size_t axis_ = 0;
  std::vector<naive::Subscript> naive_;
  std::vector<std::string> texts_;
  std::vector<std::function<Subscript(const Variables&)>> builds_;
};

/// Slices, integers and new axes for all of `shape`.
Selection draw_selection(Choices& choices, const Sizes& shape);

/// `a(subscripts)`.
Term subscripted(const Term& a, const Selection& selection);

/// A slice of `a` that has `shape`.
Term part_of(Choices& choices, const Term& a, const Sizes& shape);

}  // namespace sinter::programs
