// Sinter beside a program that uses the CUDA runtime.
#include <thread>

#include <cuda_runtime_api.h>

#include "backend/cuda/driver/driver.hpp"
#include "tests/graph/expect_error.hpp"
#include "tests/support/callers_memory.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

#define EXPECT_CUDA(call) EXPECT_EQ(call, cudaSuccess)

namespace sinter::testing {
namespace {

class CudaStreams : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "no GPU";
    scope_.emplace(Device::cuda(0));
  }

 private:
  std::optional<DeviceScope> scope_;
};

using Stream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

Stream new_stream() {
  cudaStream_t stream = nullptr;
  EXPECT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

// Work that is not ordered after the stream then overtakes what follows on it.
void delay(cudaStream_t stream) {
  const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); };
  EXPECT_CUDA(cudaLaunchHostFunc(stream, sleep, nullptr));
}

void copy_on(cudaStream_t stream, float* to, const float* from, std::size_t count) {
  EXPECT_CUDA(cudaMemcpyAsync(to, from, count * sizeof(float), cudaMemcpyDefault, stream));
}

// Kernels, cuBLAS, cuBLASLt, cuDNN and a sort, which together give 2x + 1 with its rows sorted.
Array through_every_library(const Array& x) {
  const Array product = matmul(x * 2, eye(64, float32));
  const Array shifted = matmul(abs(product), eye(64, float32)) + ones({64}, float32);
  const Array image = nn::conv(reshape(shifted, {1, 1, 64, 64}), ones({1, 1, 1, 1}, float32));
  return sort(reshape(image, {64, 64}), 1);
}

// It runs several times, since compiling hides a race, and a CUDA graph takes over later.
void check_order_on(cudaStream_t stream) {
  const CallersFloats in(Values(4096), default_device());
  const CallersFloats out(Values(4096), default_device());
  const CallersFloats seen(Values(4096), default_device());
  for (int round = 1; round <= 40; round += round < 4 ? 1 : 36) {
    const Values rising = tabulate(4096, [&](auto i) { return i + round; });
    const CallersFloats source(rising, default_device());
    EXPECT_CUDA(cudaDeviceSynchronize());
    const Array x = wrap(in.data(), {64, 64});
    for (int warm = 4; warm < round; ++warm) eval_into(through_every_library(x), out.data());
    delay(stream);
    copy_on(stream, in.data(), source.data(), 4096);
    eval_into(through_every_library(x), out.data());
    copy_on(stream, seen.data(), out.data(), 4096);
    EXPECT_CUDA(cudaStreamSynchronize(stream));
    EXPECT_EQ(seen.values(), tabulate(4096, [&](auto i) { return 2 * (i + round) + 1; }));
  }
}

TEST_F(CudaStreams, WithoutAScopeTheCallersMemoryIsOnTheDefaultStream) { check_order_on(nullptr); }

TEST_F(CudaStreams, AllWorkGoesToTheScopesStream) {
  const Stream stream = new_stream();
  const StreamScope scope(stream.get());
  check_order_on(stream.get());
}

TEST_F(CudaStreams, EachThreadHasItsOwnStream) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([i] {
      const DeviceScope device(Device::cuda(0));
      const Stream own = new_stream();
      cudaStream_t stream = i < 2 ? own.get() : cudaStreamPerThread;
      const StreamScope scope(stream);
      check_order_on(stream);
    });
  }
}

TEST_F(CudaStreams, WorkKeepsItsOrderAcrossStreamsThatAreSoonDestroyed) {
  Array x = zeros({64, 64}, float32);
  for (int round = 0; round < 6; ++round) {
    {
      const Stream stream = new_stream();
      const StreamScope scope(stream.get());
      delay(stream.get());
      eval(x = matmul(x + 1, eye(64, float32)));
    }
    eval(x = matmul(x + 1, eye(64, float32)));
  }
  EXPECT_TRUE(matches(x, Values(4096, 12)));
}

TEST_F(CudaStreams, StorageIsNotUsedAgainWhileTheCallersStreamReadsIt) {
  const CallersFloats seen(Values(4096), default_device());
  for (int round = 0; round < 3; ++round) {
    {
      const Storage storage = storage_of(full({4096}, round, float32));
      delay(nullptr);
      copy_on(nullptr, seen.data(), storage.data<float>(), 4096);
    }
    eval(full({4096}, -1, float32));
    EXPECT_EQ(seen.values(), Values(4096, round));
  }
}

TEST_F(CudaStreams, ReadingAWrappedArrayWaitsForTheCallersStream) {
  const CallersFloats memory(Values(8), default_device());
  const CallersFloats source(Values(8, 3), default_device());
  delay(nullptr);
  copy_on(nullptr, memory.data(), source.data(), 8);
  EXPECT_EQ(wrap(memory.data(), {8}).to_vector<float>(), std::vector<float>(8, 3));
}

