#pragma once

#include <functional>
#include <string>

#include "tests/random/check.hpp"

namespace sinter::programs {

/// Whether a program shows the fault in hand.
using Fails = std::function<bool(const Program&)>;

/// The simplest program that still `fails` after at most so many `attempts`.
Program shrink(Script script, const Primitive& primitive, const Fails& fails, std::size_t attempts);

/// The command that runs the program with this seed again on the default device.
std::string command_to_rerun(std::uint64_t seed, const Primitive& primitive);

/// Shrinks the program with this seed, and gives its lines, its failure and how to run it again.
std::string report(std::uint64_t seed, const Primitive& primitive, Failure failure);

}  // namespace sinter::programs
