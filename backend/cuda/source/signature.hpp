#pragma once

#include <map>
#include <set>

#include "backend/cuda/source/generated.hpp"

namespace sinter::cuda {

/// A kernel's parameters, each declared as it is first asked for, with the arguments to match.
/// Each function returns the parameter's name.
class Signature {
 public:
  /// Strides up to `longest_literal_stride` are written into the source.
  explicit Signature(bool wide_index, std::int64_t longest_literal_stride = 1)
      : wide_index_(wide_index), longest_literal_stride_(longest_literal_stride) {}

  std::string number(std::string name, const passes::Instruction& parameter);
  std::string number(std::string name, const passes::Number& number);
  /// What a division by an integer parameter multiplies by instead.
  std::string reciprocal(std::string name, const passes::Instruction& parameter);

  /// An integer of the kernel's `Index` type, and one of 64 bits.
  std::string index(std::string name, graph::SymInt value);
  std::string integer(std::string name, graph::SymInt value);
  std::string divisor(std::string name, std::int64_t extent);

  /// The pointer that a load or store goes through, with its offset already added.
  std::string array(passes::Ref ref, const passes::Instruction& access);
  /// A pointer to elements of `type`.
  std::string pointer(std::string_view type, std::string name, const Argument& where);
  /// A pointer `offset` bytes into the workspace.
  std::string workspace(std::string name, std::int64_t offset);
  std::string counters();
  /// For a kernel that takes several steps of a loop: how many, and whether they are the last.
  std::string pass_steps();
  std::string is_last_pass();

  /// The two arguments through which a check reports a fault.
  std::string fault(passes::Ref ref, const passes::Instruction& check);

  /// A stride of `address`: a literal if it is short. Addresses with equal strides share theirs.
  std::string stride(const passes::Affine& address, std::size_t axis);

  /// What `Index` stands for.
  std::string_view index_type() const { return wide_index_ ? "i64" : "i32"; }

  std::vector<std::string> take_declarations() { return std::move(declarations_); }
  std::vector<Argument> take_arguments() { return std::move(arguments_); }

 private:
  std::string declare(std::string_view type, std::string name, const Argument& argument);

  bool wide_index_;
  std::int64_t longest_literal_stride_;
  std::set<std::string> names_;
  std::map<std::vector<std::int64_t>, std::size_t> stride_sets_;
  std::vector<std::string> declarations_;
  std::vector<Argument> arguments_;
};

}  // namespace sinter::cuda
