#pragma once

#include <cstdint>
#include <optional>

#include <sinter/array.hpp>

namespace sinter::graph {

/// The state of a random generator, where a recorded body can advance it.
class Counter {
 public:
  /// A number, plus a 0-d int64 array if the host does not know all of it.
  struct Word {
    std::uint64_t number = 0;
    std::optional<Array> unknown = {};

    /// As a 0-d int64 array.
    Array on(Device device) const;
  };

  struct State {
    Word seed;
    Word stream;
  };

  explicit Counter(State first);

  /// Tells which recordings had begun when it was made.
  std::uint64_t birth() const { return birth_; }

  State state;

 private:
  std::uint64_t birth_;
};

}  // namespace sinter::graph
