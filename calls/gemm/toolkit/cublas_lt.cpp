#include "calls/gemm/toolkit/cublas_lt.hpp"

#include <algorithm>
#include <limits>

#include <cublasLt.h>

#include "backend/cuda/driver/queue.hpp"
#include "backend/cuda/runtime/libraries.hpp"
#include "calls/blas/toolkit/blas_types.hpp"

namespace sinter::calls {
namespace {

using Activation = Epilogue::Activation;

struct Api {
  backend::SharedLibrary library{fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR), "cuBLAS"};
  SINTER_IMPORT(cublasLtGetStatusString);
  SINTER_IMPORT(cublasLtCreate);
  SINTER_IMPORT(cublasLtMatmulDescCreate);
  SINTER_IMPORT(cublasLtMatmulDescDestroy);
  SINTER_IMPORT(cublasLtMatmulDescSetAttribute);
  SINTER_IMPORT(cublasLtMatrixLayoutCreate);
  SINTER_IMPORT(cublasLtMatrixLayoutDestroy);
  SINTER_IMPORT(cublasLtMatrixLayoutSetAttribute);
  SINTER_IMPORT(cublasLtMatmulPreferenceCreate);
  SINTER_IMPORT(cublasLtMatmulPreferenceDestroy);
  SINTER_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  SINTER_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  SINTER_IMPORT(cublasLtMatmul);
};

const Api& api() {
  static const auto* const loaded = new Api;
  return *loaded;
}

void check(cublasStatus_t status, const char* doing = "describing a product to cuBLASLt") {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) graph::fail<OutOfMemory>("{} ran out of memory", doing);
  graph::fail<DeviceError>("{} failed: {}", doing, api().cublasLtGetStatusString(status));
}

template <class Opaque>
using Owned = std::unique_ptr<Opaque, cublasStatus_t (*)(Opaque*)>;

template <class Opaque, class Create, class... Arguments>
Owned<Opaque> make(Create create, cublasStatus_t (*destroy)(Opaque*), Arguments... arguments) {
  Opaque* made = nullptr;
  check(create(&made, arguments...));
  return {made, destroy};
}

cublasLtEpilogue_t epilogue_of(const GemmStep& gemm) {
  switch (gemm.epilogue.activation) {
    case Activation::relu: return gemm.bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
    case Activation::gelu_tanh:
      return gemm.bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
    default: return gemm.bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
  }
}

