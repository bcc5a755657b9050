#include "calls/layer/cudnn.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "calls/layer/cudnn/graphs.hpp"
#include "calls/layer/cudnn/legacy.hpp"

namespace sinter::cuda {
namespace {

constexpr std::size_t most_known = 1024;

cudnnHandle_t make_handle(Queue& queue) {
  cudnnHandle_t handle = nullptr;
  dnn::check(dnn::api().cudnnCreate(&handle), "starting cuDNN");
  dnn::check(dnn::api().cudnnSetStream(handle, queue.own_stream()), "giving cuDNN its stream");
  return handle;
}

std::optional<DnnRoutine> choose(cudnnHandle_t handle, const passes::Layer& layer, bool fast_math) {
  return std::visit(graph::Overloaded{
                        [&](const graph::BatchNorm& norm) {
                          std::optional routine = dnn::by_graph(handle, layer, norm, fast_math);
                          return routine ? routine : dnn::by_legacy_call(handle, layer, norm);
                        },
                        [&](const graph::Convolution& convolution) {
                          return dnn::by_graph(handle, layer, convolution, fast_math);
                        },
                        [&](const graph::Pooling& pooling) {
                          return dnn::by_legacy_call(handle, layer, pooling);
                        },
                    },
                    layer.call);
}

}  // namespace

bool Cudnn::is_available() {
  static const bool found = [] {
    const SharedLibrary library = dnn::open_library();
    if (!library.is_open())
      fmt::print(stderr, "sinter: layers run more slowly without cuDNN: {}\n", library.problem());
    return library.is_open();
  }();
  return found;
}

std::shared_ptr<const DnnRoutine> Cudnn::routine_for(const passes::Layer& layer, bool fast_math) {
  const auto found = std::ranges::find_if(known_, [&](const Known& known) {
    return known.fast_math == fast_math && known.layer == layer;
  });
  if (found != known_.end()) return found->routine;
  const ContextScope scope(queue_.context());
  if (handle_ == nullptr) handle_ = make_handle(queue_);
  const std::optional chosen = choose(handle_, layer, fast_math);
  if (known_.size() == most_known) known_.pop_back();
  known_.push_front({layer, fast_math, chosen ? std::make_shared<DnnRoutine>(*chosen) : nullptr});
  return known_.front().routine;
}

void Cudnn::run(const DnnRoutine& routine, std::vector<void*> arrays, void* workspace) {
  const auto set_stream = [&](CUstream stream) {
    dnn::check(dnn::api().cudnnSetStream(handle_, stream), "giving cuDNN its stream");
  };
  on_turns_stream(queue_, set_stream, [&] { routine.run(std::move(arrays), workspace); });
}

}  // namespace sinter::cuda
