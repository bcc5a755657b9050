#include "backend/cuda/source/states.hpp"

namespace sinter::cuda {
namespace {

using graph::Combiner;
using passes::Instruction;
using passes::Ref;
using Kind = Instruction::Kind;

std::string_view state_name(const Instruction& total) {
  const bool scans = total.kind == Kind::scan;
  switch (state_of(total.combiner)) {
    case Combiner::sum: return scans ? "RunningSum" : "Sum";
    case Combiner::prod: return graph::is_inexact(total.dtype) ? "ScaledProd" : "Prod";
    case Combiner::min: return scans ? "Min" : "Least";
    case Combiner::max: return scans ? "Max" : "Greatest";
    case Combiner::argmin: return "ArgMin";
    case Combiner::argmax: return "ArgMax";
    case Combiner::welford: return "Moments";
    default: return "SumExp";
  }
}

}  // namespace

int revisits(const Instruction& any) {
  if (any.kind != Kind::reduce) return 0;
  const Combiner state = state_of(any.combiner);
  return state == Combiner::welford ? 2 : state == Combiner::sum_exp ? 1 : 0;
}

std::string state_type(const Instruction& total, DType dtype) {
  return fmt::format("{}<{}>", state_name(total), type_name(dtype));
}

States::States(KernelText& text, int sweep, std::vector<Ref> reductions, int rows, bool in_order)
    : text_(text),
      kernel_(text.kernel),
      name_(fmt::format("state{}", sweep)),
      reductions_(std::move(reductions)),
      rows_(rows),
      in_order_(in_order) {}

void States::declare() {
  if (reductions_.empty()) return;
  std::string type = running_type(reductions_.back());
  for (const Ref ref : reductions_ | std::views::reverse | std::views::drop(1))
    type = fmt::format("Both<{}, {}>", running_type(ref), type);
  text_.out.line("auto {} = {}::none();", name_, for_each_row(type));
}

std::string States::running_type(Ref ref) const {
  const Instruction& total = kernel_[ref];
  if (finds_position(total.combiner) && in_order_ &&
      kernel_[total.operands[1]].kind == Kind::coordinate) {
    return fmt::format("FirstExtreme<{}, {}, Index>", type_name(kernel_[total.operands[0]].dtype),
                       total.combiner == Combiner::argmax);
  }
  if (total.is_unbounded()) return "UnboundedSum";
  return state_type(total, running_dtype(kernel_, text_.schedule, total));
}

std::string States::for_each_row(std::string_view type) const {
  return fmt::format("Each<{}, {}>", type, rows_);
}

std::string States::running(Ref reduce, std::string_view row) const {
  std::string state = fmt::format("{}[{}]", name_, row);
  for (auto other = reductions_.begin(); *other != reduce; ++other) state += ".rest";
  return reduce == reductions_.back() ? state : state + ".first";
}

bool States::goes_by_batch(Ref reduce) const {
  return revisits(kernel_[reduce]) > 0 ||
         running_dtype(kernel_, text_.schedule, kernel_[reduce]) != batch_dtype(reduce);
}

// A batch of counts or narrow integers cannot overflow 32 bits, which add twice as fast as 64.
DType States::batch_dtype(Ref reduce) const {
  const Instruction& element = kernel_[kernel_[reduce].operands[0]];
  if (kernel_[reduce].combiner != Combiner::sum || element.op != graph::Op::cast ||
      graph::is_inexact(element.dtype) || itemsize(element.dtype) < 8) {
    return element.dtype;
  }
  const DType original = kernel_[element.operands[0]].dtype;
  return !graph::is_inexact(original) && itemsize(original) <= 2 ? int32 : element.dtype;
}

std::string States::batch_type(Ref reduce) const {
  return fmt::format("{}{}<{}>", state_name(kernel_[reduce]),
                     revisits(kernel_[reduce]) > 0 ? "Batch" : "", type_name(batch_dtype(reduce)));
}

std::string States::batch(Ref reduce, std::string_view row) const {
  return fmt::format("batch{}[{}]", passes::number(reduce), row);
}

void States::declare_batch(Ref reduce) {
  text_.out.line("auto batch{} = {}::none();", passes::number(reduce),
                 for_each_row(batch_type(reduce)));
}

void States::merge_batch(Ref reduce, std::string_view row) {
  text_.out.line("{}.merge(kept_as<{}>({}));", running(reduce, row), running_type(reduce),
                 batch(reduce, row));
}

std::string States::result(Ref ref, std::string_view row) const {
  const Ref reduce = kernel_[ref].kind == Kind::outcome ? kernel_[ref].operands[0] : ref;
  return fmt::format("cast<{}>({}.{}())", type_name(kernel_[ref].dtype), running(reduce, row),
                     revisits(kernel_[reduce]) > 0 ? graph::name(kernel_[ref].combiner) : "result");
}

}  // namespace sinter::cuda
