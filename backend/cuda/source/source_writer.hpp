#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include <sinter/dtype.hpp>

namespace sinter::cuda {

/// The prelude's name for a dtype.
constexpr std::string_view type_name(DType dtype) {
  constexpr std::string_view names[] = {"bool", "i8",  "i16",  "i32", "i64", "u8",  "u16", "u32",
                                        "u64",  "f16", "bf16", "f32", "f64", "c64", "c128"};
  return names[static_cast<std::size_t>(dtype)];
}

/// Indented lines of C++.
class SourceWriter {
 public:
  /// Closes a brace when it goes out of scope.
  class Block {
   public:
    explicit Block(SourceWriter* writer = nullptr) : writer_(writer) {}
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() {
      if (writer_ != nullptr) writer_->close();
    }

   private:
    SourceWriter* writer_;
  };

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_.append(2 * depth_, ' ').append(fmt::format(format, std::forward<Args>(args)...));
    text_ += '\n';
  }

  /// Writes `head` and an opening brace.
  [[nodiscard]] Block block(std::string_view head) {
    text_.append(2 * depth_, ' ').append(head).append(head.empty() ? "{\n" : " {\n");
    ++depth_;
    return Block(this);
  }

  /// An `if`; nothing at all if there is no condition.
  [[nodiscard]] Block if_block(std::string_view condition) {
    if (condition.empty()) return Block();
    return block(fmt::format("if ({})", condition));
  }

  /// An unrolled loop of `variable` up to `count`; nothing at all if `count` is 0.
  [[nodiscard]] Block unrolled(char variable, int count) {
    if (count == 0) return Block();
    return block(fmt::format("SINTER_UNROLL for (int {0} = 0; {0} < {1}; ++{0})", variable, count));
  }

  const std::string& text() const { return text_; }

 private:
  void close() {
    --depth_;
    text_.append(2 * depth_, ' ').append("}\n");
  }

  std::string text_;
  std::size_t depth_ = 1;
};

}  // namespace sinter::cuda
