// Arrays as text: which elements are shown, and the brackets and line breaks around them.
#include <algorithm>
#include <ostream>
#include <utility>

#include <sinter/creation.hpp>
#include <sinter/eval.hpp>
#include <sinter/indexing.hpp>
#include <sinter/io.hpp>

#include "io/number_text.hpp"

namespace sinter {
namespace {

constexpr std::int64_t most_shown_in_full = 1000;
constexpr std::int64_t edge_items = 3;
constexpr std::size_t line_width = 75;

// How many entries along `axis` give way to "...".
std::int64_t hidden_along(const Array& a, std::size_t axis) {
  if (a.size() <= most_shown_in_full) return 0;
  return std::max<std::int64_t>(a.shape()[axis] - 2 * edge_items, 0);
}

// `a` without its hidden entries. Only these leave the device.
Array shown_part(const Array& a) {
  if (a.size() <= most_shown_in_full) return a;
  std::vector<Subscript> lists;
  for (std::size_t axis = 0; axis < a.shape().size(); ++axis) {
    const std::int64_t hidden = hidden_along(a, axis);
    std::vector<std::int64_t> shown(static_cast<std::size_t>(a.shape()[axis] - hidden));
    for (std::int64_t i = 0; std::int64_t& index : shown)
      index = i < edge_items ? i++ : hidden + i++;
    lists.emplace_back(shown);
  }
  eval(a);
  return a(ix_(lists));
}

class Printer {
 public:
  explicit Printer(const Array& a) : array_(a), elements_(io::aligned_texts(shown_part(a))) {}

  std::string print() && {
    write_axis(0);
    return std::move(text_);
  }

 private:
  std::size_t ndim() const { return array_.shape().size(); }
  std::size_t column() const { return text_.size() - line_start_; }

  void write_axis(std::size_t axis) {
    const std::int64_t hidden = hidden_along(array_, axis);
    text_ += '[';
    for (std::int64_t i = 0; i < array_.shape()[axis] - hidden; ++i) {
      if (hidden > 0 && i == edge_items) {
        separate(axis, ellipsis.size());
        text_ += ellipsis;
      }
      if (i > 0) separate(axis, elements_[next_].size());
      if (axis + 1 == ndim()) {
        text_ += elements_[next_++];
      } else {
        write_axis(axis + 1);
      }
    }
    text_ += ']';
  }

  // Every line of elements leaves room for all the closing brackets.
  void separate(std::size_t axis, std::size_t next_width) {
    if (const std::size_t inner_axes = ndim() - 1 - axis; inner_axes > 0) {
      break_line(inner_axes, axis + 1);
    } else if (column() + 1 + next_width + ndim() > line_width) {
      text_.erase(text_.find_last_not_of(' ') + 1);
      break_line(1, ndim());
    } else {
      text_ += ' ';
    }
  }

  void break_line(std::size_t newlines, std::size_t indent) {
    line_start_ = text_.append(newlines, '\n').size();
    text_.append(indent, ' ');
  }

  static constexpr std::string_view ellipsis = "...";

  Array array_;
  std::vector<std::string> elements_;
  std::size_t next_ = 0;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

std::string to_string(const Array& a) {
  if (a.ndim() == 0) return io::scalar_text(a);
  if (a.size() == 0) return "[]";
  return Printer(a).print();
}

std::ostream& operator<<(std::ostream& out, const Array& a) { return out << to_string(a); }

}  // namespace sinter
