#pragma once

#include <cstdint>

struct CUstream_st;

namespace sinter::cuda {

/// Starts a kernel that sets two conditions of a CUDA graph to whether a loop takes another step,
/// and if so counts it off `steps_left`. Returns null, or the words of the runtime's error.
const char* start_condition_test(const bool* holds, std::int64_t* steps_left, std::uint64_t again,
                                 std::uint64_t next, CUstream_st* stream);

}  // namespace sinter::cuda
