#include "graph/counter.hpp"

#include "graph/node.hpp"
#include "graph/recording.hpp"

namespace sinter::graph {

Array Counter::Word::on(Device device) const {
  const auto known = static_cast<std::int64_t>(number);
  if (!unknown) return make_leaf(Constant{make_literal(known, int64)}, int64, {}, device);
  const Array there = unknown->to(device);
  return known == 0 ? there : there + known;
}

Counter::Counter(State first)
    : state(std::move(first)), birth_(Recording::current() ? Recording::next_serial() : 0) {}

}  // namespace sinter::graph
