#pragma once

#include <memory>
#include <string>
#include <vector>

#include <sinter/error.hpp>

#include "backend/runtime/backend.hpp"

namespace sinter::cuda {

/// What this machine offers.
struct Survey {
  std::vector<int> gpus = {};   ///< The usable ones.
  bool driver_present = false;  ///< Whether or not it works.
  std::string problem = {};     ///< Why there are none, or why the others are not usable.
};

/// Looks for the driver, once. A machine without one is not an error.
const Survey& survey();

/// The back end of a GPU that the survey found usable.
std::unique_ptr<backend::Backend> make_backend(int index);

}  // namespace sinter::cuda
