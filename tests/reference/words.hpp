// What the readers of the case files share.
#pragma once

#include <iterator>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include <sinter/error.hpp>

namespace sinter::reference {

using Words = std::span<const std::string>;

inline std::vector<std::string> split(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// The error's class, or its message if no case expects that class.
inline std::string error_name(const Error& error) {
  if (dynamic_cast<const ShapeError*>(&error)) return "ShapeError";
  if (dynamic_cast<const DTypeError*>(&error)) return "DTypeError";
  if (dynamic_cast<const IndexError*>(&error)) return "IndexError";
  if (dynamic_cast<const ValueError*>(&error)) return "ValueError";
  if (dynamic_cast<const LimitError*>(&error)) return "LimitError";
  return error.what();
}

}  // namespace sinter::reference
