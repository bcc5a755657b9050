// Each test runs in a new process, which has opened no library yet.
#include <gmock/gmock.h>

#include "backend/cuda/jit/nvrtc.hpp"
#include "tests/support/faults.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

// What the process writes to standard error, with the message of any `DeviceError`, must match.
void expect_message(const char* library, void (*work)(), const char* pattern) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    const MissingLibrary missing(library);
    try {
      work();
    } catch (const DeviceError& error) {
      std::cerr << error.what();
    }
    std::exit(0);
  };
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(0), pattern);
}

// The new process runs the test again up to its work, and must not look for a GPU before that.
bool lacks_gpu() {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // The next call's answer depends on it.
  return !::testing::internal::InDeathTestChild() && !has_gpu();
}

void use_the_gpu() { set_default_device(Device::cuda(0)); }

TEST(MissingLibraries, TheDriver) {
  expect_message("libcuda.so", use_the_gpu,
                 "no NVIDIA driver.*libcuda.so.1.*install one for CUDA 13");
}

TEST(MissingLibraries, Nvrtc) {
  expect_message("libnvrtc", cuda::require_nvrtc,
                 "libnvrtc.so.13 cannot be loaded.*install NVRTC.*LD_LIBRARY_PATH");
}

// So NVRTC need not find them on the loader's path.
TEST(MissingLibraries, NvrtcsBuiltinsAreOpenedWithIt) {
  expect_message("libnvrtc-builtins", cuda::require_nvrtc,
                 "libnvrtc-builtins.so.13.* cannot be loaded.*install NVRTC");
}

void add_then_transform() {
  std::cerr << sum(ones({64})) << ' ';
  std::cerr << fft::fft(ones({64}));
}

TEST(MissingLibraries, FftwStopsOnlyTransforms) {
  expect_message("libfftw", add_then_transform, "64.*libfftw3.* cannot be loaded.*install FFTW");
}

TEST(CudaMissingLibraries, CufftAndCusolverStopOnlyTheirFunctions) {
  if (lacks_gpu()) GTEST_SKIP() << "no GPU";
  const auto transform = [] {
    use_the_gpu();
    add_then_transform();
  };
  const auto factorise = [] {
    use_the_gpu();
    std::cerr << linalg::det(eye(3) * 2) << ' ';
    std::cerr << linalg::cholesky(eye(64));
  };
  expect_message("libcufft", transform, "64.*libcufft.so.12 cannot be loaded.*install cuFFT");
  expect_message("libcusolver", factorise,
                 "8.*libcusolver.so.12 cannot be loaded.*install cuSOLVER");
}

TEST(CudaMissingLibraries, NvrtcLeavesNoGpuUsable) {
  if (lacks_gpu()) GTEST_SKIP() << "no GPU";
  expect_message("libnvrtc", use_the_gpu, "no GPU is usable: libnvrtc.so.13.*install NVRTC");
}

TEST(CudaMissingLibraries, CublasStopsOnlyProducts) {
  if (lacks_gpu()) GTEST_SKIP() << "no GPU";
  const auto multiply = [] {
    use_the_gpu();
    const Array x = ones({64, 64});
    std::cerr << sum(x) << ' ';
    std::cerr << matmul(x, x);
  };
  expect_message("libcublas", multiply, "4096.*libcublas.so.13 cannot be loaded.*install cuBLAS");
}

TEST(CudaMissingLibraries, CudnnIsSaidOnceAndDoneWithout) {
  if (lacks_gpu()) GTEST_SKIP() << "no GPU";
  const auto convolve = [] {
    use_the_gpu();
    for (const int side : {2, 3})
      std::cerr << nn::conv(ones({1, 1, side, side}), ones({1, 1, side, side})).item<int>() << ' ';
  };
  for (const char* part : {"libcudnn.", "libcudnn_graph", "libcudnn_engines_precompiled"})
    expect_message(part, convolve, "^sinter: [^\n]*cuDNN[^\n]*install[^\n]*\n4 9 $");
}

}  // namespace
}  // namespace sinter::testing
