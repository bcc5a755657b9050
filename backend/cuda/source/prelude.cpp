#include "backend/cuda/source/prelude.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

namespace sinter::cuda {

// The text of each file, which the build embeds.
namespace prelude {
extern const std::string_view types, real, complex, order, random, gaussian, fitted, gamma,
    incomplete, bessel, variates, combiners, prelude, drawing, merging, revisiting, cluster, scan,
    staging, division, indexing, tiles, tally, parts, patches;
}  // namespace prelude

namespace {

using Words = std::vector<std::string_view>;
constexpr auto npos = std::string_view::npos;

// Each comes after those that it uses.
std::vector<std::string_view> files() {
  using namespace prelude;
  return {types,   real,       complex, order,    prelude::random, gaussian,         fitted,
          gamma,   incomplete, bessel,  variates, combiners,       prelude::prelude, drawing,
          merging, revisiting, cluster, scan,     staging,         division,         indexing,
          tiles,   tally,      parts,   patches};
}

bool is_in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

// Calls `visit` with each word and each other character, but for spaces and comments.
template <class Visit>
void for_each_token(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const bool is_comment = text.starts_with("//");
    const auto end =
        is_comment ? std::ranges::find(text, '\n') : std::ranges::find_if_not(text, is_in_word);
    const std::size_t length = std::max(std::string_view(text.begin(), end).size(), std::size_t{1});
    if (!is_comment && text[0] != ' ' && text[0] != '\n') visit(text.substr(0, length));
    text.remove_prefix(length);
  }
}

Words tokens_of(std::string_view text) {
  Words tokens;
  for_each_token(text, [&](std::string_view token) { tokens.push_back(token); });
  return tokens;
}

// Takes a declaration or a directive, with the comments above it. It relies on clang-format to
// start each on a line of its own.
std::string_view take_declaration(std::string_view& text) {
  std::size_t length = 0;
  std::string_view first, last;
  int depth = 0;
  const auto is_whole = [&] {
    if (first == "#") return last != "\\";
    return first == "namespace" ||
           (depth <= 0 && (last == ";" || last == "}" || first.starts_with("SINTER_LIBM")));
  };
  while (length < text.size() && !is_whole()) {
    const std::string_view line = text.substr(length, text.find('\n', length) - length);
    length = std::min(length + line.size() + 1, text.size());
    for_each_token(line, [&](std::string_view token) {
      if (first.empty()) first = token;
      last = token;
      depth += int{token == "{"} - int{token == "}"};
    });
  }
  return std::exchange(text, text.substr(length)).substr(0, length);
}

// What a declaration defines. The lines that only frame others define nothing.
Words names_in(const Words& tokens) {
  if (tokens.empty() || tokens[0] == "namespace" || tokens[0] == "}") return {};
  if (tokens[0] == "#") return tokens[1] == "define" ? Words{tokens[2]} : Words{};
  Words names;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].starts_with("SINTER_LIBM")) names.push_back(tokens[at + 2]);
  }
  if (!names.empty()) return names;
  // It is the last word before the parameters, the body or the value, outside any brackets.
  std::string_view name;
  int depth = 0;
  bool is_in_alignas = false;
  for (const std::string_view token : tokens) {
    is_in_alignas |= token == "alignas";
    const auto [open, close] = is_in_alignas ? std::pair("(", ")") : std::pair("<", ">");
    if (depth == 0 && !is_in_alignas && token.find_first_of("([{=:;") != npos) break;
    depth += int{token == open} - int{token == close};
    if (depth == 0 && is_in_word(token[0])) name = token;
    if (depth == 0 && token == close) is_in_alignas = false;
  }
  return {name};
}

struct Declaration {
  std::string_view text;
  std::size_t file;
  bool is_frame, is_complex;
};

struct Index {
  std::vector<Declaration> declarations;
  std::unordered_multimap<std::string_view, std::size_t> by_name;
};

Index make_index() {
  Index index;
  for (std::size_t file = 0; std::string_view rest : files()) {
    const bool is_complex = rest.data() == prelude::complex.data();
    while (!rest.empty()) {
      const std::string_view text = take_declaration(rest);
      const Words names = names_in(tokens_of(text));
      for (const std::string_view name : names)
        index.by_name.emplace(name, index.declarations.size());
      index.declarations.push_back({text, file, names.empty(), is_complex});
    }
    ++file;
  }
  return index;
}

}  // namespace

// The overloads of a name stay or go together, so that leaving names out changes no call. Only the
// complex ones, which are long, also wait for the source to name a complex dtype.
std::string prelude_for(std::string_view source) {
  static const Index& index = *new Index(make_index());
  const bool is_complex = source.find("c64") != npos || source.find("c128") != npos;
  std::vector<bool> is_used(index.declarations.size()), is_file_used(files().size());
  for (Words unread{source}; !unread.empty();) {
    const std::string_view text = unread.back();
    unread.pop_back();
    for_each_token(text, [&](std::string_view token) {
      if (!is_in_word(token[0])) return;
      for (auto [found, end] = index.by_name.equal_range(token); found != end; ++found) {
        const Declaration& declaration = index.declarations[found->second];
        if (is_used[found->second] || (declaration.is_complex && !is_complex)) continue;
        is_used[found->second] = is_file_used[declaration.file] = true;
        unread.push_back(declaration.text);
      }
    });
  }
  std::string kept;
  for (std::size_t place = 0; const Declaration& any : index.declarations) {
    if (is_used[place++] || (any.is_frame && is_file_used[any.file])) kept += any.text;
  }
  return kept;
}

}  // namespace sinter::cuda
