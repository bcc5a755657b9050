#pragma once

#include <string>

#include <sinter/array.hpp>

namespace sinter::graph {

/// Stands for an array that a file has but Sinter cannot hold. It can be copied and assigned to,
/// and any other use throws `FileError(message)`.
Array make_unreadable(std::string message);

}  // namespace sinter::graph
