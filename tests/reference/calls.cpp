#include "tests/reference/calls.hpp"

#include <stdexcept>

#include "tests/reference/call_table.hpp"

namespace sinter::reference {
namespace {

auto& all_calls() {
  static std::map<std::string_view, decltype(Row::call)> calls;
  return calls;
}

}  // namespace

CallTable::CallTable(std::initializer_list<Row> rows) {
  for (const auto& [name, call] : rows) {
    if (!all_calls().emplace(name, call).second) {
      throw std::logic_error(std::string(name) + " is in two tables of calls");
    }
  }
}

Array call(std::span<const std::string> words, const NamedArrays& arrays) {
  const auto found = all_calls().find(words.front());
  if (found == all_calls().end()) {
    throw std::invalid_argument(words.front() + " is in no table of calls");
  }
  return found->second({{words.begin() + 1, words.end()}, arrays});
}

}  // namespace sinter::reference
