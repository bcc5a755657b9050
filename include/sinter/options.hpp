#pragma once

#pragma GCC visibility push(default)
namespace sinter {

/// How pending arrays are compiled.
struct Options {
  bool fuse = true;        ///< If false, each operation gets a kernel of its own.
  bool fast_math = false;  ///< Allow FMA contraction, approximate functions and TF32 on the GPU.
  bool decompose_batch_norm = false;  ///< Use fusible operations for batch-norm, not cuDNN.
};

}  // namespace sinter
#pragma GCC visibility pop
