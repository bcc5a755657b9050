// A convolution as Sinter's own kernels see it.
#pragma once

#include "backend/cuda/codegen/call_kernel.hpp"
#include "calls/convolution/call.hpp"

namespace sinter::calls {

/// An ungrouped convolution over planes, of which a line is one row.
struct Planar {
  /// Nothing for a transposed one, or if its indices might not fit in 32 bits.
  static std::optional<Planar> of(const CallSite& site);

  /// The initialiser of a kernel's `Planes`.
  std::string declare(cuda::Signature& signature) const;
  /// A kernel's `Window` types, down and then across.
  std::string window_types() const;

  std::int64_t points() const { return down.window * across.window; }

  std::int64_t images, channels, height, width;  ///< Of the input.
  std::int64_t filters, rows, columns;           ///< Of the output.
  Slide down, across;
};

}  // namespace sinter::calls

namespace sinter::cuda::prelude {
extern const std::string_view planes;
}
