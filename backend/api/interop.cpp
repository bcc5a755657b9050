#include <algorithm>

#include <sinter/interop.hpp>
#include <sinter/manipulation.hpp>

#include "backend/api/devices.hpp"
#include "backend/api/foreign_memory.hpp"
#include "backend/api/lock_of.hpp"
#include "backend/api/traced.hpp"
#include "backend/cuda/driver/allocation.hpp"
#include "backend/host/counters.hpp"
#include "graph/deferred.hpp"
#include "graph/ordered.hpp"
#include "graph/recording.hpp"
#include "graph/tape.hpp"
#include "graph/view.hpp"
#include "graph/walk.hpp"

namespace sinter {
namespace {

using backend::backend_for;
using graph::ApiScope;
using graph::fail;
using graph::Owner;

void require_on_host(const void* pointer) {
  const cuda::Allocation found = cuda::allocation_at(pointer);
  if (found.kind == cuda::Allocation::Kind::device)
    fail<DeviceError>("the memory is on cuda:{}, where the CPU cannot reach it", found.gpu);
}

// The caller's elements, checked.
class Elements {
 public:
  Elements(const void* first, const Shape& shape, const Strides& strides, DType dtype)
      : first_(static_cast<const std::byte*>(first)), shape_(shape), dtype_(dtype) {
    graph::check_shape(shape);
    if (!strides.empty() && strides.size() != shape.size())
      fail<ShapeError>("shape {} needs {} strides, but got {}", shape, shape.size(), strides);
    strides_ = graph::row_major_strides(shape);
    if (graph::element_count(shape) == 0) return;
    if (!first) fail<ValueError>("the pointer is null, but shape {} has elements", shape);
    if (address_of(first_) % itemsize(dtype) != 0) {
      fail<ValueError>("{} needs an address that is a multiple of {}, but got {}", dtype,
                       itemsize(dtype), first);
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!strides.empty() && shape[axis] > 1) strides_[axis] = strides[axis];
      reach_along(axis);
    }
  }

  std::span<const std::byte> bytes() const {
    return {first_ + lowest_ * itemsize(dtype_), first_ + (highest_ + 1) * itemsize(dtype_)};
  }

  // True unless each axis steps over all that the finer ones span.
  bool may_repeat() const {
    std::vector<std::pair<std::int64_t, std::int64_t>> axes;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      if (shape_[axis] > 1) axes.emplace_back(std::abs(strides_[axis]), shape_[axis]);
    }
    std::ranges::sort(axes);
    for (std::int64_t spanned = 0; const auto& [stride, extent] : axes) {
      if (stride <= spanned) return true;
      spanned += stride * (extent - 1);
    }
    return false;
  }

  // Plans take a GPU's buffers to be aligned, and see a misaligned array as one at an offset.
  Array as_array(Owner owner, Device device, std::function<void()> on_release = {}) const {
    if (device.is_cpu()) require_on_host(bytes().data());
    backend_for(device).require_addressable(bytes());
    graph::BufferRef buffer =
        backend::foreign_buffer(bytes(), owner, device, std::move(on_release));
    const std::int64_t offset = (first_ - buffer->data) / itemsize(dtype_);
    graph::NodeRef node(new graph::Node(graph::Stored{}, dtype_, shape_, device));
    node->settle(std::move(buffer), offset, strides_);
    return graph::Access::wrap(std::move(node));
  }

 private:
  static std::int64_t address_of(const std::byte* pointer) {
    return reinterpret_cast<std::intptr_t>(pointer);
  }

  void reach_along(std::size_t axis) {
    const std::int64_t stride = strides_[axis];
    const std::int64_t steps = shape_[axis] - 1;
    if (steps == 0) return;
    const std::int64_t longest = (graph::max_elements - (highest_ - lowest_)) / steps;
    if (stride > longest || stride < -longest)
      fail<LimitError>("shape {} with a stride of {} spans more than 2^56 elements", shape_,
                       stride);
    (stride < 0 ? lowest_ : highest_) += stride * steps;
  }

  const std::byte* first_;
  Shape shape_;
  DType dtype_;
  Strides strides_;
  std::int64_t lowest_ = 0;
  std::int64_t highest_ = 0;
};

Device home_of(const void* pointer) {
  using Kind = cuda::Allocation::Kind;
  const cuda::Allocation found = cuda::allocation_at(pointer);
  const bool on_gpu = found.kind == Kind::device || found.kind == Kind::managed;
  return on_gpu ? Device::cuda(found.gpu) : Device::cpu();
}

