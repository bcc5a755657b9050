// A decoder in the style of GPT-2 or Llama.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include <sinter/sinter.hpp>

#include "config.hpp"

namespace generate {

namespace sn = sinter;
using sn::Array;
using sn::Arrays;

struct Linear {
  Array weights;                    ///< `(out, in)`, so that an output reads one dense row.
  std::optional<Array> scale = {};  ///< `(out, 1)`, if the weights are int8.
  std::optional<Array> bias = {};

  Array operator()(const Array& x, sn::MatmulOptions options = {}) const;
};

struct Norm {
  Array gain;
  std::optional<Array> bias;  ///< An RMS norm has none.
  double eps;

  Array operator()(const Array& x) const;
};

/// Matrices that share an input are joined, since one large product is quicker than several.
struct Block {
  Norm attention_norm;
  Linear qkv, out;
  Norm mlp_norm;
  Linear up, down;  ///< In a Llama, the first half of `up` is the gate.
};

struct Model {
  Config config;
  Array embedding;
  Array positions = {};    ///< GPT-2's embedding of them.
  Array frequencies = {};  ///< Of rope, if they are scaled.
  std::vector<Block> blocks = {};
  Norm norm = {};
  Linear head = {};

  /// Each block's keys and then its values, with room for so many tokens.
  Arrays empty_cache(std::int64_t capacity) const;

  /// Adds `tokens` to the cache at the consecutive positions `at`, and gives the logits of the
  /// token that follows. The cache must hold all the earlier positions.
  Array logits(const Array& tokens, const Array& at, Arrays& cache) const;
};

/// How weights are kept. With int8, which has a scale for each row, the rest is in bfloat16.
enum class Precision : std::uint8_t { float32, bfloat16, int8 };

/// Reads the weights in a folder onto the default device.
Model load_model(const std::filesystem::path& folder, const Config& config, Precision precision);

}  // namespace generate
