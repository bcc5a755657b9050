#include "graph/call.hpp"

#include <algorithm>
#include <typeinfo>

#include "graph/make_results.hpp"
#include "graph/siblings.hpp"
#include "graph/tape.hpp"

namespace sinter::graph {
namespace {

bool is_empty(const Type& type) { return element_count(type.shape) == 0; }

}  // namespace

std::optional<std::vector<Array>> Call::decompose(const std::vector<Array>& /*operands*/) const {
  return std::nullopt;
}

std::optional<Cotangents> Call::vjp(const Adjoint& /*adjoint*/) const { return std::nullopt; }

std::optional<std::vector<Array>> Call::vmap(const std::vector<Array>& /*operands*/,
                                             const std::vector<bool>& /*is_mapped*/) const {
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
  if (std::ranges::all_of(types, is_empty)) {
    for (const auto& [dtype, shape] : types)
      results.push_back(make_stored(nullptr, dtype, shape, operands[0].device()));
    return results;
  }
  if (std::ranges::any_of(given, is_empty)) {
    if (std::optional parts = call->decompose(operands)) return std::move(*parts);
    fail<ShapeError>("{} takes no empty array", call->name());
  }
  return make_results(std::move(call), types, operands, operands[0].device());
}

std::vector<Array> make_results(std::shared_ptr<const Call> call, const Types& types,
                                std::span<const Array> operands, Device device) {
  std::vector<Array> results;
  results.reserve(types.size());
  const auto& [first_dtype, first_shape] = *std::ranges::find_if_not(types, is_empty);
  NodeRef whole(new Node(Invoke{std::move(call), types.size() > 1 ? types : Types()}, first_dtype,
                         first_shape, device));
  whole->operands.assign(operands, device);
  const auto recorded = [&] {
    if (std::ranges::any_of(whole->operands, [](const Node* operand) {
          return operand->tapes != nullptr;
        })) [[unlikely]]
      record({ApiScope::name(), whole->primitive}, {operands.begin(), operands.end()}, results);
    return std::move(results);
  };
  if (types.size() == 1) {
    results.push_back(Access::wrap(whole));
    return recorded();
  }
  // One atomic write gives all the results their references. Those that go unused are dropped.
  whole->references.add(static_cast<std::uint32_t>(types.size()));
  struct Unused {
    ~Unused() { call.references.drop_spare(count); }
    Node& call;
    std::uint32_t count;
  } unused{*whole, static_cast<std::uint32_t>(types.size())};
  for (const Type& type : types) {
    if (is_empty(type)) {
      results.push_back(make_stored(nullptr, type.dtype, type.shape, device));
      continue;
    }
    NodeRef result(new Node(Result{results.size()}, type.dtype, type.shape, device));
    result->operands.assign(NodeRef(whole.get()));
    --unused.count;
    results.push_back(Access::wrap(std::move(result)));
  }
  make_siblings(results);
  return recorded();
}

}  // namespace sinter::graph
