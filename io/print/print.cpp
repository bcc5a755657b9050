// Arrays as text: which elements are shown, and the brackets and line breaks around them.
#include <algorithm>
#include <mutex>
#include <ostream>
#include <utility>

#include <sinter/creation.hpp>
#include <sinter/eval.hpp>
#include <sinter/indexing.hpp>
#include <sinter/io.hpp>

#include "graph/base/api_scope.hpp"
#include "io/print/format.hpp"
#include "io/print/number_text.hpp"

namespace sinter {
namespace {

struct Settings {
  io::Notation notation;
  std::int64_t threshold = 1000;
  std::int64_t edge_items = 3;
  std::int64_t line_width = 75;
  std::string format;
};

template <class T>
void change(T& setting, const std::optional<T>& given, const char* name, int least) {
  if (!given) return;
  if (*given < least)
    graph::fail<ValueError>("{} is {}, but must be at least {}", name, *given, least);
  setting = *given;
}

Settings changed(Settings settings, const PrintOptions& options) {
  change(settings.notation.max_places, options.precision, "precision", 0);
  change(settings.threshold, options.threshold, "threshold", 0);
  change(settings.edge_items, options.edge_items, "edge_items", 1);
  change(settings.line_width, options.line_width, "line_width", 1);
  settings.notation.suppress = options.suppress.value_or(settings.notation.suppress);
  if (options.format && !options.format->empty()) io::check_format(*options.format);
  settings.format = options.format.value_or(settings.format);
  return settings;
}

struct ProcessWide {
  std::mutex mutex;
  Settings settings;
};

// Never destroyed, since the destructor of a global may print.
ProcessWide& process_wide() {
  static auto* const instance = new ProcessWide;
  return *instance;
}

Settings current_settings() {
  const std::scoped_lock lock(process_wide().mutex);
  return process_wide().settings;
}

// How many entries along `axis` give way to "...".
std::int64_t hidden_along(const Array& a, std::size_t axis, const Settings& settings) {
  const std::int64_t extent = a.shape()[axis];
  if (a.size() <= settings.threshold || settings.edge_items > extent / 2) return 0;
  return extent - 2 * settings.edge_items;
}

// `a` without its hidden entries. Only these leave the device.
Array shown_part(const Array& a, const Settings& settings) {
  if (a.size() <= settings.threshold) return a;
  eval(a);
  std::vector<Subscript> lists;
  for (std::size_t axis = 0; axis < a.shape().size(); ++axis) {
    const std::int64_t hidden = hidden_along(a, axis, settings);
    std::vector<std::int64_t> shown(static_cast<std::size_t>(a.shape()[axis] - hidden));
    for (std::int64_t i = 0; std::int64_t& index : shown)
      index = i < settings.edge_items ? i++ : hidden + i++;
    lists.emplace_back(shown);
  }
  return a(ix_(lists));
}

std::vector<std::string> shown_texts(const Array& a, const Settings& settings) {
  const Array shown = shown_part(a, settings);
  if (!settings.format.empty()) return format_elements(shown, settings.format);
  return io::aligned_texts(shown, settings.notation);
}

class Printer {
 public:
  Printer(const Array& a, const Settings& settings)
      : array_(a), settings_(settings), elements_(shown_texts(a, settings)) {}

  std::string print() && {
    write_axis(0);
    return std::move(text_);
  }

 private:
  std::size_t ndim() const { return array_.shape().size(); }
  std::size_t column() const { return text_.size() - line_start_; }

  void write_axis(std::size_t axis) {
    const std::int64_t hidden = hidden_along(array_, axis, settings_);
    text_ += '[';
    for (std::int64_t i = 0; i < array_.shape()[axis] - hidden; ++i) {
      if (hidden > 0 && i == settings_.edge_items) {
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
    } else if (std::cmp_greater(column() + 1 + next_width + ndim(), settings_.line_width)) {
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
  const Settings& settings_;
  std::vector<std::string> elements_;
  std::size_t next_ = 0;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

void set_print_options(const PrintOptions& options) {
  const graph::ApiScope scope("set_print_options");
  const std::scoped_lock lock(process_wide().mutex);
  process_wide().settings = changed(process_wide().settings, options);
}

PrintOptions print_options() {
  const Settings now = current_settings();
  return {now.notation.max_places, now.threshold,         now.edge_items,
          now.line_width,          now.notation.suppress, now.format};
}

std::string to_string(const Array& a) { return to_string(a, {}); }

std::string to_string(const Array& a, const PrintOptions& options) {
  const graph::ApiScope scope("to_string");
  const Settings settings = changed(current_settings(), options);
  if (a.size() == 0) return "[]";
  if (a.ndim() > 0) return Printer(a, settings).print();
  return settings.format.empty() ? io::scalar_text(a) : format_elements(a, settings.format)[0];
}

std::ostream& operator<<(std::ostream& out, const Array& a) { return out << to_string(a); }

}  // namespace sinter
