// Writing zip archives, laid out as NumPy's are.
#pragma once

#include <string>
#include <string_view>

#include "io/bytes/file.hpp"
#include "io/zip/deflate.hpp"
#include "io/zip/zip_format.hpp"

namespace sinter::io::zip {

/// Throws a `FileError` unless other readers would see this very name.
void check_member_name(std::string_view name);

/// It never seeks, so the file may be a pipe, and it records no time, so the bytes repeat.
class Writer {
 public:
  Writer(OutputFile& file, Method method) : file_(file), method_(method) {}

  /// Writes a member whose name has passed `check_member_name`.
  void add(const std::string& name, Pieces contents);

  /// Writes the directory, without which the file is no archive.
  void finish() &&;

 private:
  void add_packed(Entry entry, Pieces packed);

  OutputFile& file_;
  Method method_;
  std::string directory_;
  std::size_t entry_count_ = 0;
};

}  // namespace sinter::io::zip
