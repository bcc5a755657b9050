// What the routines that run on cuDNN have in common. It includes none of cuDNN's headers.
#pragma once

#include "backend/cuda/codegen/routine.hpp"
#include "calls/vocabulary.hpp"

struct cudnnContext;

namespace sinter::calls {

/// Whether the sources in a call's `cudnn/` folder are built. It is used as `cuda::has_toolkit` is.
inline constexpr bool has_cudnn = SINTER_HAS_CUDNN;

/// How cuDNN computes one call, for its dtypes and shapes.
struct Engine {
  std::int64_t workspace_bytes = 0;
  /// Takes the operands and then the results.
  std::function<void(cudnnContext* handle, std::vector<void*> arrays, void* workspace)> run;
};

/// cuDNN is loaded when it is first asked about.
class CudnnRoutine : public cuda::Routine {
 public:
  CallStep plan(const CallSite& site) const final;
  backend::Command prepare(const CallSite& site, const passes::Step& step) const final;

  /// Nothing if cuDNN has none that repeats its results and keeps the dtype's precision.
  virtual std::optional<Engine> choose(cudnnContext* handle, const CallSite& site) const = 0;

  /// Writes the strides that the choice depends on, if it takes arrays that are not row-major.
  virtual void write_strides(const CallSite& /*site*/, KeyWriter& /*key*/) const {}

  /// How much of the workspace is not cuDNN's own, and so is known without asking it.
  virtual std::int64_t scratch_bytes(const CallSite& /*site*/) const { return 0; }

 protected:
  ~CudnnRoutine() = default;

  /// The end of `accept`, for a call whose coordinates go up to `overhang` beyond its arrays. It
  /// asks for operands that are row-major and aligned.
  Verdict ask_cudnn(const CallSite& site, std::int64_t overhang = 0) const;

  /// One line for `explain()`.
  virtual std::string description(const CallSite& site) const = 0;

 private:
  std::optional<std::int64_t> workspace_for(const CallSite& site) const;
};

}  // namespace sinter::calls
