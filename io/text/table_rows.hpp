// Cutting delimited text into rows and fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace sinter::io::table {

struct Field {
  std::string_view text;  ///< Without its quotes, and the spaces around it.
  bool is_quoted = false;
};

struct Row {
  std::size_t line = 0;  ///< Where it starts, from 1.
  std::vector<Field> fields;

  /// How many fields there are, up to the last that is not empty.
  std::size_t filled() const;
  /// Whether it has only delimiters, as a spreadsheet saves an empty row.
  bool is_spacer() const { return fields.size() > 1 && filled() == 0; }
  /// Whether it fills the same columns as `other`, or more that `other` leaves empty.
  bool is_as_wide_as(const Row& other) const {
    return filled() >= other.filled() && filled() <= other.fields.size();
  }
  /// The fields from `first` up to `end`, with the delimiters between them.
  std::string_view text(std::size_t first, std::size_t end) const {
    return {fields[first].text.begin(), fields[end - 1].text.end()};
  }

  /// Throws a `FileError` about the row, or about one field of it.
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail(std::size_t column, std::string_view cause) const;
};

/// The places from 0 that `columns` names among `width`, or nothing if one is out of range.
std::vector<std::size_t> pick_columns(std::span<const std::int64_t> columns, std::size_t width);
/// The same, but one out of range is an error about `row`.
std::vector<std::size_t> require_columns(std::span<const std::int64_t> columns, std::size_t width,
                                         const Row& row);

/// A position in a text. A copy reads the same rows again.
class Rows {
 public:
  Rows(std::string_view text, std::string_view comments) : rest_(text), comments_(comments) {}

  /// The same position, with another delimiter. A space stands for any run of spaces and tabs.
  Rows split_at(char delimiter) const;
  /// The same position, where comments are text like any other.
  Rows without_comments() const;

  char delimiter() const { return delimiter_; }
  /// Whether `c` is anywhere in the rest of the text.
  bool holds(char c) const { return rest_.find(c) != rest_.npos; }

  void skip_lines(std::int64_t count);

  /// Reads the next row, passing over blank lines and comments. False at the end of the text.
  bool next(Row& row);

 private:
  void read_fields(std::vector<Field>& fields);
  Field take_field();
  std::size_t quoted_length() const;
  bool ends_field(std::size_t at) const;
  bool starts_comment(std::size_t at) const;
  std::string_view padding() const { return delimiter_ == '\t' ? " " : " \t"; }
  void skip_padding();

  std::string_view rest_;
  std::string_view comments_;
  char delimiter_ = ' ';
  std::size_t line_ = 1;
};

}  // namespace sinter::io::table
