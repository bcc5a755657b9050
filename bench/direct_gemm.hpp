#pragma once

#include <cstdint>
#include <span>

#include <sinter/dtype.hpp>

namespace bench {

/// The length of each batch that is timed.
inline constexpr double gemm_batch_seconds = 0.02;

/// The seconds that cuBLAS takes, on the given GPU, to square an `n × n` matrix of `elements`.
double direct_gemm_seconds(int gpu, sinter::DType dtype, std::int64_t n,
                           std::span<const std::byte> elements);

}  // namespace bench
