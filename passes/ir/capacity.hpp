// What a device can do with whole rows, for the passes that run before there are kernels.
#pragma once

#include "passes/ir/hardware.hpp"
#include "passes/ir/kernel.hpp"

namespace sinter::passes {

/// The rows of a reduction or scan.
struct Lines {
  Traversal traversal = Traversal::rows;
  std::int64_t rows = 1;
  std::int64_t length = 1;
  std::int64_t itemsize = 1;  ///< See `stored_itemsize`.
  bool scanned = false;
};

/// The size of an element of `value`, or of the half type that it was widened from.
std::int64_t stored_itemsize(const Program& program, const Value& value);

/// Whether registers can hold a row from one sweep to the next.
bool stays_on_chip(const Lines& lines, const Hardware& hardware);

/// Whether the device stays busy enough with each row left to one block or cluster, as a second
/// sweep needs.
bool suits_whole_rows(const Lines& lines, const Hardware& hardware);

}  // namespace sinter::passes
