#include "io/matrix_market/market_header.hpp"

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include <sinter/error.hpp>

#include "graph/base/shapes.hpp"
#include "io/bytes/text.hpp"

namespace sinter::io::market {
namespace {

std::string in_lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

// The place among `words` of one of the banner's fields.
std::ptrdiff_t choice(const Lines& lines, std::size_t field,
                      std::initializer_list<std::string_view> words) {
  const auto* const found = std::ranges::find(words, in_lower_case(lines.fields()[field]));
  if (found == words.end()) {
    lines.fail(fmt::format("the banner has '{}' in place of {}", printable(lines.fields()[field]),
                           fmt::join(words, " or ")));
  }
  return found - words.begin();
}

Header read_banner(Lines& lines) {
  if (!lines.next()) throw FileError("it is empty");
  const std::string first = in_lower_case(lines.fields()[0]);
  // One sign is what printf leaves of the two.
  if (first != "%%matrixmarket" && first != "%matrixmarket") {
    lines.fail(fmt::format("a Matrix Market file starts with '%%MatrixMarket', not '{}'",
                           printable(lines.fields()[0])));
  }
  lines.require_fields(5, "five words, as in '%%MatrixMarket matrix coordinate real general'");
  choice(lines, 1, {"matrix"});
  constexpr Field fields[] = {Field::real,    Field::real,
                              Field::integer, Field::unsigned_integer,
                              Field::complex, Field::pattern};
  const Header header{
      static_cast<Format>(choice(lines, 2, {"coordinate", "array"})),
      fields[choice(lines, 3,
                    {"real", "double", "integer", "unsigned-integer", "complex", "pattern"})],
      static_cast<Symmetry>(
          choice(lines, 4, {"general", "symmetric", "skew-symmetric", "hermitian"}))};
  if (header.format == Format::array && header.field == Field::pattern)
    lines.fail("a pattern needs coordinates, and so cannot be an array");
  return header;
}

std::int64_t size_in(const Lines& lines, std::size_t field) {
  const auto size = lines.number<std::int64_t>(field);
  if (size < 0 || size > graph::max_elements)
    lines.fail(fmt::format("a size is {}, but must be from 0 to 2^56", size));
  return size;
}

// An array with a symmetry has only its lower triangle, and no diagonal if that must be zero.
std::int64_t count_in_array(const Lines& lines, const Header& header) {
  const auto [rows, columns] = std::pair(header.rows, header.columns);
  if (rows > 0 && columns > graph::max_elements / rows)
    lines.fail(fmt::format("an array of {} by {} has over 2^56 elements", rows, columns));
  if (header.symmetry == Symmetry::general) return rows * columns;
  return rows * (header.symmetry == Symmetry::skew_symmetric ? rows - 1 : rows + 1) / 2;
}

}  // namespace

Header read_header(Lines& lines) {
  Header header = read_banner(lines);
  if (!lines.next_of_data()) throw FileError("it is truncated: no line gives the matrix's size");
  const bool is_array = header.format == Format::array;
  lines.require_fields(is_array ? 2 : 3, is_array ? "the numbers of rows and columns"
                                                  : "the numbers of rows, columns and entries");
  header.rows = size_in(lines, 0);
  header.columns = size_in(lines, 1);
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    lines.fail(fmt::format("a matrix of {} by {} is not square, and so has no symmetry",
                           header.rows, header.columns));
  }
  header.count = is_array ? count_in_array(lines, header) : size_in(lines, 2);
  return header;
}

}  // namespace sinter::io::market
