// Formatters of Array, Shape, DType and Device for fmt 9 and later. A program that includes this
// header finds and links fmt itself.
#pragma once

#include <fmt/core.h>

#include <sinter/detail/formatters.hpp>
#include <sinter/io.hpp>

/// Writes `to_string(a)`. A spec, as in `{:.2f}`, applies to each element.
template <>
struct fmt::formatter<sinter::Array> : sinter::detail::SpecFormatter {
  auto format(const sinter::Array& a, fmt::format_context& context) const {
    sinter::PrintOptions options;
    if (has_spec()) options.format = field();
    return write(sinter::to_string(a, options), context);
  }
};
