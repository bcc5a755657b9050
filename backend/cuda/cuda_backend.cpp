#include "backend/cuda/cuda_backend.hpp"

#include <array>

#include <fmt/core.h>

#include "backend/block_cache.hpp"
#include "backend/cuda/cublas.hpp"
#include "backend/cuda/cudnn.hpp"
#include "backend/cuda/kernels.hpp"
#include "backend/cuda/memory_pool.hpp"
#include "backend/cuda/nvrtc.hpp"

namespace sinter::cuda {
namespace {

constexpr int oldest_architecture = 75;

CUdevice device_at(int index) {
  CUdevice device = 0;
  check(driver().cuDeviceGet(&device, index), "finding the GPU");
  return device;
}

passes::Hardware hardware_of(CUdevice device) {
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(driver().cuDeviceGetAttribute(&value, which, device), "asking about the GPU");
    return value;
  };
  return {10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), Cudnn::is_available};
}

std::int64_t total_memory(CUdevice device) {
  std::size_t bytes = 0;
  check(driver().cuDeviceTotalMem(&bytes, device), "asking about the GPU");
  return static_cast<std::int64_t>(bytes);
}

Queue open_queue(CUdevice device) {
  Queue queue{};
  check(driver().cuDevicePrimaryCtxRetain(&queue.context, device), "starting the GPU");
  const ContextScope scope(queue.context);
  check(driver().cuStreamCreate(&queue.stream, CU_STREAM_NON_BLOCKING), "creating a stream");
  return queue;
}

// Throws `DeviceError` with the reason if there are none.
int count_usable_gpus() {
  if (const CUresult status = driver().cuInit(0); status != CUDA_SUCCESS) {
    throw DeviceError("the NVIDIA driver does not start: " + describe(status));
  }
  int version = 0;
  check(driver().cuDriverGetVersion(&version), "asking the driver's version");
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw DeviceError(fmt::format("the NVIDIA driver supports CUDA {}, and Sinter needs {}",
                                  version / 1000, CUDA_VERSION / 1000));
  }
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "counting GPUs");
  if (count == 0) throw DeviceError("the NVIDIA driver sees no GPU");
  if (const int found = hardware_of(device_at(0)).architecture; found < oldest_architecture) {
    throw DeviceError(fmt::format("the GPU is sm_{}, and Sinter needs sm_{} or later", found,
                                  oldest_architecture));
  }
  require_nvrtc();
  return count;
}

Survey take_survey() {
  if (!SharedLibrary(driver_file).is_open()) return {.problem = "no NVIDIA driver is installed"};
  try {
    return {.gpus = count_usable_gpus(), .driver_present = true};
  } catch (const Error& error) {
    return {.driver_present = true, .problem = error.what()};
  }
}

class CudaBackend final : public backend::Backend {
 public:
  explicit CudaBackend(int index)
      : device_(device_at(index)),
        hardware_(hardware_of(device_)),
        queue_(open_queue(device_)),
        pool_(index, queue_),
        cache_(Device::cuda(index),
               {[this](std::int64_t bytes) { return pool_.acquire(bytes); },
                [this](void* block) { pool_.release(block); }},
               total_memory(device_) / 8),
        kernels_(queue_, hardware_.architecture, pool_.acquire(passes::most_split_blocks * 4)),
        cublas_(queue_),
        cudnn_(queue_) {}

  std::string name() const override {
    std::array<char, 256> model{};
    check(driver().cuDeviceGetName(model.data(), model.size() - 1, device_),
          "asking about the GPU");
    return fmt::format("{} (sm_{}, {} multiprocessors)", model.data(), hardware_.architecture,
                       hardware_.multiprocessors);
  }

  const passes::Hardware& hardware() const override { return hardware_; }
  graph::BufferRef allocate(std::int64_t bytes) override { return cache_.allocate(bytes); }

  void upload(std::byte* destination, std::span<const std::byte> source) override {
    const ContextScope scope(queue_.context);
    check(driver().cuMemcpyHtoDAsync(device_pointer(destination), source.data(), source.size(),
                                     queue_.stream),
          "copying to the GPU");
    synchronize();  // If the caller's memory is pinned, the copy has not read it yet.
  }

  void download(std::span<std::byte> destination, const std::byte* source) override {
    const ContextScope scope(queue_.context);
    check(driver().cuMemcpyDtoHAsync(destination.data(), device_pointer(source), destination.size(),
                                     queue_.stream),
          "copying from the GPU");
    synchronize();
  }

  backend::Launch prepare(const passes::Step& step, const Options& options) override {
    return std::visit(
        graph::Overloaded{
            [&](const passes::KernelStep&) { return kernels_.prepare(step, options); },
            [&](const passes::GemmStep& gemm) { return cublas_.prepare(gemm, options); },
            [&](const passes::BatchNormStep& norm) { return cudnn_.prepare(norm); },
        },
        step.work);
  }

  void synchronize() override {
    const ContextScope scope(queue_.context);
    check(driver().cuStreamSynchronize(queue_.stream), "waiting for the GPU");
  }

 private:
  CUdevice device_;
  passes::Hardware hardware_;
  Queue queue_;
  MemoryPool pool_;
  backend::BlockCache cache_;
  Kernels kernels_;
  Cublas cublas_;
  Cudnn cudnn_;
};

}  // namespace

const Survey& survey() {
  static const auto* const found = new Survey(take_survey());
  return *found;
}

std::unique_ptr<backend::Backend> make_backend(int index) {
  return std::make_unique<CudaBackend>(index);
}

}  // namespace sinter::cuda
