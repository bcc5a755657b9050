#include "tests/random/script.hpp"

#include <algorithm>
#include <numeric>

// The standard fixes the engine's output, but not that of its distributions, so none is used.
namespace sinter::programs {

std::size_t Choices::next(Tape& tape, std::size_t& place, std::size_t bound,
                          std::size_t drawn) const {
  if (place == tape.size()) tape.push_back(std::min(drawn, bound - 1));
  return std::min(tape[place++], bound - 1);
}

std::size_t Choices::below(std::size_t bound) {
  return below(bound, [&](std::mt19937_64& source) { return source() % bound; });
}

bool Choices::chance(std::size_t percent) {
  return below(2, [&](std::mt19937_64& source) { return source() % 100 < percent ? 1U : 0U; }) != 0;
}

std::size_t Choices::weighted(std::span<const std::size_t> weights) {
  return below(weights.size(), [&](std::mt19937_64& source) {
    std::size_t left = source() % std::reduce(weights.begin(), weights.end()), place = 0;
    while (left >= weights[place]) left -= weights[place++];
    return place;
  });
}

std::size_t Choices::varied(std::size_t bound, std::size_t percent) {
  // What seldom varies changes the graph, and a length is padded only if the graph has stayed.
  if (theme_ == Theme::lengths && percent < 50) percent /= 8;
  const bool has_precedent = replay_ > 0 && next_varied_ < draws_.varied[replay_ - 1].size();
  std::size_t drawn = has_precedent ? draws_.varied[replay_ - 1][next_varied_] : 0;
  if (source_ && (!has_precedent || (*source_)() % 100 < percent)) drawn = (*source_)() % bound;
  return next(draws_.varied[replay_], next_varied_, bound, drawn);
}

std::size_t Choices::drifted(std::size_t length) {
  if (theme_ != Theme::lengths) return length;
  const std::size_t way = varied(4, 0);
  if (way < 2 || length == 0) return length;
  return length + (way == 2 ? replay_ : most_replays - 1 - replay_);
}

}  // namespace sinter::programs
