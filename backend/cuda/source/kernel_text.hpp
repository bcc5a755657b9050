#pragma once

#include "backend/cuda/source/signature.hpp"
#include "backend/cuda/source/source_writer.hpp"

namespace sinter::cuda {

/// A kernel and its schedule, and as much of its source as has been written.
struct KernelText {
  KernelText(const passes::Kernel& code, const passes::GpuSchedule& chosen,
             std::string_view block_number)
      : kernel(code),
        schedule(chosen),
        block(block_number),
        // In a long loop, a vector's few components are worth a kernel of their own.
        signature(schedule.wide_index, schedule.whole_batches ? 4 : 1) {}

  const passes::Kernel& kernel;
  const passes::GpuSchedule& schedule;
  std::string_view block;      ///< The block's number.
  bool is_in_patches = false;  ///< Its stores form runs, and its neighbours share a pointer.
  Signature signature;
  SourceWriter shared;  ///< Declarations of shared memory, which come before the body.
  SourceWriter out;

  /// Declares `count` elements of shared memory.
  void declare_shared(std::string_view type, std::string_view name, std::int64_t count) {
    shared.line("__shared__ __align__(16) {} {}[{}];", type, name, count);
  }

  /// The parameter that holds the extent of `axis`.
  std::string extent(std::size_t axis) {
    return signature.index(fmt::format("extent{}", axis), kernel.length(axis));
  }
};

}  // namespace sinter::cuda
