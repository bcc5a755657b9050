// What a file needs to list the calls of its subject.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <sinter/creation.hpp>

#include "tests/reference/calls.hpp"
#include "tests/reference/host_array.hpp"

namespace sinter::reference {

// `std::stod` would refuse a subnormal number.
inline double parse_real(const std::string& word) {
  char* end = nullptr;
  const double value = std::strtod(word.c_str(), &end);
  if (end == word.c_str()) throw std::invalid_argument("not a number: " + word);
  return value;
}

// Each op decides what its words mean.
struct Arguments {
  std::vector<std::string> words;
  const NamedArrays& arrays;

  bool has(std::size_t i) const { return i < words.size(); }
  bool is_given(std::size_t i) const { return has(i) && words[i] != "none"; }
  Array array(std::size_t i) const { return arrays.at(words.at(i)); }
  std::int64_t integer(std::size_t i) const { return std::stoll(words.at(i)); }
  double real(std::size_t i) const { return parse_real(words.at(i)); }
  bool flag(std::size_t i) const { return has(i) && words[i] == "true"; }
  Shape shape(std::size_t i) const { return parse_shape(words.at(i)); }
  DType dtype(std::size_t i) const { return parse_dtype(words.at(i)); }

  std::optional<DType> optional_dtype(std::size_t i) const {
    return has(i) ? std::optional(dtype(i)) : std::nullopt;
  }

  bool is_array(std::size_t i) const { return arrays.contains(words.at(i)); }
  bool is_list(std::size_t i) const { return words.at(i).starts_with('('); }

  std::optional<Array> optional_array(std::size_t i) const {
    return has(i) && is_array(i) ? std::optional(array(i)) : std::nullopt;
  }

  std::vector<std::int64_t> list(std::size_t i) const {
    const Shape numbers = shape(i);
    return {numbers.begin(), numbers.end()};
  }

  std::vector<Array> arrays_from(std::size_t first) const {
    std::vector<Array> rest;
    for (std::size_t i = first; has(i); ++i) rest.push_back(array(i));
    return rest;
  }

  Subscript indices(std::size_t i) const {
    if (is_array(i)) return array(i);
    return is_list(i) ? Subscript(list(i)) : Subscript(integer(i));
  }

  std::optional<std::int64_t> optional_axis(std::size_t i) const {
    return words.at(i) == "all" ? std::nullopt : std::optional(integer(i));
  }

  Axes axes(std::size_t i) const {
    if (words.at(i) == "all") return all_axes;
    return is_list(i) ? Axes(shape(i)) : Axes(integer(i));
  }

  Scalar scalar(std::size_t i) const {
    const std::string& word = words.at(i);
    if (word == "true" || word == "false") return flag(i);
    if (const std::size_t colon = word.find(':'); colon != word.npos) {
      return std::complex(real(i), parse_real(word.substr(colon + 1)));
    }
    if (word.find_first_not_of("-0123456789") != word.npos) return real(i);
    return word.starts_with('-') ? Scalar(integer(i)) : Scalar(std::stoull(word));
  }

  // The first word picks one of several results, or asks how many they are.
  Array one_of(const std::vector<Array>& results) const {
    if (words[0] == "count") return sinter::array(std::ssize(results));
    return results.at(static_cast<std::size_t>(integer(0)));
  }

  Operand operand(std::size_t i) const {
    return is_array(i) ? Operand(array(i)) : Operand(scalar(i));
  }
};

struct Row {
  std::string_view name;
  Array (*call)(const Arguments&);
};

/// Makes its rows known to `call`. Define one at namespace scope.
struct CallTable {
  CallTable(std::initializer_list<Row> rows);
};

// clang-format off
#define OP(name, ...) {name, [](const Arguments& a) -> Array { return __VA_ARGS__; }}
#define UNARY(f) OP(#f, f(a.array(0)))
#define BINARY(f) OP(#f, sinter::f(a.operand(0), a.operand(1)))
// clang-format on

}  // namespace sinter::reference
