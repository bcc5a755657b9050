// It must run before the library's call, and a routine's generated kernels come after.
#include "calls/solver/toolkit/addresses.hpp"

namespace sinter::calls {
namespace {

constexpr unsigned threads = 256;

__global__ void write_addresses(std::byte** list, std::byte* first, std::int64_t step, int count) {
  const std::int64_t matrix = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (matrix < count) list[matrix] = first + matrix * step;
}

}  // namespace

const char* list_addresses(std::byte** list, std::byte* first, std::int64_t step, int count,
                           CUstream_st* stream) {
  write_addresses<<<(count - 1) / threads + 1, threads, 0, stream>>>(list, first, step, count);
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

}  // namespace sinter::calls
