// The formatters that the library itself uses. <sinter/fmt.hpp> includes the same definitions, so a
// program never holds two. They need only fmt's core, which is quick to compile.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include <sinter/device.hpp>
#include <sinter/dtype.hpp>
#include <sinter/shape.hpp>

namespace sinter::detail {

/// Keeps the format spec, to apply it to something else.
class SpecFormatter {
 public:
  constexpr auto parse(fmt::format_parse_context& context) {
    auto end = context.begin();
    while (end != context.end() && *end != '{' && *end != '}') ++end;
    spec_ = {context.begin(), static_cast<std::size_t>(end - context.begin())};
    return end;
  }

 protected:
  bool has_spec() const { return !spec_.empty(); }
  std::string field() const { return std::string("{:").append(spec_).append("}"); }

  // `fmt::format_to` would compile the whole of fmt again in each file that includes its format.h.
  static auto write(std::string_view text, fmt::format_context& context) {
    auto out = context.out();
    for (const char letter : text) *out++ = letter;
    return out;
  }

 private:
  std::string_view spec_;
};

template <class T>
struct ToStringFormatter : SpecFormatter {
  auto format(const T& value, fmt::format_context& context) const {
    return write(fmt::format(fmt::runtime(field()), to_string(value)), context);
  }
};

}  // namespace sinter::detail

template <>
struct fmt::formatter<sinter::Shape> : sinter::detail::ToStringFormatter<sinter::Shape> {};
template <>
struct fmt::formatter<sinter::DType> : sinter::detail::ToStringFormatter<sinter::DType> {};
template <>
struct fmt::formatter<sinter::Device> : sinter::detail::ToStringFormatter<sinter::Device> {};
