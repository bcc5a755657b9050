#pragma once

#include "passes/ir/program.hpp"

namespace sinter::passes {

/// The part of a program that computes some of its outputs by a stencil of several stages.
struct StagedPart {
  /// As that of a loop: the input with an output's number, if there is one, has its shape and
  /// dtype.
  Program body;
  /// The value of the program that each input stands for.
  Table<InputId, std::optional<ValueId>> sources;
  std::vector<ValueId> results;  ///< Likewise for the outputs.
};

/// That of the output with the most stages, and of the others on its grid. There is none unless
/// those have so many bytes.
std::optional<StagedPart> find_staged_part(const Program& program, std::int64_t least_bytes);

}  // namespace sinter::passes
