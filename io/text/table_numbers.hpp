// What the text of one field means. Nothing here depends on the locale.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include <sinter/dtype.hpp>

namespace sinter::io::table {

/// The punctuation of numbers.
struct Marks {
  char decimal = '.';
  std::optional<char> thousands = {};
};

/// Whether `text` is a real or complex number with these marks.
bool is_number(std::string_view text, Marks marks);

/// The same with any marks that `load_text` takes.
bool is_any_number(std::string_view text);

/// Whether `text` is empty, or says that a value is missing, as "NA" does.
bool is_missing(std::string_view text);

/// Whether `text` is "true" or "false", in any case.
bool is_truth(std::string_view text);

/// Whether `text` starts with what a spreadsheet saves for a formula that failed, such as "#REF!".
bool starts_with_formula_error(std::string_view text);

/// Whether `text` is none of the above, and so could be a name.
bool is_word(std::string_view text);

/// The dtype in which `append_element` holds one of `dtype`: the same, except for half types.
DType parsed_dtype(DType dtype);

/// Adds the bytes of the element that `text` spells. False if it spells no value of `dtype`.
bool append_element(std::vector<std::byte>& data, std::string_view text, DType dtype, Marks marks);

}  // namespace sinter::io::table
