#include "calls/gemm/toolkit/cublas.hpp"

#include "backend/cuda/driver/queue.hpp"
#include "backend/cuda/runtime/libraries.hpp"
#include "calls/gemm/toolkit/blas_types.hpp"

namespace sinter::calls {
namespace {

using cuda::driver;

struct Api {
  cuda::SharedLibrary library{fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR), "cuBLAS"};
  SINTER_IMPORT(cublasGetStatusString);
  SINTER_IMPORT(cublasCreate);
  SINTER_IMPORT(cublasSetStream);
  SINTER_IMPORT(cublasSetWorkspace);
  SINTER_IMPORT(cublasSetMathMode);
  SINTER_IMPORT(cublasGemmStridedBatchedEx_64);
};

const Api& api() {
  static const auto* const loaded = new Api;
  return *loaded;
}

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    graph::fail<OutOfMemory>("{} ran out of GPU memory", doing);
  graph::fail<DeviceError>("{} failed: {}", doing, api().cublasGetStatusString(status));
}

constexpr std::size_t workspace_bytes = 32 << 20;  // What NVIDIA advises for its largest GPUs.

// One GPU's handle. Once it has started, only the holder of a turn of the queue uses it.
class Cublas {
 public:
  explicit Cublas(cuda::Queue& queue) : queue_(queue) {}

  void start() {
    const std::scoped_lock lock(mutex_);
    if (has_started_) return;
    const cuda::ContextScope scope(queue_.context());
    if (handle_ == nullptr) check(api().cublasCreate(&handle_), "starting cuBLAS");
    if (workspace_ == 0)
      cuda::check(driver().cuMemAlloc(&workspace_, workspace_bytes), "starting cuBLAS");
    // Otherwise a half-precision product may add its partial sums in half precision.
    check(api().cublasSetMathMode(handle_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
          "setting cuBLAS's math mode");
    use(queue_.own_stream());
    has_started_ = true;
  }

  // cuBLAS is column-major, so it computes the transpose: bᵀ × aᵀ.
  void multiply(const GemmStep& gemm, cublasComputeType_t compute,
                const backend::Bindings& memory) {
    alignas(16) const graph::Literal alpha = memory.value_of(gemm.epilogue.alpha, gemm.dtype);
    alignas(16) const graph::Literal zero;
    const cudaDataType type = data_type(gemm.dtype);
    const auto set_stream = [&](CUstream stream) { use(stream); };
    on_turns_stream(queue_, set_stream, [&] {
      const auto& [m, n, k, a, b, c, first] = gemm.products[0];
      check(api().cublasGemmStridedBatchedEx_64(
                handle_, flag(b), flag(a), n, m, k, &alpha, memory.at(b.array, b.offset), type,
                b.leading, b.batch_stride, memory.at(a.array, a.offset), type, a.leading,
                a.batch_stride, &zero, memory.at(gemm.result), data_type(gemm.result_dtype), n,
                m * n, gemm.batch, compute, CUBLAS_GEMM_DEFAULT),
            "a cuBLAS matrix product");
    });
  }

 private:
  // A new stream resets the workspace to cuBLAS's pool, with which results need not repeat once
  // there are several streams.
  void use(CUstream stream) {
    check(api().cublasSetStream(handle_, stream), "giving cuBLAS its stream");
    void* workspace = reinterpret_cast<void*>(workspace_);  // NOLINT(performance-no-int-to-ptr)
    check(api().cublasSetWorkspace(handle_, workspace, workspace_bytes),
          "giving cuBLAS its workspace");
  }

  cuda::Queue& queue_;
  std::mutex mutex_;
  cublasHandle_t handle_ = nullptr;
  CUdeviceptr workspace_ = 0;
  bool has_started_ = false;
};

}  // namespace

backend::Command prepare_on_cublas(const GemmStep& gemm, const CallSite& site) {
  auto& cublas = cuda::libraries_of(site.hardware).get<Cublas>();
  cublas.start();
  return [&cublas, gemm, compute = compute_type(gemm.dtype, site.options.fast_math)](
             const backend::Bindings& memory) { cublas.multiply(gemm, compute, memory); };
}

}  // namespace sinter::calls
