// What evaluation needs from a device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <string>

#include "backend/bindings.hpp"
#include "backend/block_cache.hpp"
#include "graph/node.hpp"

namespace sinter::backend {

/// Starts prepared work. It may refer to its plan, and so must not outlive that.
using Launch = std::function<void(const Bindings&)>;

/// One device. Its work runs in the order in which it is started.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  virtual const passes::Hardware& hardware() const = 0;

  virtual BlockCache& memory() = 0;

  /// Memory that both kernels and the host can address, and that is never freed.
  virtual void* allocate_shared(std::size_t bytes) = 0;

  /// Copies from the host, which may reuse its bytes on return.
  virtual void upload(std::byte* destination, std::span<const std::byte> source) = 0;

  /// Copies to the host once earlier work has finished, and waits.
  virtual void download(std::span<std::byte> destination, const std::byte* source) = 0;

  /// Does all that a plan's steps need before they can start, such as compiling. Both this and the
  /// launch need the evaluation lock.
  virtual Launch prepare(const passes::Plan& plan, const Options& options) = 0;

  /// Starts writing the positions of the true flags, in order. Both are in the device's memory.
  virtual void list_positions(std::int64_t* positions, std::span<const bool> flags) = 0;

  /// Waits for all work started so far.
  virtual void synchronize() = 0;
};

/// The back end of a device, started on first use and never destroyed. Throws `DeviceError`.
Backend& backend_for(Device device);

/// Guards the parts of nodes that evaluation changes, and the order in which steps start.
std::mutex& evaluation_lock();

}  // namespace sinter::backend
