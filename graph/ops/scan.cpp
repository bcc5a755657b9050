#include <sinter/manipulation.hpp>
#include <sinter/scan.hpp>

#include "graph/node.hpp"
#include "graph/operation.hpp"

namespace sinter {
namespace {

using graph::Combiner;

Array scan(const char* name, Combiner combiner, const Array& a, std::optional<std::int64_t> axis) {
  const graph::Operation operation(name);
  const Array lines = axis ? a : reshape(a, {a.size()});
  const std::size_t along = graph::resolve_axis(axis.value_or(0), lines.shape().size());
  const bool accumulates = combiner == Combiner::sum || combiner == Combiner::prod;
  const DType dtype = accumulates ? graph::total_dtype(a.dtype()) : a.dtype();
  if (lines.shape()[along] == 1) return lines.astype(dtype);
  const Array wide = lines.astype(graph::compute_dtype(dtype));
  return make_node(graph::Scan{combiner, along}, wide.dtype(), wide.shape(), {wide}).astype(dtype);
}

}  // namespace

Array cumsum(const Array& a, std::optional<std::int64_t> axis) {
  return scan("cumsum", Combiner::sum, a, axis);
}
Array cumprod(const Array& a, std::optional<std::int64_t> axis) {
  return scan("cumprod", Combiner::prod, a, axis);
}
Array cummin(const Array& a, std::optional<std::int64_t> axis) {
  return scan("cummin", Combiner::min, a, axis);
}
Array cummax(const Array& a, std::optional<std::int64_t> axis) {
  return scan("cummax", Combiner::max, a, axis);
}

}  // namespace sinter
