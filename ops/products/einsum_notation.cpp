#include "ops/products/einsum_notation.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "graph/base/api_scope.hpp"

namespace sinter::ops {
namespace {

constexpr std::string_view arrow = "->";
constexpr std::string_view ellipsis = "...";

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// The last axis under each ellipsis has the same label, so they line up as in broadcasting.
Labels ellipsis_labels(std::size_t count) {
  Labels labels(count, '\0');
  std::iota(labels.rbegin(), labels.rend(), '\0');
  return labels;
}

// The subscripts of one operand, or of the output.
struct Pattern {
  std::string_view text;
  Labels letters = {};
  std::optional<std::size_t> ellipsis_at = {};

  Labels spelled_out(std::size_t ellipsis_axes) const {
    return Labels(letters).insert(ellipsis_at.value_or(0), ellipsis_labels(ellipsis_axes));
  }
};

Pattern read_pattern(std::string_view text) {
  Pattern pattern{text};
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_letter(text[at])) {
      pattern.letters += text[at];
    } else if (text.substr(at).starts_with(ellipsis)) {
      if (pattern.ellipsis_at) fail<ValueError>("\"{}\" has more than one ellipsis", text);
      pattern.ellipsis_at = pattern.letters.size();
      at += ellipsis.size() - 1;
    } else if (text[at] != ' ') {
      fail<ValueError>(R"(cannot read "{}" in "{}"; label axes with letters or "...")",
                       text.substr(at), text);
    }
  }
  return pattern;
}

std::vector<Pattern> read_patterns(std::string_view list) {
  std::vector<Pattern> patterns;
  for (std::size_t start = 0; start <= list.size(); start += patterns.back().text.size() + 1)
    patterns.push_back(read_pattern(list.substr(start, list.find(',', start) - start)));
  return patterns;
}

std::size_t count_ellipsis_axes(const Pattern& pattern, const Shape& shape) {
  const std::size_t named = pattern.letters.size();
  if (named > shape.size() || (named < shape.size() && !pattern.ellipsis_at)) {
    fail<ShapeError>("\"{}\" labels {} axes, but shape {} has {}", pattern.text, named, shape,
                     shape.size());
  }
  return shape.size() - named;
}

// The ellipsis, then the letters that occur once, capitals first.
Labels implicit_output(const Labels& letters, std::size_t ellipsis_axes) {
  Labels once = letters;
  std::erase_if(once, [&](char letter) { return std::ranges::count(letters, letter) > 1; });
  std::ranges::sort(once);
  return ellipsis_labels(ellipsis_axes) + once;
}

Labels explicit_output(const Pattern& output, const Labels& letters, std::size_t ellipsis_axes) {
  for (const char letter : output.letters) {
    if (std::ranges::count(output.letters, letter) > 1)
      fail<ValueError>("the output \"{}\" repeats '{}'", output.text, letter);
    if (letters.find(letter) == Labels::npos)
      fail<ValueError>("the output \"{}\" has '{}', which no operand has", output.text, letter);
  }
  if (ellipsis_axes > 0 && !output.ellipsis_at) {
    fail<ValueError>(R"(the output "{}" lacks "..."; to sum over those axes give them letters)",
                     output.text);
  }
  return output.spelled_out(ellipsis_axes);
}

void require_square_diagonals(const Labels& labels, const Shape& shape) {
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    const std::int64_t first = shape[labels.find(labels[axis])];
    if (shape[axis] == first) continue;
    fail<ShapeError>("shape {} has extents {} and {} for '{}'; a diagonal needs them equal", shape,
                     first, shape[axis], labels[axis]);
  }
}

std::map<char, std::int64_t> broadcast_extents(const std::vector<Labels>& inputs,
                                               const std::vector<Array>& operands) {
  std::map<char, std::int64_t> extents;
  std::map<char, const Shape*> settled_by;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = operands[i].shape();
    require_square_diagonals(inputs[i], shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const char label = inputs[i][axis];
      std::int64_t& extent = extents.try_emplace(label, 1).first->second;
      if (extent == 1) {
        extent = shape[axis];
        settled_by[label] = &shape;
      } else if (shape[axis] != extent && shape[axis] != 1) {
        fail<ShapeError>(
            "shapes {} and {} have extents {} and {} for '{}'; they must be equal or 1",
            *settled_by[label], shape, extent, shape[axis],
            is_letter(label) ? std::string_view(&label, 1) : ellipsis);
      }
    }
  }
  return extents;
}

}  // namespace

Shape Equation::shape_of(const Labels& labels) const {
  Shape shape;
  for (const char label : labels) shape.push_back(extents.at(label));
  return shape;
}

Equation read_equation(std::string_view subscripts, const std::vector<Array>& operands) {
  const std::size_t arrow_at = subscripts.find(arrow);
  const std::vector<Pattern> patterns = read_patterns(subscripts.substr(0, arrow_at));
  if (patterns.size() != operands.size()) {
    fail<ValueError>("the number of operands is {}, but \"{}\" labels {}", operands.size(),
                     subscripts, patterns.size());
  }
  Equation equation;
  Labels letters;
  std::size_t ellipsis_axes = 0;
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    const std::size_t unnamed = count_ellipsis_axes(patterns[i], operands[i].shape());
    equation.inputs.push_back(patterns[i].spelled_out(unnamed));
    letters += patterns[i].letters;
    ellipsis_axes = std::max(ellipsis_axes, unnamed);
  }
  equation.output = arrow_at == std::string_view::npos
                        ? implicit_output(letters, ellipsis_axes)
                        : explicit_output(read_pattern(subscripts.substr(arrow_at + arrow.size())),
                                          letters, ellipsis_axes);
  if (std::ssize(equation.output) > max_ndim) {
    fail<LimitError>("\"{}\" gives {} axes, and an array has at most {}", subscripts,
                     equation.output.size(), max_ndim);
  }
  equation.extents = broadcast_extents(equation.inputs, operands);
  return equation;
}

}  // namespace sinter::ops
