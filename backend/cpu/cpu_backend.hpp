#pragma once

#include <memory>

#include "backend/runtime/backend.hpp"

namespace sinter::cpu {

/// The host's memory. Linux may promise more, and then kill the process that uses it.
std::int64_t physical_bytes();

/// The back end that runs on the host, where a step has finished by the time it is started.
std::unique_ptr<backend::Backend> make_backend();

}  // namespace sinter::cpu
