#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include <sinter/device.hpp>
#include <sinter/dtype.hpp>
#include <sinter/error.hpp>
#include <sinter/shape.hpp>

namespace sinter::graph {

/// Marks the extent of one call to a public function. Only the outermost on a thread counts, so a
/// function composed of others gives its own name to errors and is one unit when fusion is off.
class Operation {
 public:
  explicit Operation(const char* name);
  ~Operation();
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  /// The name of the call in progress on this thread.
  static const char* name();
  /// A number that tells that call from every other.
  static std::uint64_t serial();

 private:
  bool outermost_;
};

/// Throws `Exception` with a message that starts with the name of the call in progress.
template <class Exception, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Exception(
      fmt::format("{}: {}", Operation::name(), fmt::format(format, std::forward<Args>(args)...)));
}

template <class T>
struct ToStringFormatter : fmt::formatter<std::string_view> {
  auto format(const T& value, fmt::format_context& context) const {
    return fmt::format_to(context.out(), "{}", to_string(value));
  }
};

}  // namespace sinter::graph

template <>
struct fmt::formatter<sinter::Shape> : sinter::graph::ToStringFormatter<sinter::Shape> {};
template <>
struct fmt::formatter<sinter::DType> : sinter::graph::ToStringFormatter<sinter::DType> {};
template <>
struct fmt::formatter<sinter::Device> : sinter::graph::ToStringFormatter<sinter::Device> {};
