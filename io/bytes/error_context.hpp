// Code that reads or writes gives only the cause of a failure. These add where it happened.
#pragma once

#include <algorithm>
#include <filesystem>
#include <new>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include <sinter/error.hpp>

#include "graph/base/float_mode.hpp"

namespace sinter::io {

/// The result of `work()`, whose errors about the file gain `context` in front.
template <class Work>
auto in_context(std::string_view context, const Work& work) {
  try {
    return work();
  } catch (const FileError& cause) {
    throw FileError(fmt::format("{}: {}", context, cause.what()));
  } catch (const LimitError& cause) {  // An empty array's other extents can be anything.
    throw FileError(fmt::format("{}: {}", context, cause.what()));
  }
}

/// What errors say first, with an `action` such as "load_npy: cannot read".
inline std::string file_context(std::string_view action, const std::filesystem::path& path) {
  std::string shown = path.string();
  std::ranges::replace(shown, '\0', '?');
  return fmt::format("{} \"{}\"", action, shown);
}

/// `in_context` for a whole file.
template <class Work>
auto on_file(std::string_view action, const std::filesystem::path& path, const Work& work) {
  const graph::DefaultFloatMode mode;
  const std::string context = file_context(action, path);
  // The system would take the path to end there, and so reach another file.
  if (path.native().find('\0') != std::string::npos)
    throw FileError(context + ": the path has a null character");
  try {
    return in_context(context, work);
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(context + ": the host has too little memory");
  }
}

}  // namespace sinter::io
