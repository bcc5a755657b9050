// Reads the words that subscripts.py writes.
#pragma once

#include <string>

#include <sinter/subscript.hpp>

#include "tests/reference/words.hpp"

namespace sinter::reference {

/// Reads the shape and numbers of a word such as `list(2,1)0,-1`.
Subscript::List parse_list(const std::string& word);

/// A subscript for each word, as one run. Arrays are made on the default device.
Subscript parse_subscripts(Words words);

}  // namespace sinter::reference
