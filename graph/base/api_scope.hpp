#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include <sinter/detail/formatters.hpp>
#include <sinter/device.hpp>
#include <sinter/dtype.hpp>
#include <sinter/error.hpp>
#include <sinter/shape.hpp>

#include "graph/base/float_mode.hpp"

namespace sinter::graph {

/// Marks the extent of one call to a public function, which runs in the default floating-point
/// mode. Only the outermost on a thread counts, so a function composed of others gives its own name
/// to errors and is one unit when fusion is off.
class ApiScope {
 public:
  /// For the quickest calls, which do no floating-point arithmetic. Some processors take 7 ns to
  /// tell their mode.
  struct InAnyFloatMode {};

  explicit ApiScope(const char* name) : ApiScope(name, InAnyFloatMode()) { mode_.emplace(); }
  ApiScope(const char* name, InAnyFloatMode /*tag*/)
      : outermost_(current().name ? nullptr : &current()) {
    if (!outermost_) return;
    outermost_->name = name;
    if (outermost_->serial % serials_reserved == 0) outermost_->serial = reserve_serials();
    ++outermost_->serial;
  }
  ~ApiScope() {
    if (outermost_) outermost_->name = nullptr;
  }
  ApiScope(const ApiScope&) = delete;
  ApiScope& operator=(const ApiScope&) = delete;

  /// The name of the call in progress on this thread.
  static const char* name() { return current().name ? current().name : "sinter"; }
  /// A number that tells that call from every other.
  static std::uint64_t serial() { return current().serial; }

 private:
  struct Call {
    const char* name;
    std::uint64_t serial;
  };

  // A thread takes many serial numbers at once, so that a call costs no atomic write.
  static constexpr std::uint64_t serials_reserved = 1 << 20;
  static std::uint64_t reserve_serials();

  // A function looks it up only once, given both the attribute and `noexcept`.
  [[gnu::const]] static Call& current() noexcept;

  Call* outermost_;
  std::optional<DefaultFloatMode> mode_;
};

/// Throws `Exception` with a message that starts with the name of the call in progress.
template <class Exception, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Exception(
      fmt::format("{}: {}", ApiScope::name(), fmt::format(format, std::forward<Args>(args)...)));
}

}  // namespace sinter::graph
