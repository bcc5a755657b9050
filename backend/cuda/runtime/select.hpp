#pragma once

#include <cstddef>
#include <cstdint>

struct CUstream_st;

namespace sinter::cuda {

/// CUB's selection of the positions of true flags, which also writes how many it `found`. With no
/// `scratch` it only sets `scratch_bytes`. Returns null, or the words of the runtime's error.
const char* select_positions(void* scratch, std::size_t& scratch_bytes, const bool* flags,
                             std::int64_t count, std::int64_t* positions, std::int64_t* found,
                             CUstream_st* stream);

}  // namespace sinter::cuda
