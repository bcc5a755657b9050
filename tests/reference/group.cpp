#include "tests/reference/group.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include <sinter/error.hpp>

#include "tests/reference/calls.hpp"
#include "tests/reference/words.hpp"

namespace sinter::reference {
namespace {

constexpr std::string_view group_prefix = "group ";

Options parse_option(const std::string& word) {
  if (word == "unfused") return {.fuse = false};
  if (word == "decompose_batch_norm") return {.decompose_batch_norm = true};
  throw std::invalid_argument(word + " is not an option");
}

void add_case(Group& group, const CaseLine& line) {
  const auto& [label, words, expected, arrays] = line;
  Array result;
  try {
    result = call(words, arrays);
  } catch (const Error& error) {
    group.call_cases.push_back({label, error_name(error), expected[0]});
    return;
  }
  if (expected.size() == 1) {
    group.call_cases.push_back({label, std::string(to_string(result.dtype())), expected[0]});
    return;
  }
  group.value_cases.push_back(
      {label, result,
       parse_array(parse_dtype(expected[0]), parse_shape(expected[1]), expected.subspan(3)),
       parse_tolerance(expected[2])});
}

}  // namespace

std::vector<GroupLocation> find_groups() {
  std::set<std::string> paths;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator("tests/reference/cases", missing)) {
    paths.insert(entry.path());
  }
  std::vector<GroupLocation> groups;
  for (const std::string& path : paths) {
    std::ifstream file(path);
    std::string line;
    for (int number = 1; std::getline(file, line); ++number) {
      if (line.starts_with(group_prefix)) {
        groups.push_back({line.substr(group_prefix.size()), path, number});
      }
    }
  }
  return groups;
}

std::vector<Array> Group::results() const {
  std::vector<Array> arrays;
  arrays.reserve(value_cases.size());
  for (const ValueCase& value_case : value_cases) arrays.push_back(value_case.result);
  return arrays;
}

std::vector<Options> for_each_line(const GroupLocation& location,
                                   const std::function<void(const CaseLine&)>& visit) {
  std::vector<Options> options{Options{}};
  NamedArrays arrays;
  std::ifstream file(location.path);
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (number <= location.line || line.empty()) continue;
    if (line.starts_with(group_prefix)) break;
    const std::vector<std::string> held = split(line);
    const Words words = held;
    if (words[0] == "array") {
      arrays[words[1]] =
          upload(parse_array(parse_dtype(words[2]), parse_shape(words[3]), words.subspan(4)));
    } else if (words[0] == "let") {
      arrays[words[1]] = call(words.subspan(2), arrays);
    } else if (words[0] == "also") {
      options.push_back(parse_option(words[1]));
    } else {
      const auto arrow = std::ranges::find(words, "->");
      visit(
          {location.path + ":" + std::to_string(number) + ": " + line.substr(0, line.find(" -> ")),
           {words.begin(), arrow},
           {arrow + 1, words.end()},
           arrays});
    }
  }
  return options;
}

Group load_group(const GroupLocation& location) {
  Group group;
  group.options = for_each_line(location, [&](const CaseLine& line) { add_case(group, line); });
  return group;
}

}  // namespace sinter::reference
