#pragma once

#include <set>
#include <span>
#include <string>

#include <sinter/options.hpp>

#include "passes/ir/hardware.hpp"
#include "passes/ir/program.hpp"

namespace sinter::passes {

/// A rewrite of calls as they were written, such as products and a softmax into attention. It adds
/// remarks on what it did, and on what stopped it.
using Idiom = Program (*)(Program, const Options&, const Hardware&, std::set<std::string>& remarks);

/// Those that the calls' folders bring, in order. calls/idioms.cpp lists them.
std::span<const Idiom> idioms();

/// Runs them all, unless fusion is off.
inline Program recognise_idioms(Program program, const Options& options, const Hardware& hardware,
                                std::set<std::string>& remarks) {
  if (!options.fuse || !has(program, graph::is_call)) return program;
  for (const Idiom idiom : idioms())
    program = idiom(std::move(program), options, hardware, remarks);
  return program;
}

}  // namespace sinter::passes
