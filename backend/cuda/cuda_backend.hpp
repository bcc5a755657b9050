#pragma once

#include <memory>
#include <string>

#include <sinter/error.hpp>

#include "backend/backend.hpp"

namespace sinter::cuda {

/// What this machine offers.
struct Survey {
  int gpus = 0;                 ///< How many are usable.
  bool driver_present = false;  ///< Whether or not it works.
  std::string problem = {};     ///< Why there are none.
};

/// Looks for the driver, once. A machine without one is not an error.
const Survey& survey();

/// The back end of a GPU that the survey found.
std::unique_ptr<backend::Backend> make_backend(int index);

}  // namespace sinter::cuda
