#include <sinter/joining.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/scan.hpp>

#include "ops/core/map.hpp"

namespace sinter {
namespace {

using graph::Combiner;

Array scan(const char* name, Combiner combiner, const Array& a, std::optional<std::int64_t> axis) {
  const graph::ApiScope scope(name);
  const Array lines = axis ? a : reshape(a, {a.size()});
  const std::size_t along = graph::resolve_axis(axis.value_or(0), lines.shape().size());
  const bool accumulates = combiner == Combiner::sum || combiner == Combiner::prod;
  const DType dtype = accumulates ? graph::total_dtype(a.dtype()) : a.dtype();
  if (lines.shape()[along] == 1) return lines.astype(dtype);
  const Array wide = lines.astype(graph::compute_dtype(dtype));
  return make_node(graph::Scan{combiner, along}, wide.dtype(), wide.shape(), {wide}).astype(dtype);
}

Array cumulative(const char* name, Combiner combiner, int initial, const Array& a,
                 std::optional<std::int64_t> axis, CumulativeOptions options) {
  const graph::ApiScope scope(name);
  if (!axis && a.ndim() > 1) {
    graph::fail<ShapeError>("shape {} has several axes; name the one to run along", a.shape());
  }
  const Array lines = a.ndim() == 0 ? reshape(a, {1}) : a;
  const std::int64_t along = axis.value_or(0);
  const Array running =
      scan(name, combiner, lines.astype(options.dtype.value_or(a.dtype())), along);
  Array totals = running.astype(options.dtype.value_or(running.dtype()));
  if (!options.include_initial) return totals;
  Shape edge = totals.shape();
  edge[graph::resolve_axis(along, edge.size())] = 1;
  return concatenate({ops::fill(edge, initial, totals.dtype(), a.device()), totals}, along);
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

Array cumulative_sum(const Array& a, std::optional<std::int64_t> axis, CumulativeOptions options) {
  return cumulative("cumulative_sum", Combiner::sum, 0, a, axis, options);
}
Array cumulative_prod(const Array& a, std::optional<std::int64_t> axis, CumulativeOptions options) {
  return cumulative("cumulative_prod", Combiner::prod, 1, a, axis, options);
}

}  // namespace sinter
