// From the name of an op in a case file to the call that it stands for.
#pragma once

#include <map>
#include <span>
#include <string>

#include <sinter/array.hpp>

namespace sinter::reference {

using NamedArrays = std::map<std::string, Array>;

/// Calls the op that the first word names, on the arguments that the others spell.
Array call(std::span<const std::string> words, const NamedArrays& arrays);

}  // namespace sinter::reference
