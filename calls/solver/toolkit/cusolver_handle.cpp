#include "calls/solver/toolkit/cusolver_handle.hpp"

#include "graph/base/api_scope.hpp"

namespace sinter::calls {
namespace {

struct Api {
  backend::SharedLibrary library{fmt::format("libcusolver.so.{}", CUSOLVER_VER_MAJOR), "cuSOLVER"};
  SINTER_IMPORT(cusolverDnCreate);
  SINTER_IMPORT(cusolverDnCreateParams);
  SINTER_IMPORT(cusolverDnCreateGesvdjInfo);
  SINTER_IMPORT(cusolverDnCreateSyevjInfo);
  SINTER_IMPORT(cusolverDnSetStream);
};

const Api& api() {
  static const auto* const loaded = new Api;
  return *loaded;
}

}  // namespace

const backend::SharedLibrary& cusolver_library() { return api().library; }

void check(cusolverStatus_t status, const char* doing) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED)
    graph::fail<OutOfMemory>("{} ran out of GPU memory", doing);
  graph::fail<DeviceError>("{} failed with cuSOLVER's status {}", doing, static_cast<int>(status));
}

void CusolverHandle::start() {
  if (has_started_) return;
  constexpr const char* doing = "starting cuSOLVER";
  if (!parts_.handle) check(api().cusolverDnCreate(&parts_.handle), doing);
  if (!parts_.params) check(api().cusolverDnCreateParams(&parts_.params), doing);
  if (!parts_.gesvdj) check(api().cusolverDnCreateGesvdjInfo(&parts_.gesvdj), doing);
  if (!parts_.syevj) check(api().cusolverDnCreateSyevjInfo(&parts_.syevj), doing);
  use(queue_.own_stream());
  has_started_ = true;
}

void CusolverHandle::use(CUstream stream) const {
  check(api().cusolverDnSetStream(parts_.handle, stream), "giving cuSOLVER its stream");
}

}  // namespace sinter::calls
