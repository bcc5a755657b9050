#include "calls/blas/serial_blas.hpp"

#include <condition_variable>
#include <mutex>

#include <cblas.h>
#include <omp.h>

namespace sinter::calls {
namespace {

struct Callers {
  std::mutex mutex;
  std::condition_variable one_left;
  int count = 0;
  int programs_threads = 0;
};

Callers& callers() {
  static auto* const all = new Callers;
  return *all;
}

}  // namespace

SerialBlas::SerialBlas() : openmp_threads_(omp_get_max_threads()) {
  // OpenBLAS has a few dozen buffers to spare, and a build without threads may have no locks.
  const int most = openblas_get_parallel() == OPENBLAS_SEQUENTIAL ? 1 : 32;
  Callers& all = callers();
  std::unique_lock lock(all.mutex);
  all.one_left.wait(lock, [&] { return all.count < most; });
  if (all.count++ == 0) {
    all.programs_threads = openblas_get_num_threads();
    openblas_set_num_threads(1);
  }
  blas_threads_ = all.programs_threads;
  // An OpenBLAS that is built on OpenMP goes by the calling thread's setting.
  omp_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  Callers& all = callers();
  const std::scoped_lock lock(all.mutex);
  if (--all.count == 0) openblas_set_num_threads(blas_threads_);
  omp_set_num_threads(openmp_threads_);
  all.one_left.notify_one();
}

}  // namespace sinter::calls
