// What `./dev models` times.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include <sinter/sinter.hpp>

namespace bench::models {

enum class Spelling : std::uint8_t {
  plain,     ///< Ordinary operations, with attention by hand.
  compiled,  ///< Under `compile`, with `nn::attention` and `nn::rope`.
};

struct Settings {
  Spelling spelling = Spelling::plain;
  sinter::DType dtype = sinter::bfloat16;
  bool small = false;
};

struct Row {
  /// Evaluates a token or a call, without waiting, and returns its result.
  std::function<sinter::Array()> step;
  /// Only in a generation: feeds the prompt, after which there is room for `generated` steps.
  std::function<void()> prompt = {};
};

constexpr int generated = 128;

/// Throws if there is no such row, or it has no such spelling.
Row row_named(std::string_view name, const Settings& settings);

}  // namespace bench::models
