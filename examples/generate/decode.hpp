// Continues a prompt, a token at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model.hpp"

namespace generate {

using Tokens = std::vector<std::int64_t>;

struct Request {
  Tokens prompt;
  std::int64_t max_tokens = 50;
  double temperature = 0;  ///< 0 takes the likeliest token.
  std::int64_t top_k = 0;  ///< Sample among so many of the likeliest. 0 is all.
  std::uint64_t seed = 0;
  bool ignores_end = false;  ///< Go on after an end token.
};

/// Throws, and names the cause, if the model cannot serve the request.
void check(const Request& request, const Config& config);

/// Why a generation stopped.
enum class Ending : std::uint8_t { max_tokens, end_token, context };

struct Outcome {
  Ending ending;
  double tokens_per_second;  ///< After the first two, which compile. 0 if there were no more.
};

/// Gives each new token to `emit`, an end token too.
Outcome decode(const Model& model, const Request& request,
               const std::function<void(std::int64_t)>& emit);

}  // namespace generate
