#include "calls/layer/cudnn/ranking.hpp"

#include <algorithm>

namespace sinter::calls::dnn {
namespace {

bool is_fit(const Descriptor& configuration, DType dtype, bool fast_math, Cores cores) {
  const std::vector engine =
      configuration.get(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
  std::vector<cudnnBackendNumericalNote_t> notes(CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  if (engine.empty() ||
      !engine[0].get(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, notes))
    return false;
  if (cores == Cores::tensor && std::ranges::count(notes, CUDNN_NUMERICAL_NOTE_TENSOR_CORE) == 0)
    return false;
  return std::ranges::none_of(notes, [&](cudnnBackendNumericalNote_t note) {
    switch (note) {
      case CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC:
      case CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS:
      case CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION: return true;
      case CUDNN_NUMERICAL_NOTE_TENSOR_CORE:
        return dtype == float32 && !fast_math;  // TF32.
      // A transform shares one element's NaN, infinity or size with windows that do not hold it.
      case CUDNN_NUMERICAL_NOTE_FFT:
      case CUDNN_NUMERICAL_NOTE_WINOGRAD:
      case CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_4x4:
      case CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6:
      case CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13: return !fast_math;
      default: return false;
    }
  });
}

Engine engine_of(const Descriptor& plan, std::int64_t workspace_bytes,
                 const std::vector<std::int64_t>& ids) {
  return {workspace_bytes,
          [=](cudnnHandle_t handle, const std::vector<void*>& arrays, void* workspace) {
            Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
            pack.set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, arrays);
            pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, ids);
            pack.set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace);
            if (!pack.finish()) graph::fail<DeviceError>("cuDNN refuses the arrays of a layer");
            check(api().cudnnBackendExecute(handle, plan.handle(), pack.handle()),
                  "running a layer on cuDNN");
          }};
}

}  // namespace

std::int64_t most_workspace(const CallSite& site) {
  std::int64_t elements = site.value.size();
  for (const ValueId operand : site.value.operands) elements += site.program[operand].size();
  return std::max<std::int64_t>(256 << 20, 4 * elements * itemsize(site.value.dtype));
}

std::optional<Engine> choose_engine(cudnnHandle_t handle, std::span<const Descriptor> operations,
                                    const std::vector<std::int64_t>& ids, std::int64_t most_bytes,
                                    const CallSite& site, Cores cores) {
  constexpr std::size_t most_candidates = 128;
  Descriptor whole(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  whole.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations);
  whole.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle);
  if (!whole.finish()) return std::nullopt;
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    Descriptor ranking(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    ranking.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, whole);
    ranking.set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
    if (!ranking.finish()) continue;
    for (const Descriptor& configuration : ranking.get(
             CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, most_candidates)) {
      if (!is_fit(configuration, site.value.dtype, site.options.fast_math, cores)) continue;
      Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
      plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle);
      std::vector<std::int64_t> bytes(1);
      try {
        if (!plan.finish()) continue;
      } catch (const DeviceError&) {
        continue;  // An engine that fails to build leaves the others as good as they were.
      }
      if (plan.get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, bytes) &&
          bytes.at(0) <= most_bytes) {
        return engine_of(plan, bytes[0], ids);
      }
    }
  }
  return std::nullopt;
}

}  // namespace sinter::calls::dnn
