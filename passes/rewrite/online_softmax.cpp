#include "passes/rewrite/online_softmax.hpp"

#include <algorithm>

#include "passes/ir/capacity.hpp"
#include "passes/ir/coordinates.hpp"

namespace sinter::passes {
namespace {

using graph::Combiner;
using graph::Op;
using graph::Reduce;

// Shorter rows and columns gain nothing from one sweep, and pay an exponential in every merge.
constexpr std::int64_t long_row = 8192;
constexpr std::int64_t long_column = 256;

// Whether `gap` is each element of its first operand less the maximum of that element's own row.
bool is_gap_to_max(const Program& program, const Value& gap, graph::AxisSet axes) {
  if (!applies(gap, Op::subtract) || program[gap.operands[0]].shape != gap.shape) return false;
  const Value* top = &program[gap.operands[1]];
  Coordinates at = broadcast_from(top->shape, variables(gap.shape));
  for (; graph::is_view(top->primitive); top = &program[top->operands[0]]) {
    at = operand_coordinates(*top, program[top->operands[0]], at);
  }
  const Shape kept = graph::reduced_shape(gap.shape, axes, true);
  return top->primitive == graph::Primitive(Reduce{Combiner::max, axes}) &&
         top->operands[0] == gap.operands[0] &&
         flatten(at, top->shape) == flatten(variables(kept), kept);
}

// Assumes row-major elements; a wrong guess costs only time.
bool spares_a_read(const Program& program, const Value& x, graph::AxisSet axes, bool used_again,
                   const Hardware& hardware) {
  std::size_t innermost = x.shape.size();
  while (innermost > 0 && x.shape[innermost - 1] == 1) --innermost;
  const bool by_row = innermost == 0 || axes[innermost - 1];
  const std::int64_t length = graph::element_count(x.shape, axes);
  if (!used_again && length > (by_row ? long_row : long_column)) return true;
  return !stays_on_chip({by_row ? Traversal::rows : Traversal::columns, x.size() / length, length,
                         stored_itemsize(program, x)},
                        hardware);
}

}  // namespace

Program online_softmax(Program program, const Options& options, const Hardware& hardware) {
  if (!hardware.is_gpu()) return program;
  const PerValue<int> uses = count_uses(program);
  for (Value& total : program.values) {
    const auto* reduce = total.as<Reduce>();
    if (!reduce || graph::is_complex(total.dtype)) continue;
    const auto [combiner, axes] = *reduce;
    const Value& terms = program[total.operands[0]];
    const bool sums_weights = combiner == Combiner::sum && applies(terms, Op::exp) &&
                              (options.fuse || !terms.ends_operation);
    if (!sums_weights && combiner != Combiner::excess) continue;
    const Value& gap = sums_weights ? program[terms.operands[0]] : terms;
    const bool used_again = sums_weights && uses[total.operands[0]] > 1;
    if (is_gap_to_max(program, gap, axes) &&
        spares_a_read(program, program[gap.operands[0]], axes, used_again, hardware)) {
      total.primitive = Reduce{sums_weights ? Combiner::sum_exp : Combiner::sum_exp_excess, axes};
      total.operands = {gap.operands[0]};
    }
  }
  return program;
}

}  // namespace sinter::passes
