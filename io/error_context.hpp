// Code that reads or writes gives only the cause of a failure. These add where it happened.
#pragma once

#include <filesystem>
#include <new>
#include <string_view>

#include <fmt/format.h>

#include <sinter/error.hpp>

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

/// The same for a whole file, with an `action` such as "load_npy: cannot read".
template <class Work>
auto on_file(std::string_view action, const std::filesystem::path& path, const Work& work) {
  const std::string context = fmt::format("{} \"{}\"", action, path.string());
  try {
    return in_context(context, work);
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(context + ": the host has too little memory");
  }
}

}  // namespace sinter::io
