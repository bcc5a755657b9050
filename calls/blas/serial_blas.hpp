#pragma once

namespace sinter::calls {

/// Keeps OpenBLAS on the threads that call it. Its setting is the whole process's, so the program
/// gets that back when the last of these ends.
class SerialBlas {
 public:
  /// It waits while OpenBLAS has as many callers as it can take.
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

  /// How many threads may share a product: as many as OpenBLAS would use, and so has buffers for.
  int most_threads() const { return blas_threads_; }

 private:
  int blas_threads_;
  int openmp_threads_;
};

}  // namespace sinter::calls
