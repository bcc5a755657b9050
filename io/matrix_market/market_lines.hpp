// The lines of a Matrix Market file, and the numbers on them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace sinter::io::market {

/// Goes through a text a line at a time. Each `FileError` that it throws gives the line.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  /// Moves to the next line that is not blank, and returns whether there is one.
  bool next();
  /// Likewise, but passes over comments.
  bool next_of_data();

  /// What lies between the line's spaces and tabs. Only the first few of a long line are there.
  std::span<const std::string_view> fields() const { return fields_; }
  /// Throws unless there are `count` fields, which are `what`.
  void require_fields(std::size_t count, std::string_view what) const;

  /// A field as a `double`, `std::int64_t` or `std::uint64_t`.
  template <class T>
  T number(std::size_t field) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string_view rest_, line_;
  std::int64_t number_ = 0;
  std::vector<std::string_view> fields_;
};

}  // namespace sinter::io::market
