#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace sinter::cpu {

/// The back end that runs on the host, where a step has finished by the time it is started.
std::unique_ptr<backend::Backend> make_backend();

}  // namespace sinter::cpu
