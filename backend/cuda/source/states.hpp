#pragma once

#include "backend/cuda/source/kernel_text.hpp"

namespace sinter::cuda {

/// How often a reduction goes over each batch again, after taking it in.
int revisits(const passes::Instruction& any);

/// The prelude's type for the state of a reduction or scan, kept in `dtype`.
std::string state_type(const passes::Instruction& total, DType dtype);

/// The states of a sweep's reductions, for each of a thread's rows. They are one variable, so that
/// they are merged together. A `row` is an expression that counts those rows.
class States {
 public:
  /// A thread may be sure to meet its elements `in_order`.
  States(KernelText& text, int sweep, std::vector<passes::Ref> reductions, int rows, bool in_order);

  const std::vector<passes::Ref>& reductions() const { return reductions_; }
  const std::string& name() const { return name_; }
  void declare();

  /// The type in which a reduction or scan keeps its total from one batch to the next.
  std::string running_type(passes::Ref ref) const;
  /// One of `type` for each row.
  std::string for_each_row(std::string_view type) const;
  std::string running(passes::Ref reduce, std::string_view row) const;

  /// Some reductions see a batch by itself first.
  bool goes_by_batch(passes::Ref reduce) const;
  std::string batch_type(passes::Ref reduce) const;
  std::string batch(passes::Ref reduce, std::string_view row) const;
  void declare_batch(passes::Ref reduce);
  /// Adds a batch that is not revisited to the running state.
  void merge_batch(passes::Ref reduce, std::string_view row);

  /// What takes in the elements.
  std::string taker(passes::Ref reduce, std::string_view row) const {
    return goes_by_batch(reduce) ? batch(reduce, row) : running(reduce, row);
  }

  /// The value of a reduction, or of another outcome of its state.
  std::string result(passes::Ref ref, std::string_view row) const;

 private:
  DType batch_dtype(passes::Ref reduce) const;

  KernelText& text_;
  const passes::Kernel& kernel_;
  std::string name_;
  std::vector<passes::Ref> reductions_;
  int rows_;
  bool in_order_;
};

}  // namespace sinter::cuda
