#include "graph/call.hpp"

#include <algorithm>
#include <typeinfo>

#include "graph/siblings.hpp"

namespace sinter::graph {
namespace {

bool is_empty(const Type& type) { return element_count(type.shape) == 0; }

}  // namespace

std::optional<std::vector<Array>> Call::decompose(const std::vector<Array>& /*operands*/) const {
  return std::nullopt;
}

void append_key(const Call& call, std::vector<std::uint64_t>& words) {
  KeyWriter key(words);
  key.put(reinterpret_cast<std::uintptr_t>(&typeid(call)));
  call.write_key(key);
}

std::vector<Array> make_call(std::shared_ptr<const Call> call, const std::vector<Array>& operands) {
  Types given;
  given.reserve(operands.size());
  for (const Array& operand : operands) {
    require_same_device(operands[0], operand);
    given.push_back({operand.dtype(), operand.shape()});
  }
  const Types types = call->results(given);
  for (const Type& type : types) check_shape(type.shape);

  std::vector<Array> results;
  const auto first = std::ranges::find_if_not(types, is_empty);
  if (first == types.end()) {
    for (const auto& [dtype, shape] : types)
      results.push_back(make_stored(nullptr, dtype, shape, operands[0].device()));
    return results;
  }
  if (std::ranges::any_of(given, is_empty)) {
    if (std::optional parts = call->decompose(operands)) return std::move(*parts);
    fail<ShapeError>("{} takes no empty array", call->name());
  }
  if (types.size() == 1) {
    results.push_back(make_node(Invoke{std::move(call)}, first->dtype, first->shape, operands));
    return results;
  }
  const Array whole =
      make_node(Invoke{std::move(call), types}, first->dtype, first->shape, operands);
  for (const auto& [dtype, shape] : types)
    results.push_back(make_node(Result{results.size()}, dtype, shape, {whole}));
  make_siblings(results);
  return results;
}

}  // namespace sinter::graph