TEST_F(CudaStreams, TheDeleterWaitsForTheKernels) {
  const Stream stream = new_stream();
  const StreamScope scope(stream.get());
  const CallersFloats memory(Values(8, 1), default_device());
  for (int round = 0; round < 2; ++round) {
    std::optional<cudaError_t> state;
    delay(stream.get());
    const Array y = exp(wrap(memory.data(), {8},
                             {.deleter = [&](void*) { state = cudaStreamQuery(stream.get()); }}));
    eval(y);
    EXPECT_EQ(state, cudaSuccess);
  }
}

TEST_F(CudaStreams, ACaptureIsRefusedAndLeftWhole) {
  const Stream stream = new_stream();
  const StreamScope scope(stream.get());
  const Array x = sample({8}).array;
  eval(x + 1);
  const Array y = x + 1;
  EXPECT_CUDA(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeRelaxed));
  EXPECT_ERROR(eval(y), DeviceError, "eval", "captured");
  cudaGraph_t graph = nullptr;
  EXPECT_CUDA(cudaStreamEndCapture(stream.get(), &graph));
  EXPECT_CUDA(cudaGraphDestroy(graph));
  EXPECT_EQ(y(0).item<float>(), x(0).item<float>() + 1);
}

TEST_F(CudaStreams, TheCallersContextIsLeftAsItWas) {
  struct Api {
    backend::SharedLibrary library{cuda::driver_file, "the NVIDIA driver"};
    SINTER_IMPORT(cuCtxGetCurrent);
    SINTER_IMPORT(cuCtxCreate);
    SINTER_IMPORT(cuCtxDestroy);
  };
  const Api api;
  const auto context_after_work = [&] {
    const DeviceScope device(Device::cuda(0));
    const Array y = through_every_library(input({64, 64}));
    EXPECT_EQ(flatnonzero(y).size(), 4096);
    EXPECT_EQ(sort(arange(1 << 24), 0)(-1).item<int>(), (1 << 24) - 1);
    release_cached_memory();
    CUcontext context = nullptr;
    EXPECT_EQ(api.cuCtxGetCurrent(&context), CUDA_SUCCESS);
    return context;
  };
  std::jthread([&] {
    EXPECT_EQ(context_after_work(), nullptr);
    CUcontext own = nullptr;
    ASSERT_EQ(api.cuCtxCreate(&own, nullptr, 0, 0), CUDA_SUCCESS);
    EXPECT_EQ(context_after_work(), own);
    CUstream foreign = nullptr;
    ASSERT_EQ(cuda::driver().cuStreamCreate(&foreign, 0), CUDA_SUCCESS);
    EXPECT_ERROR(StreamScope(foreign, Device::cuda(0)), DeviceError, "StreamScope", "cuda:0");
    EXPECT_EQ(api.cuCtxDestroy(own), CUDA_SUCCESS);
  }).join();
}

TEST_F(CudaStreams, MemoryThatADeviceCannotReachIsRefused) {
  std::vector<float> host(8);
  const CallersFloats gpu(Values(1024), default_device());
  EXPECT_ERROR(wrap(host.data(), {8}, {.device = Device::cuda(0)}), DeviceError, "wrap", "cuda:0");
  EXPECT_ERROR(wrap(gpu.data(), {8}, {.device = Device::cpu()}), DeviceError, "wrap", "cuda:0");
  EXPECT_ERROR(wrap(gpu.data() + 1, {1024}), ValueError, "wrap", "4096 bytes", "4092");
  EXPECT_ERROR(eval_into(ones({8}, float32), host.data()), DeviceError, "eval_into", "to()");
}

TEST_F(CudaStreams, PinnedMemoryIsTheCpusUnlessAGpuIsAskedFor) {
  void* memory = nullptr;
  ASSERT_EQ(cudaMallocHost(&memory, 4 * sizeof(float)), cudaSuccess);
  const std::unique_ptr<float, decltype(&cudaFreeHost)> pinned(static_cast<float*>(memory),
                                                               cudaFreeHost);
  eval_into(arange(0, 4, 1, float32), pinned.get());
  synchronize();
  const Array on_host = wrap(pinned.get(), {4});
  EXPECT_EQ(on_host.device(), Device::cpu());
  EXPECT_TRUE(matches(on_host, {0, 1, 2, 3}));
  EXPECT_EQ(sum(wrap(pinned.get(), {4}, {.device = Device::cuda(0)})).item<float>(), 6);
}

}  // namespace
}  // namespace sinter::testing
