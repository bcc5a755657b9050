#include "calls/layer/cudnn/engines.hpp"

#include <algorithm>
#include <deque>

#include "backend/cuda/driver/queue.hpp"
#include "backend/cuda/runtime/libraries.hpp"
#include "calls/layer/cudnn/api.hpp"

namespace sinter::calls::dnn {
namespace {

constexpr std::size_t most_known = 1024;

// All that the choice of an engine depends on.
std::vector<std::uint64_t> key_of(const CallSite& site, const CudnnRoutine& routine) {
  std::vector<std::uint64_t> words;
  KeyWriter key(words);
  key.put(site.options.fast_math, site.value.operands.size());
  for (const ValueId id : site.value.operands)
    key.put(site.program[id].dtype, site.program[id].shape);
  append_key(*site.value.as<graph::Invoke>()->call, words);
  routine.write_strides(site, key);
  return words;
}

// A handle serves one thread at a time. Choosing may take seconds, so it has its own, and holds up
// no thread that only runs.
class Cudnn {
 public:
  explicit Cudnn(cuda::Queue& queue) : queue_(queue) {}

  std::shared_ptr<const Engine> engine_for(const CallSite& site, const CudnnRoutine& routine) {
    std::vector key = key_of(site, routine);
    const std::scoped_lock lock(choosing_);
    if (const auto found = std::ranges::find(known_, key, &Known::key); found != known_.end())
      return found->engine;
    const cuda::ContextScope scope(queue_.context());
    for (cudnnHandle_t* handle : {&for_choosing_, &for_running_}) {
      if (*handle == nullptr) *handle = make_handle();
    }
    const std::optional chosen = routine.choose(for_choosing_, site);
    if (known_.size() == most_known) known_.pop_back();
    known_.push_front({std::move(key), chosen ? std::make_shared<Engine>(*chosen) : nullptr});
    return known_.front().engine;
  }

  // It needs a turn of the queue.
  void run(const Engine& engine, std::vector<void*> arrays, void* workspace) const {
    const auto set_stream = [&](CUstream stream) { use(for_running_, stream); };
    on_turns_stream(queue_, set_stream,
                    [&] { engine.run(for_running_, std::move(arrays), workspace); });
  }

 private:
  struct Known {
    std::vector<std::uint64_t> key;
    std::shared_ptr<const Engine> engine;
  };

  static void use(cudnnHandle_t handle, CUstream stream) {
    check(api().cudnnSetStream(handle, stream), "giving cuDNN its stream");
  }

  cudnnHandle_t make_handle() const {
    cudnnHandle_t handle = nullptr;
    check(api().cudnnCreate(&handle), "starting cuDNN");
    use(handle, queue_.own_stream());
    return handle;
  }

  cuda::Queue& queue_;
  std::mutex choosing_;
  cudnnHandle_t for_choosing_ = nullptr;
  cudnnHandle_t for_running_ = nullptr;
  std::deque<Known> known_;  // The newest first.
};

Cudnn& cudnn_at(const CallSite& site) { return cuda::libraries_of(site.hardware).get<Cudnn>(); }

}  // namespace

std::optional<std::string> problem_loading() {
  const backend::SharedLibrary library = open_library();
  return library.is_open() ? std::nullopt : std::optional<std::string>(library.problem());
}

std::shared_ptr<const Engine> engine_for(const CallSite& site, const CudnnRoutine& routine) {
  return cudnn_at(site).engine_for(site, routine);
}

backend::Command prepare(const CallSite& site, const CudnnRoutine& routine,
                         const passes::Step& step) {
  const std::shared_ptr engine = engine_for(site, routine);
  if (!engine || engine->workspace_bytes > step.workspace_bytes)
    fail<DeviceError>("cuDNN declines a call that it had accepted");
  return [&cudnn = cudnn_at(site), engine, arrays = site.arrays(),
          &step](const backend::Bindings& memory) {
    std::vector<void*> addresses(arrays.size());
    std::ranges::transform(arrays, addresses.begin(),
                           [&](const Alias& array) { return memory.at(array); });
    cudnn.run(*engine, std::move(addresses), memory.workspace(step));
  };
}

}  // namespace sinter::calls::dnn
