// Writes how the threads that share a row go along it. In scope must be a thread's `part` among
// them, and for a split row its block's `split`.
#pragma once

#include <functional>

#include "backend/cuda/source/kernel_text.hpp"

namespace sinter::cuda {

/// The chunks of one batch, as a section's shape needs them.
struct Batch {
  int items;
  std::string position;
  std::string in_range;
  bool ragged;
};

/// Writes the loops of a sweep, counted from 1, and calls `write_body` inside each.
void for_each_batch(KernelText& text, int sweep,
                    const std::function<void(const Batch&)>& write_body);

/// Whether each thread meets its elements in the row's own order.
bool goes_in_order(const KernelText& text, int sweep);

/// The number of blocks that share a row.
std::string split_count(KernelText& text);

}  // namespace sinter::cuda
