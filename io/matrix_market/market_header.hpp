// What a Matrix Market file says before its entries.
#pragma once

#include "io/matrix_market/market_lines.hpp"

namespace sinter::io::market {

enum class Format : std::uint8_t { coordinate, array };
enum class Field : std::uint8_t { real, integer, unsigned_integer, complex, pattern };
enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

struct Header {
  Format format;
  Field field;
  Symmetry symmetry;
  std::int64_t rows = 0, columns = 0;
  std::int64_t count = 0;  ///< The lines of entries that it claims.
};

/// Reads the banner and the line of sizes.
Header read_header(Lines& lines);

}  // namespace sinter::io::market
