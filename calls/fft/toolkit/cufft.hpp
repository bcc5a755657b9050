#pragma once

#include "backend/runtime/command.hpp"
#include "calls/fft/call.hpp"

namespace sinter::calls {

/// The bytes of scratch memory that cuFFT needs for a `Fourier`.
std::int64_t cufft_workspace(const CallSite& site);

backend::Command prepare_on_cufft(const CallSite& site, const passes::Step& step);

}  // namespace sinter::calls