// Whether computing `a` may read any of `memory`, or runs a collective. If that run failed it would
// have to be finished later, when `memory` may be gone.
bool needs_own_memory(const Array& a, std::span<const std::byte> memory) {
  const backend::DeviceLock::Turn turn(backend::lock_of(a.device()));
  const graph::Walk walk({&a, 1});
  for (const graph::Walk::Visit& visit : walk.visits()) {
    if (graph::is_ordered(visit.node->primitive)) return true;
  }
  return std::ranges::any_of(walk.inputs(), [&](const graph::Buffer* input) {
    const std::span<const std::byte> read = input->memory();
    return std::less()(read.data(), memory.data() + memory.size()) &&
           std::less()(memory.data(), read.data() + read.size());
  });
}

// Once the caller has the elements, no read of ours will come to report a bad index.
void require_good_indices(const Array& evaluated) {
  const graph::BufferRef& buffer = graph::Access::node(evaluated)->buffer;
  if (!buffer->checks) return;
  backend::counters.count_wait();
  backend_for(evaluated.device()).synchronize();
  backend::require_sound(*buffer);
}

void join_callers_stream(Device device) {
  const backend::StreamChoice callers(device);
  backend_for(device).join_stream();
}

}  // namespace

Array wrap(const void* data, const Shape& shape, DType dtype, WrapOptions options) {
  const ApiScope scope("wrap");
  const Elements elements(data, shape, options.strides, dtype);
  const Device device = options.device ? *options.device : data ? home_of(data) : default_device();
  std::function<void()> on_release;
  if (options.deleter) {
    on_release = [deleter = std::move(options.deleter), data] { deleter(const_cast<void*>(data)); };
  }
  if (graph::element_count(shape) > 0)
    return elements.as_array(Owner::caller, device, std::move(on_release));
  backend_for(device);
  if (on_release) on_release();
  return graph::make_stored(nullptr, dtype, shape, device);
}

bool reads_wrapped_memory(const Array& a) {
  if (!backend::has_foreign_buffers()) return false;
  if (graph::Deferred* deferred = graph::Access::deferred_in(a))
    return std::ranges::any_of(deferred->sources(), reads_wrapped_memory);
  const backend::DeviceLock::Turn turn(backend::lock_of(a.device()));
  const graph::Walk walk({&a, 1});
  return std::ranges::any_of(
      walk.inputs(), [](const graph::Buffer* input) { return input->owner != Owner::sinter; });
}

bool carries_derivative(const Array& a) { return graph::is_differentiated(a); }

const void* Storage::checked_data(DType asked) const {
  const ApiScope scope("Storage::data");
  if (asked != dtype_) fail<DTypeError>("the elements are {}, not {}", dtype_, asked);
  return data();
}

Storage storage_of(const Array& a) {
  const ApiScope scope("storage_of");
  backend::evaluate_to_read(a);
  const graph::Node& node = *graph::Access::node(a);
  const graph::Layout& layout = std::get<graph::Stored>(node.primitive).layout;
  Storage storage;
  storage.strides_ = layout.strides;
  storage.dtype_ = node.dtype;
  if (!node.buffer) return storage;
  require_good_indices(a);
  join_callers_stream(node.device);
  // The caller's kernels may still be reading, so whatever takes the memory next comes after them.
  const auto let_go = [buffer = node.buffer, device = node.device](const void* /*data*/) {
    backend::ignoring_errors([&] { join_callers_stream(device); });
  };
  storage.data_ = {node.buffer->data + layout.offset.planned() * itemsize(node.dtype), let_go};
  return storage;
}

void eval_into(const Array& a, void* destination, DType dtype, const DestinationOptions& options) {
  const ApiScope scope("eval_into");
  if (dtype != a.dtype()) {
    fail<DTypeError>("the array is {}, but the destination holds {}; convert with astype",
                     a.dtype(), dtype);
  }
  const Elements elements(destination, a.shape(), options.strides, dtype);
  if (a.size() == 0) return;
  if (backend::is_traced(a)) graph::refuse_traced();
  if (elements.may_repeat()) {
    fail<ValueError>("under strides {}, elements of shape {} may share an address", options.strides,
                     a.shape());
  }
  Array target = elements.as_array(Owner::destination, a.device());
  Array source = a;
  if (needs_own_memory(a, elements.bytes())) eval(source = copy(a), options.options);
  const Array written = make_node(graph::Update{graph::identity_view(a.shape())}, dtype, a.shape(),
                                  {std::move(target), source});
  eval(written, options.options);
  require_good_indices(written);
}

}  // namespace sinter
