// A random program: calls of the public API, and what each read must find.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <sinter/array.hpp>
#include <sinter/eval.hpp>

#include "tests/random/naive/tensor.hpp"
#include "tests/random/script.hpp"

namespace sinter::programs {

/// The variables `v0`, `v1` and so on of a running program.
using Variables = std::vector<Array>;

/// One line of C++.
struct Line {
  std::string text;
  std::function<void(Variables&, const Options&)> run;
  /// If set, `variable` is then read and must be like this.
  std::shared_ptr<const naive::Tensor> expected = {};
  std::size_t variable = 0;
  bool is_counted_loop = false;  ///< The tally says whether its steps are fused.
};

/// One run of a program, with its own numbers, offsets and elements.
struct Replay {
  std::vector<Line> lines;
  std::size_t variables = 0;
  /// The kind of each statement. Some take several lines.
  std::vector<std::string_view> kinds;
  /// By label, an input with the dtype and shape of a statement's result.
  std::map<std::size_t, Draws> stand_ins;
};

/// What decides the programs, besides their seeds.
struct Primitive {
  std::size_t length = 8;  ///< The typical number of statements.
  bool for_gpu = false;    ///< Allow for cuDNN's algorithms in the expected values.
  Theme theme = Theme::anything;
};

/// A script, and the replays that it makes.
struct Program {
  Script script;
  std::vector<Replay> replays;
  bool also_runs_unfused = true;
  bool is_differentiated = false;

  /// The number of statements in the first replay.
  std::size_t length() const { return replays.front().kinds.size(); }
};

/// How many kinds of statement there are, besides loops.
std::size_t kinds_of_statement();

/// The program with this seed.
Program draw_program(std::uint64_t seed, const Primitive& primitive);

/// The program that a script makes.
Program compose(Script script, const Primitive& primitive);

/// The lines of all the replays. Those that a replay leaves as they were are not repeated.
std::string listing(const Program& program);

}  // namespace sinter::programs
