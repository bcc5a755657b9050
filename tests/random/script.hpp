// A program is kept as the choices that made it. Any numbers make a valid program, and smaller
// ones make a simpler one, which is all that shrinking needs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <random>
#include <span>
#include <string_view>
#include <vector>

namespace sinter::programs {

inline constexpr std::size_t most_replays = 5;

/// What programs are mostly about.
enum class Theme : std::uint8_t {
  anything,
  grids,      ///< Rolls, stencils, walls and slabs, on arrays of a few thousand elements.
  lengths,    ///< Extents that grow or shrink by one in each replay, until plans are padded.
  loops,      ///< Runs of statements as the bodies of loops and compiled functions.
  steps,      ///< One loop, whose body is of the kind whose steps can be fused.
  gradients,  ///< Mostly float64, with the derivatives checked in place of the values.
};

inline constexpr std::array<std::string_view, 6> theme_names = {"anything", "grids", "lengths",
                                                                "loops",    "steps", "gradients"};

using Tape = std::vector<std::size_t>;

/// The choices behind one statement.
struct Draws {
  std::size_t label = 0;  ///< Later statements name its results by this.
  Tape fixed = {};
  std::array<Tape, most_replays> varied = {};
};

/// The choices behind a program and its replays.
struct Script {
  std::vector<Draws> statements;
  std::size_t replays = 1;
  bool decompose_batch_norm = false;
};

/// Reads a statement's choices for one replay. Past the end of a tape it draws and records new
/// ones or, without a source of randomness, gives 0.
class Choices {
 public:
  Choices(Draws& draws, std::size_t replay, std::mt19937_64* source, Theme theme)
      : draws_(draws), replay_(replay), source_(source), theme_(theme) {}

  Theme theme() const { return theme_; }

  /// A number below `bound` that is the same in every replay. A new one comes from `draw(source)`.
  template <class Draw>
  std::size_t below(std::size_t bound, Draw draw) {
    return next(draws_.fixed, next_fixed_, bound, source_ ? draw(*source_) : 0);
  }
  /// The same, drawn evenly.
  std::size_t below(std::size_t bound);
  /// From `low` to `high`, inclusive.
  std::size_t between(std::size_t low, std::size_t high) { return low + below(high - low + 1); }
  /// True so many times in a hundred.
  bool chance(std::size_t percent);
  /// A place in `weights`, with a likelihood in proportion to what is there.
  std::size_t weighted(std::span<const std::size_t> weights);

  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  /// A number below `bound` that is drawn again in `percent` of replays.
  std::size_t varied(std::size_t bound, std::size_t percent = 50);
  /// The same for a choice that changes the plan but no shape. It seldom varies, and yet a plan
  /// cache that overlooks it is caught.
  std::size_t detail(std::size_t bound) { return varied(bound, 6); }
  /// `length` or, where lengths are the theme, perhaps one that moves on from it in each replay.
  std::size_t drifted(std::size_t length);

 private:
  std::size_t next(Tape& tape, std::size_t& place, std::size_t bound, std::size_t drawn) const;

  Draws& draws_;
  std::size_t replay_;
  std::mt19937_64* source_;
  Theme theme_;
  std::size_t next_fixed_ = 0, next_varied_ = 0;
};

}  // namespace sinter::programs
