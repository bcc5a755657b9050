#include "backend/foreign_memory.hpp"

#include "backend/backend.hpp"

namespace sinter::backend {
namespace {

thread_local constinit DeferredReleases* deferred = nullptr;

class ForeignBuffer final : public graph::Buffer {
 public:
  ForeignBuffer(const std::byte* start, std::int64_t size, graph::Owner whose, Device device,
                std::function<void()> on_release)
      : Buffer(const_cast<std::byte*>(start), size, whose),
        device_(device),
        on_release_(std::move(on_release)) {}

  void give_back() override {
    if (on_release_ && deferred) return deferred->add(this);
    if (on_release_) {
      // A device that cannot be waited for has failed or shut down, and reads nothing more.
      ignoring_errors([&] { backend_for(device_).synchronize(); });
      on_release_();
    }
    delete this;
  }

 private:
  Device device_;
  std::function<void()> on_release_;
};

}  // namespace

graph::BufferRef foreign_buffer(const std::byte* start, std::int64_t bytes, graph::Owner owner,
                                Device device, std::function<void()> on_release) {
  auto* buffer = new ForeignBuffer(start, bytes, owner, device, std::move(on_release));
  return graph::BufferRef(buffer);
}

DeferredReleases::DeferredReleases() { deferred = this; }

DeferredReleases::~DeferredReleases() {
  deferred = nullptr;
  for (graph::Buffer* buffer : waiting_) buffer->give_back();
}

}  // namespace sinter::backend
