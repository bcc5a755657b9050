#pragma once

#include <cstddef>
#include <cstdint>

struct CUstream_st;

namespace sinter::calls {

/// Starts a kernel that lists the addresses of `count` matrices, which is how batched routines take
/// them. Returns null, or the words of the runtime's error.
const char* list_addresses(std::byte** list, std::byte* first, std::int64_t step, int count,
                           CUstream_st* stream);

}  // namespace sinter::calls
