// Setting a graph's condition takes the runtime's headers, which generated kernels do without.
#include "backend/cuda/runtime/condition.hpp"

namespace sinter::cuda {
namespace {

__global__ void test_loop(const bool* holds, std::int64_t* steps_left,
                          cudaGraphConditionalHandle again, cudaGraphConditionalHandle next) {
  const bool goes_on = *holds && *steps_left > 0;
  if (goes_on) --*steps_left;
  cudaGraphSetConditional(again, goes_on);
  if (next != again) cudaGraphSetConditional(next, goes_on);
}

}  // namespace

const char* start_condition_test(const bool* holds, std::int64_t* steps_left, std::uint64_t again,
                                 std::uint64_t next, CUstream_st* stream) {
  test_loop<<<1, 1, 0, stream>>>(holds, steps_left, again, next);
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

}  // namespace sinter::cuda
