// FFTW's licence is the GPL, so it is opened at run time, and its header is not included either.
#pragma once

#include "calls/fft/call.hpp"

namespace sinter::calls {

/// FFTW's plan for one line of consecutive elements. Threads may run it at once.
class LinePlan {
 public:
  /// Both the line and its result start on a multiple of this many bytes.
  static constexpr std::size_t alignment = 64;

  /// Throws `DeviceError` if FFTW is missing.
  LinePlan(Fourier::Kind kind, std::int64_t points, bool is_double);

  /// The two must not overlap. A transform to real numbers overwrites `line`.
  void run(std::byte* line, std::byte* result) const { execute_(plan_.get(), line, result); }

 private:
  std::shared_ptr<void> plan_;
  void (*execute_)(void* plan, void* in, void* out);
};

}  // namespace sinter::calls
