#include "tests/reference/parse_subscripts.hpp"

#include <sinter/indexing.hpp>

#include "tests/reference/host_array.hpp"

namespace sinter::reference {
namespace {

Slice parse_slice(const std::string& word) {
  std::istringstream parts(word);
  Slice slice;
  for (Slice::Part* part : {&slice.start, &slice.stop, &slice.step}) {
    std::string number;
    if (std::getline(parts, number, ':') && !number.empty()) *part = std::stoll(number);
  }
  return slice;
}

Subscript parse_listed(const std::string& word) {
  const std::string holder = word.substr(0, word.find('('));
  const Subscript::List list = parse_list(word);
  if (holder == "list") return list.shape.size() == 1 ? Subscript(list.indices) : Subscript(list);
  if (holder == "mask") return std::vector<bool>(list.indices.begin(), list.indices.end());
  const std::vector<Number> numbers(list.indices.begin(), list.indices.end());
  if (!holder.starts_with('~')) return upload({parse_dtype(holder), list.shape, numbers});
  return upload({int16, list.shape, numbers}).astype(parse_dtype(holder.substr(1)));
}

Subscript parse_subscript(const std::string& word) {
  if (word == "new") return indexing::newaxis;
  if (word == "...") return indexing::ellipsis;
  if (word == ":") return indexing::_;
  if (word.find(':') != word.npos) return parse_slice(word);
  if (word.find('(') != word.npos) return parse_listed(word);
  return std::stoll(word);
}

}  // namespace

Subscript::List parse_list(const std::string& word) {
  const std::size_t start = word.find('(');
  const std::size_t stop = word.find(')') + 1;
  Subscript::List list{{}, parse_shape(word.substr(start, stop - start))};
  std::istringstream numbers(word.substr(stop));
  for (std::string number; std::getline(numbers, number, ',');) {
    list.indices.push_back(std::stoll(number));
  }
  return list;
}

Subscript parse_subscripts(Words words) {
  if (!words.empty() && words[0] == "ix_") return ix_(parse_subscripts(words.subspan(1)));
  std::vector<Subscript> run;
  for (const std::string& word : words) run.push_back(parse_subscript(word));
  return run;
}

}  // namespace sinter::reference
