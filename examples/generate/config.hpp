// What a published model's config.json says about it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include <sinter/array.hpp>

namespace generate {

enum class Family : std::uint8_t { gpt2, llama };

/// Llama 3 slows rope's long waves by a factor. A pair that turns less than `low` times over the
/// original context is slowed fully, and one that turns more than `high` times not at all.
struct Llama3Scaling {
  double factor, low, high, original_context;
};

struct Config {
  Family family;
  std::int64_t vocabulary, context, layers, width, hidden, heads, key_heads, head;
  double eps;  ///< Of the norms.
  sinter::Array (*activation)(const sinter::Array&);
  bool is_tied;  ///< The embedding may serve as the output layer.
  bool has_attention_bias = true, has_mlp_bias = true;
  double rope_base = 0;
  std::optional<Llama3Scaling> rope_scaling = {};
  std::vector<std::int64_t> end_tokens = {};
};

/// Throws, and names the setting, if the model in the folder is not one that `Model` computes.
Config read_config(const std::filesystem::path& folder);

}  // namespace generate
