#include "io/text/table_marks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "io/bytes/text.hpp"

namespace sinter::io::table {
namespace {

// Between spaces, a unit in brackets belongs to the name before it.
std::size_t count_names(const Row& header, char delimiter) {
  if (delimiter != ' ') return header.filled();
  return static_cast<std::size_t>(std::ranges::count_if(
      header.fields, [](const Field& field) { return field.text.find_first_of("([") != 0; }));
}

// Whether the row has at most `count` fields, once those that together spell a number are joined.
bool can_join(const Row& row, std::size_t count) {
  constexpr std::size_t most_groups = 8;
  for (std::size_t first = 0, end = 0; first < row.filled(); first = end) {
    if (count-- == 0) return false;
    end = first + 1;
    while (end < std::min(row.filled(), first + most_groups) &&
           is_any_number(row.text(first, end + 1)))
      ++end;
  }
  return true;
}

}  // namespace

// The signs are that every row can be joined into as few fields as the header has names, or, with
// no header, that every row is like 1,234 or one is like 1,05.
void check_numbers_are_whole(const Layout& layout, const Row& header, const Row& first) {
  const char delimiter = layout.rows.delimiter();
  const std::size_t names = count_names(header, delimiter);
  const std::size_t numbers = std::max<std::size_t>(names, 1);
  if ((delimiter != ',' && delimiter != ' ') || first.filled() <= numbers) return;

  bool all_grouped = delimiter == ',', has_leading_zero = false;
  const bool all_join = layout.all_rows([&](const Row& row) {
    if (row.filled() < 2) return true;
    const std::string_view tail = row.fields[1].text;
    has_leading_zero = has_leading_zero || (tail.size() > 1 && tail[0] == '0' && tail[1] != '.');
    all_grouped = all_grouped && is_number(row.text(0, row.fields.size()), {'.', ','});
    return can_join(row, numbers);
  });
  if (!all_join || (names == 0 && !all_grouped && !has_leading_zero)) return;
  if (names > 1) {
    header.fail(
        fmt::format("it has {} names, but line {} has {} fields, so numbers may be cut at '{}'; "
                    "if not, set .skip_rows = {}",
                    names, first.line, first.filled(), delimiter, header.line));
  }
  first.fail(0, fmt::format("'{}' could be one number or several; set .delimiter to '{}', or else "
                            ".decimal and .thousands",
                            printable(first.text(0, first.filled())), delimiter));
}

// Numbers are like 1,234.5 or like 1.234,5, and the first that can be only one of them decides. A
// point is too usual a decimal mark to be taken for thousands before a number shows that it is.
Marks find_marks(const Layout& layout, bool is_one_column, const LoadTextOptions& options) {
  if (options.thousands == '.') return {',', '.'};
  const Marks point{'.', options.thousands.value_or(',')},
      comma{',', options.thousands.value_or('.')};
  if (options.decimal == '.' || options.thousands == ',') return point;
  const char delimiter = layout.rows.delimiter();
  // Most files need no search, since no field can hold a comma.
  const bool may_hold_comma = delimiter == ';' || layout.rows.holds(delimiter == ',' ? '"' : ',');
  std::optional<Marks> marks;
  if (options.decimal) marks = {',', options.thousands};
  if (!marks && !may_hold_comma) return {'.', options.thousands};

  std::optional<std::pair<Row, std::size_t>> doubt;
  layout.all_rows([&](const Row& row) {
    for (const std::size_t column : layout.columns) {
      const auto [text, is_quoted] = row.fields[column];
      const bool has_point = text.find('.') != text.npos, has_comma = text.find(',') != text.npos;
      // In a lone column, a bare comma may as well be the delimiter of a ragged row.
      const bool may_delimit = is_one_column && !is_quoted && !options.delimiter;
      if (!has_point && (marks || !has_comma || may_delimit)) continue;
      const bool suits_point = is_number(text, point), suits_comma = is_number(text, comma);
      if (suits_point && suits_comma) {
        if (!doubt && (has_comma || delimiter == ';')) doubt = {row, column};
      } else if (suits_comma) {
        marks = has_point ? comma : Marks{',', options.thousands};
      } else if (suits_point && !marks) {
        marks = point;
      }
      if (marks && marks->thousands) return false;
    }
    return true;
  });
  if (marks || !doubt) return marks.value_or(Marks{'.', options.thousands});
  const auto& [row, column] = *doubt;
  const std::string_view text = row.fields[column].text;
  row.fail(column, fmt::format("'{}' could have a fraction or be in thousands; set .decimal or "
                               ".thousands to '{}'",
                               printable(text), text[text.find_first_of(".,")]));
}

}  // namespace sinter::io::table
