#include "backend/api/ordered_calls.hpp"

#include <algorithm>

#include <sinter/eval.hpp>

#include "backend/api/foreign_memory.hpp"
#include "backend/api/lock_of.hpp"
#include "graph/ordered.hpp"
#include "graph/recording.hpp"
#include "graph/walk.hpp"

namespace sinter::backend {
namespace {

// A compiled function may have hundreds of operands with one history, so they share a walk.
std::vector<Array*> those_over_callers_memory(std::vector<Array>& arrays, Device device) {
  std::vector<Array*> found;
  for (Array& array : arrays) {
    if (graph::Access::node(array)->device == device && array.size() > 0) found.push_back(&array);
  }
  const DeviceLock::Turn turn(lock_of(device));
  graph::Walk walk;
  for (const Array* array : found) walk.add(*graph::Access::node(*array));
  std::vector<bool> reads_it;
  const auto does = [&](const graph::Node* node) -> bool { return reads_it[node->place]; };
  for (const graph::Walk::Visit& visit : walk.visits()) {
    const graph::Node& node = *visit.node;
    reads_it.push_back(node.buffer ? node.buffer->owner != graph::Owner::sinter
                                   : std::ranges::any_of(node.operands, does));
  }
  std::erase_if(found, [&](const Array* any) { return !does(graph::Access::node(*any).get()); });
  return found;
}

void read_callers_memory(std::vector<Array>& operands, Device device) {
  constexpr std::int64_t most_bytes_to_pile_up = 1 << 20;
  std::vector<Array> copies;
  std::int64_t bytes = 0;
  for (Array* a : those_over_callers_memory(operands, device)) {
    *a = make_node(graph::Map{graph::Op::copy}, a->dtype(), a->shape(), {*a});
    copies.push_back(*a);
    bytes += a->size() * itemsize(a->dtype());
  }
  // Each pending call may hold a copy of the same memory.
  if (bytes > most_bytes_to_pile_up) graph::start_ordered_calls();
  eval(copies);
}

}  // namespace

std::vector<Array> call_in_order(
    Device device, std::vector<Array> operands,
    const std::function<std::vector<Array>(std::vector<Array>)>& make) {
  // What a body reads becomes an operand of the body's own call.
  if (has_foreign_buffers() && !graph::Recording::current()) read_callers_memory(operands, device);
  return graph::in_order(device, [&](const Array& token) {
    operands.insert(operands.begin(), token);
    return make(std::move(operands));
  });
}

}  // namespace sinter::backend
