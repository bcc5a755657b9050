// Writing an array as delimited text.
#include <algorithm>

#include <sinter/eval.hpp>
#include <sinter/io.hpp>
#include <sinter/manipulation.hpp>

#include "graph/base/api_scope.hpp"
#include "io/bytes/error_context.hpp"
#include "io/bytes/text.hpp"
#include "io/bytes/write_file.hpp"
#include "io/print/format.hpp"

namespace sinter {
namespace {

using graph::fail;

void check_arguments(const Array& a, const SaveTextOptions& options) {
  if (a.ndim() != 1 && a.ndim() != 2) {
    fail<ShapeError>("a table has 1 or 2 axes, but the shape is {}; reshape it, or use save_npy",
                     to_string(a.shape()));
  }
  if (!io::can_delimit(options.delimiter)) fail<ValueError>("{}", io::delimiter_rule);
  if (options.decimal != '.' && options.decimal != ',')
    fail<ValueError>(".decimal must be '.' or ','");
  if (options.decimal == options.delimiter) fail<ValueError>(".decimal and .delimiter must differ");
  if (options.newline != "\n" && options.newline != "\r\n" && options.newline != "\r")
    fail<ValueError>(R"(.newline must be "\n", "\r\n" or "\r")");
  for (const std::string& text :
       {options.format, options.header, options.footer, options.comments}) {
    if (text.find('\0') != text.npos)
      fail<ValueError>("'{}' has a null character, which a text file cannot hold",
                       io::printable(text));
  }
}

// Readers end a line at LF, CRLF or CR, and what follows each must be a comment too.
void write_comment(io::OutputFile& file, std::string_view text, const SaveTextOptions& options) {
  if (text.empty()) return;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    file.write(options.comments + std::string(text.substr(start, end - start)) + options.newline);
    start = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  }
}

// Text takes several times the memory of its numbers, so it is made a batch at a time.
void write_rows(io::OutputFile& file, const Array& elements, std::int64_t width,
                const SaveTextOptions& options) {
  constexpr std::int64_t batch = 1 << 16;
  for (std::int64_t done = 0; done < elements.size();) {
    std::string lines;
    const Array part = elements(Slice{done, done + batch});
    for (const std::string& text : io::format_with_mark(part, options.format, options.decimal)) {
      lines += text;
      lines += ++done % width == 0 ? options.newline : std::string{options.delimiter};
    }
    file.write(lines);
  }
}

}  // namespace

void save_text(const std::filesystem::path& path, const Array& a, const SaveTextOptions& options) {
  const graph::ApiScope scope("save_text");
  check_arguments(a, options);
  eval(a);
  const Array elements = reshape(a.dtype() == bool_ ? a.astype(uint8) : a, {a.size()});
  eval(elements);
  format_elements(elements(Slice{0, 0}), options.format);  // A bad one fails before any output.
  io::on_file("save_text: cannot write", path, [&] {
    io::write_file(path, [&](io::OutputFile& file) {
      write_comment(file, options.header, options);
      write_rows(file, elements, a.ndim() == 2 ? a.shape()[1] : 1, options);
      write_comment(file, options.footer, options);
    });
  });
}

}  // namespace sinter