// cuBLASLt is column-major, so it computes the transpose: bᵀ × aᵀ.
class Matmul {
 public:
  Matmul(const GemmStep& gemm, bool fast_math)
      : gemm_(gemm),
        product_(gemm_.products[0]),
        operation_(make(api().cublasLtMatmulDescCreate, api().cublasLtMatmulDescDestroy,
                        compute_type(gemm.dtype, fast_math),
                        data_type(graph::compute_dtype(gemm.dtype)))),
        a_(layout(product_.a, product_.m, product_.k)),
        b_(layout(product_.b, product_.k, product_.n)),
        c_(layout(product_.c.value_or(results()), product_.m, product_.n)),
        result_(layout(results(), product_.m, product_.n)) {
    set(CUBLASLT_MATMUL_DESC_TRANSA, flag(product_.b));
    set(CUBLASLT_MATMUL_DESC_TRANSB, flag(product_.a));
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue_of(gemm));
    // Only the alignment of the bias matters until the call runs.
    if (gemm.bias) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, std::uintptr_t{16});
  }

  std::optional<std::int64_t> choose_algorithm(cublasLtHandle_t handle) {
    const auto preference =
        make(api().cublasLtMatmulPreferenceCreate, api().cublasLtMatmulPreferenceDestroy);
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
      check(
          api().cublasLtMatmulPreferenceSetAttribute(preference.get(), name, &value, sizeof value));
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{32} << 20);
    // The other schemes add partial sums in the result's dtype, or in no fixed order.
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
           std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    for (const auto name :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
      prefer(name, static_cast<std::uint32_t>(gemm_.alignment));
    }
    int found = 0;
    const cublasStatus_t status =
        api().cublasLtMatmulAlgoGetHeuristic(handle, operation_.get(), b_.get(), a_.get(), c_.get(),
                                             result_.get(), preference.get(), 1, &chosen_, &found);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE)
      return std::nullopt;
    check(status, "choosing a cuBLASLt algorithm");
    if (found == 0 || chosen_.state != CUBLAS_STATUS_SUCCESS) return std::nullopt;
    return chosen_.workspaceSize;
  }

  void run(cublasLtHandle_t handle, const backend::Bindings& memory, void* workspace,
           CUstream stream) {
    const auto& [m, n, k, a, b, c, first] = product_;
    alignas(16) const graph::Literal alpha = memory.value_of(gemm_.epilogue.alpha, gemm_.dtype);
    alignas(16) const graph::Literal beta =
        c ? memory.value_of(gemm_.epilogue.beta, gemm_.dtype) : graph::Literal();
    if (gemm_.bias)
      set(CUBLASLT_MATMUL_DESC_BIAS_POINTER,
          reinterpret_cast<std::uintptr_t>(memory.at(*gemm_.bias)));
    std::byte* result = memory.at(gemm_.result);
    check(api().cublasLtMatmul(handle, operation_.get(), &alpha, memory.at(b.array, b.offset),
                               b_.get(), memory.at(a.array, a.offset), a_.get(), &beta,
                               c ? memory.at(c->array, c->offset) : result, c_.get(), result,
                               result_.get(), &chosen_.algo, workspace, chosen_.workspaceSize,
                               stream),
          "a cuBLASLt matrix product");
  }

 private:
  using Layout = Owned<cublasLtMatrixLayoutOpaque_t>;

  Matrices results() const { return {gemm_.result, 0, false, product_.n, product_.m * product_.n}; }

  Layout layout(const Matrices& matrices, std::int64_t rows, std::int64_t columns) const {
    if (!matrices.transposed) std::swap(rows, columns);
    Layout made = make(api().cublasLtMatrixLayoutCreate, api().cublasLtMatrixLayoutDestroy,
                       data_type(gemm_.dtype), static_cast<std::uint64_t>(rows),
                       static_cast<std::uint64_t>(columns), matrices.leading);
    const auto describe = [&](cublasLtMatrixLayoutAttribute_t name, auto value) {
      check(api().cublasLtMatrixLayoutSetAttribute(made.get(), name, &value, sizeof value));
    };
    if (gemm_.batch > 1) {
      describe(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(gemm_.batch));
      describe(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrices.batch_stride);
    }
    return made;
  }

  template <class Value>
  void set(cublasLtMatmulDescAttributes_t name, Value value) {
    check(api().cublasLtMatmulDescSetAttribute(operation_.get(), name, &value, sizeof value));
  }

  const GemmStep gemm_;
  const GemmStep::Product& product_;
  Owned<cublasLtMatmulDescOpaque_t> operation_;
  Layout a_, b_, c_, result_;
  cublasLtMatmulHeuristicResult_t chosen_{};
};

// The classic interface cuts up what is larger than a kernel's grid or indices, but this does not.
bool is_within_limits(const GemmStep& gemm) {
  constexpr std::int64_t grid_axis = 65535;
  const GemmStep::Product& product = gemm.products[0];
  return gemm.batch <= grid_axis &&
         std::max({product.m * product.n, product.m * product.k, product.k * product.n}) <=
             std::numeric_limits<std::int32_t>::max();
}

// One GPU's handle, which threads may use at once.
struct CublasLt {
  explicit CublasLt(const cuda::Queue& /*queue*/) {
    check(api().cublasLtCreate(&handle), "starting cuBLASLt");
  }

  cublasLtHandle_t handle = nullptr;
};

}  // namespace

std::optional<std::int64_t> cublas_lt_workspace(const GemmStep& gemm, const CallSite& site) {
  if (!is_within_limits(gemm)) return std::nullopt;
  cuda::Libraries& gpu = cuda::libraries_of(site.hardware);
  const cuda::ContextScope scope(gpu.queue().context());
  return Matmul(gemm, site.options.fast_math).choose_algorithm(gpu.get<CublasLt>().handle);
}

backend::Command prepare_on_cublas_lt(const GemmStep& gemm, const CallSite& site,
                                      const passes::Step& step) {
  cuda::Libraries& gpu = cuda::libraries_of(site.hardware);
  const cuda::ContextScope scope(gpu.queue().context());
  cublasLtHandle_t handle = gpu.get<CublasLt>().handle;
  const auto matmul = std::make_shared<Matmul>(gemm, site.options.fast_math);
  if (matmul->choose_algorithm(handle) != step.workspace_bytes)
    fail<DeviceError>("cuBLASLt declines a call that it had accepted");
  return [matmul, handle, &step, &queue = gpu.queue()](const backend::Bindings& memory) {
    matmul->run(handle, memory, memory.workspace(step), queue.stream());
  };
}

}  // namespace sinter::calls
