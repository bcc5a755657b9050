#include "calls/fft/toolkit/cufft.hpp"

#include <algorithm>

#include <cufftXt.h>

#include "backend/cuda/driver/queue.hpp"
#include "backend/cuda/runtime/libraries.hpp"

namespace sinter::calls {
namespace {

using enum Fourier::Kind;

struct Api {
  backend::SharedLibrary library{fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR), "cuFFT"};
  SINTER_IMPORT(cufftCreate);
  SINTER_IMPORT(cufftDestroy);
  SINTER_IMPORT(cufftSetAutoAllocation);
  SINTER_IMPORT(cufftXtMakePlanMany);
  SINTER_IMPORT(cufftSetStream);
  SINTER_IMPORT(cufftSetWorkArea);
  SINTER_IMPORT(cufftXtExec);
};

const Api& api() {
  static const auto* const loaded = new Api;
  return *loaded;
}

void check(cufftResult status, const char* doing) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) fail<OutOfMemory>("{} ran out of GPU memory", doing);
  if (status == CUFFT_INVALID_SIZE)
    fail<LimitError>("{} failed, since cuFFT does not take that size; transform it in parts",
                     doing);
  fail<DeviceError>("{} failed with cuFFT's status {}", doing, static_cast<int>(status));
}

// It is made and destroyed with the GPU's context current.
class CufftPlan {
 public:
  explicit CufftPlan(const FourierStep& step) : step_(step) {
    check(api().cufftCreate(&handle_), "starting cuFFT");
  }
  ~CufftPlan() { api().cufftDestroy(handle_); }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;

  void make() {
    struct Side {
      std::vector<long long> extents;
      long long distance;
      cudaDataType type;
    };
    const auto side = [&](const Shape& extents, bool is_real) {
      const cudaDataType real = step_.is_double ? CUDA_R_64F : CUDA_R_32F;
      const cudaDataType complex = step_.is_double ? CUDA_C_64F : CUDA_C_32F;
      return Side{{extents.begin(), extents.end()},
                  step_.inner > 1 ? 1 : graph::element_count(extents),
                  is_real ? real : complex};
    };
    Side signal = side(step_.lengths, step_.kind == from_real || step_.kind == to_real);
    Side spectrum = side(step_.spectrum(), false);
    Side& in = step_.kind == to_real ? spectrum : signal;
    Side& out = step_.kind == to_real ? signal : spectrum;
    check(api().cufftSetAutoAllocation(handle_, 0), "starting cuFFT");
    check(api().cufftXtMakePlanMany(
              handle_, static_cast<int>(step_.lengths.size()), signal.extents.data(),
              in.extents.data(), step_.inner, in.distance, in.type, out.extents.data(), step_.inner,
              out.distance, out.type, step_.outer * step_.inner, &workspace_bytes_, spectrum.type),
          "planning a Fourier transform");
    // cuFFT fills its tables on the default stream, which Sinter's does not wait for.
    cuda::check(cuda::driver().cuStreamSynchronize(nullptr), "planning a Fourier transform");
  }

  const FourierStep& step() const { return step_; }
  std::int64_t workspace_bytes() const { return static_cast<std::int64_t>(workspace_bytes_); }

  // Only the holder of a turn of the queue may call it.
  void start(void* source, void* result, void* workspace, CUstream stream) const {
    check(api().cufftSetStream(handle_, stream), "giving cuFFT its stream");
    if (workspace) check(api().cufftSetWorkArea(handle_, workspace), "giving cuFFT its workspace");
    const bool is_inverse = step_.kind == inverse || step_.kind == to_real;
    check(api().cufftXtExec(handle_, source, result, is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD),
          "a Fourier transform");
  }

 private:
  FourierStep step_;
  cufftHandle handle_ = 0;
  std::size_t workspace_bytes_ = 0;
};

// One GPU's plans: those that commands hold, and a few more.
class CufftPlans {
 public:
  explicit CufftPlans(cuda::Queue& queue) : queue_(queue) {}

  std::shared_ptr<const CufftPlan> plan_for(const FourierStep& step) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(plans_, step, &CufftPlan::step);
    if (found != plans_.end()) return *found;
    if (std::ranges::count_if(plans_, is_unused) >= most_unused) drop_unused();
    const cuda::ContextScope scope(queue_.context());
    const auto plan = std::make_shared<CufftPlan>(step);
    plan->make();
    return plans_.emplace_back(plan);
  }

  void release_unused() {
    const std::scoped_lock lock(mutex_);
    drop_unused();
  }

 private:
  using Shared = std::shared_ptr<const CufftPlan>;
  static constexpr int most_unused = 16;

  static bool is_unused(const Shared& plan) { return plan.use_count() == 1; }

  // A command that is gone may have left its transform running.
  void drop_unused() {
    const cuda::ContextScope scope(queue_.context());
    const auto unused = std::ranges::partition(plans_, std::not_fn(is_unused));
    cuda::check(cuda::driver().cuStreamSynchronize(queue_.join()), "waiting for the GPU");
    plans_.erase(unused.begin(), unused.end());
  }

  cuda::Queue& queue_;
  std::mutex mutex_;
  std::vector<Shared> plans_;
};

std::shared_ptr<const CufftPlan> plan_for(const CallSite& site) {
  return cuda::libraries_of(site.hardware).get<CufftPlans>().plan_for(FourierStep(site));
}

}  // namespace

std::int64_t cufft_workspace(const CallSite& site) { return plan_for(site)->workspace_bytes(); }

backend::Command prepare_on_cufft(const CallSite& site, const passes::Step& step) {
  return [plan = plan_for(site), source = site.operand_at(0), result = site.id, &step,
          &queue = cuda::libraries_of(site.hardware).queue()](const backend::Bindings& memory) {
    plan->start(memory.at(source), memory.at(result), memory.workspace(step), queue.stream());
  };
}

}  // namespace sinter::calls
