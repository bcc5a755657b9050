// Reading a table of numbers from delimited text.
#include <algorithm>

#include <fmt/format.h>

#include <sinter/creation.hpp>
#include <sinter/io.hpp>

#include "io/bytes/error_context.hpp"
#include "io/bytes/file.hpp"
#include "io/bytes/text.hpp"
#include "io/text/encoding.hpp"
#include "io/text/table_layout.hpp"

namespace sinter {
namespace {

namespace table = io::table;

void require(bool holds, std::string_view rule) {
  if (!holds) throw ValueError(fmt::format("load_text: {}", rule));
}

bool is_one_of(char c, std::string_view set) { return set.find(c) != set.npos; }

void check_options(const LoadTextOptions& options) {
  require(io::can_delimit(options.delimiter.value_or(' ')), io::delimiter_rule);
  require(is_one_of(options.decimal.value_or('.'), ".,"), ".decimal must be '.' or ','");
  require(is_one_of(options.thousands.value_or(','), ".,' _"),
          ".thousands must be a point, a comma, an apostrophe, a space or an underscore");
  require(!options.decimal || options.decimal != options.thousands,
          ".decimal and .thousands must differ");
  require(options.comments.find_first_of(" \t\r\n") != 0 &&
              !(options.delimiter && options.comments.starts_with(*options.delimiter)),
          ".comments must not start with white space or the delimiter");
  require(options.skip_rows.value_or(0) >= 0, ".skip_rows must not be negative");
  require(options.max_rows.value_or(0) >= 0, ".max_rows must not be negative");
  require(options.ndmin >= 0 && options.ndmin <= 2, ".ndmin must be 0, 1 or 2");
}

// The bytes of the element that stands for a missing one, if there is such an element.
std::vector<std::byte> filler_bytes(const LoadTextOptions& options) {
  std::vector<std::byte> bytes;
  if (!options.missing) return bytes;
  const std::string text = fmt::format("{:.20g}", *options.missing);
  require(
      table::append_element(bytes, text, options.dtype, {}),
      fmt::format(".missing is {}, which is not {}", *options.missing, to_string(options.dtype)));
  return bytes;
}

std::string objection(std::string_view text, DType dtype, table::Marks marks) {
  if (text.empty()) {
    return "the field is empty; give it a value with .missing, or leave it out with .columns";
  }
  const std::string shown = io::printable(text);
  if (table::is_missing(text))
    return fmt::format("'{}' is a missing value; give it one with .missing", shown);
  if (table::is_number(text, marks) || table::is_truth(text))
    return fmt::format("'{}' does not fit {}; set another .dtype", shown, to_string(dtype));
  if (table::is_any_number(text)) {
    return fmt::format(
        "'{}' is not a number with the decimal mark '{}'; set .decimal, .thousands or .delimiter",
        shown, marks.decimal);
  }
  return fmt::format(
      "'{}' is not a number; mend it, or leave it out with .columns, .skip_rows, .max_rows or "
      ".comments",
      shown);
}

// NumPy's rule: a lone row or column is a vector, and a lone number is 0-d.
Shape squeezed_shape(std::size_t rows, std::size_t columns, int ndmin) {
  if (ndmin == 2 || (rows != 1 && columns != 1)) return {rows, columns};
  return rows * columns == 1 && ndmin == 0 ? Shape{} : Shape{rows * columns};
}

Array read_table(std::string_view text, const LoadTextOptions& options,
                 const std::vector<std::byte>& filler) {
  const table::Layout layout = table::find_layout(text, options);
  const std::size_t width =
      std::max({layout.columns.size(), options.columns.size(), std::size_t{1}});
  const DType parsed = table::parsed_dtype(options.dtype);
  std::vector<std::byte> data;
  data.reserve(layout.row_count * width * static_cast<std::size_t>(itemsize(parsed)));
  layout.all_rows([&](const table::Row& row) {
    for (const std::size_t column : layout.columns) {
      const std::string_view field = row.fields[column].text;
      if (table::append_element(data, field, options.dtype, layout.marks)) continue;
      if (filler.empty() || !table::is_missing(field))
        row.fail(column, objection(field, options.dtype, layout.marks));
      data.insert(data.end(), filler.begin(), filler.end());
    }
    return true;
  });
  return from_bytes(data, squeezed_shape(layout.row_count, width, options.ndmin), parsed,
                    options.dtype);
}

}  // namespace

Array load_text(const std::filesystem::path& path, const LoadTextOptions& options) {
  check_options(options);
  const std::vector<std::byte> filler = filler_bytes(options);
  return io::on_file("load_text: cannot read", path, [&] {
    const std::string text = io::decode_text(io::InputFile(path).read_to_end(), "export it as CSV");
    return read_table(text, options, filler);
  });
}

}  // namespace sinter
