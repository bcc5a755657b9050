// Lines that are run over and over, in each of the ways that the library has for it.
#pragma once

#include "tests/random/program.hpp"

namespace sinter::programs {

struct Loop {
  enum class Form : std::uint8_t {
    iterate,
    with_progress,    ///< It runs in pieces.
    inside_compile,   ///< A compiled function calls `iterate`.
    around_compile,   ///< `iterate` calls a compiled function.
    iterate_while,    ///< It counts its own steps.
    compiled_calls,   ///< A C++ loop calls a compiled function.
    evaluated_steps,  ///< Nothing is recorded.
  };

  Form form;
  std::size_t steps;
  /// The variables that it carries, and those whose values they take after each step. The body
  /// captures the others.
  std::vector<std::size_t> state = {}, next = {};
  std::optional<std::size_t> step = {};  ///< The variable that holds the step's number.
  std::vector<Line> body = {};

  std::string text() const;
  void operator()(Variables& variables, const Options& options) const;
};

/// A form that records the body, and is one of those that can fuse steps in `percent` of cases.
Loop::Form draw_form(Choices& choices, std::size_t percent);

}  // namespace sinter::programs
