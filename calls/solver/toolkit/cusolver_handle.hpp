#pragma once

#include <cusolverDn.h>

#include "backend/cuda/driver/queue.hpp"

namespace sinter::calls {

/// cuSOLVER, which is opened on first use.
const backend::SharedLibrary& cusolver_library();

/// Throws `OutOfMemory` or `DeviceError`, saying that `doing` failed, unless `status` is success.
void check(cusolverStatus_t status, const char* doing);

/// One GPU's handle, with the default settings of the routines that take some.
class CusolverHandle {
 public:
  struct Parts {
    cusolverDnHandle_t handle = nullptr;
    cusolverDnParams_t params = nullptr;
    gesvdjInfo_t gesvdj = nullptr;
    syevjInfo_t syevj = nullptr;
  };

  explicit CusolverHandle(cuda::Queue& queue) : queue_(queue) {}

  /// Runs `query(parts)`, which starts no work.
  template <class Query>
  void ask(Query&& query) {
    const std::scoped_lock lock(mutex_);
    const cuda::ContextScope scope(queue_.context());
    start();
    query(parts_);
  }

  /// Runs `call(parts)` during a turn of the queue, whose stream its work goes to.
  template <class Call>
  void run(Call&& call) {
    ask([&](const Parts& parts) {
      on_turns_stream(queue_, [&](CUstream stream) { use(stream); }, [&] { call(parts); });
    });
  }

 private:
  void start();
  void use(CUstream stream) const;

  cuda::Queue& queue_;
  std::mutex mutex_;
  Parts parts_;
  bool has_started_ = false;
};

}  // namespace sinter::calls
