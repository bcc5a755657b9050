#include "passes/report/widenings.hpp"

#include <algorithm>
#include <map>

#include <sinter/dtype_info.hpp>

#include "graph/base/dtypes.hpp"

namespace sinter::passes {
namespace {

using graph::is;
using graph::Op;

// One call of a public function.
struct Call {
  const char* name = nullptr;
  std::set<DType> arguments;
  std::optional<DType> result;  // The narrowest that is inexact.
  bool takes_dtype = false;     // It has a node that a `dtype` argument or option can decide.
  bool only_converts = true;
};

std::int64_t width(DType dtype) { return itemsize(graph::real_dtype(dtype)); }

void note(Call& call, const graph::Walk::Visit& visit) {
  const graph::Node& node = *visit.node;
  call.name = node.operation_name;
  for (const graph::Node* operand : node.operands) {
    if (operand->operation != node.operation) call.arguments.insert(operand->dtype);
  }
  const bool is_result = (visit.ends_operation || visit.is_output) && graph::is_inexact(node.dtype);
  if (is_result && (!call.result || width(node.dtype) < width(*call.result)))
    call.result = node.dtype;

  const auto* map = std::get_if<graph::Map>(&node.primitive);
  if (is<graph::Reduce, graph::Scan>(node.primitive) || (map && map->op == Op::bit_cast))
    call.takes_dtype = true;
  if (!graph::is_view(node.primitive) && (!map || map->op != Op::cast)) call.only_converts = false;
}

std::optional<std::string> remark_on(const Call& call, DType narrow) {
  if (!call.result || !graph::is_inexact(narrow) || width(narrow) >= width(*call.result))
    return std::nullopt;
  std::string fact = fmt::format("{} widens {} to {}", call.name, narrow, *call.result);
  const auto promoter = std::ranges::find_if(call.arguments, [&](DType other) {
    return width(result_type(narrow, other)) > width(narrow);
  });
  if (promoter != call.arguments.end()) {
    return fmt::format("{} because another operand is {}; convert one with astype", fact,
                       *promoter);
  }
  // No operand is the cause, so the caller named the dtype, where the function lets one.
  if (call.takes_dtype || call.only_converts) return std::nullopt;
  return fact;
}

}  // namespace

std::set<std::string> widenings(const graph::Walk& walk) {
  std::map<std::uint64_t, Call> calls;
  for (const graph::Walk::Visit& visit : walk.visits()) note(calls[visit.node->operation], visit);
  std::set<std::string> remarks;
  for (const auto& [serial, call] : calls) {
    for (const DType argument : call.arguments) {
      if (auto remark = remark_on(call, argument)) remarks.insert(std::move(*remark));
    }
  }
  return remarks;
}

}  // namespace sinter::passes
