#include "passes/lower/kernel_builder.hpp"

#include <algorithm>
#include <limits>

#include "passes/lower/collapse_axes.hpp"

namespace sinter::passes {
namespace {

using graph::Op;
using Kind = Instruction::Kind;

// Returns what `cache` holds for `key`, making it first if need be.
template <class Cache, class Make>
Ref shared(Cache& cache, typename Cache::key_type key, Make&& make) {
  if (const auto found = cache.find(key); found != cache.end()) return found->second;
  return cache.emplace(std::move(key), make()).first->second;
}

}  // namespace

Ref KernelBuilder::add(Instruction instruction) {
  instruction.for_each_input([&](Ref input) {
    instruction.level = std::max(instruction.level, code_[input].level);
    instruction.stage = std::max(instruction.stage, code_[input].stage);
  });
  if (instruction.kind == Kind::store) instruction.level = std::max(instruction.level, Level::row);
  if (instruction.kind == Kind::scan) instruction.level = Level::element;
  if (instruction.kind == Kind::reduce) {
    instruction.level = Level::row;
    ++instruction.stage;
  }
  return code_.add(std::move(instruction));
}

Ref KernelBuilder::computed(const Index::Term& term) {
  if (term.quotient && term.quotient->is_carry) {
    const Ref stays = holds({term.quotient->numerator, term.quotient->divisor});
    return shared(carries_, {stays, term.coefficient}, [&] {
      return apply(Op::select, int64, {stays, constant(0, int64), whole_number(term.coefficient)});
    });
  }
  const Ref factor =
      term.quotient ? quotient(*term.quotient) : Ref(term.variable - first_runtime_variable);
  if (term.coefficient == 1) return factor;
  return apply(Op::multiply, int64, {factor, whole_number(term.coefficient)});
}

Instruction KernelBuilder::addressed(Kind kind, DType dtype, const Index& index) {
  Instruction instruction{.kind = kind, .dtype = dtype};
  instruction.address = {index.constant(), std::vector<std::int64_t>(axes_.size())};
  for (const Index::Term& term : index.terms()) {
    if (!term.is_axis()) {
      const Ref part = computed(term);
      const auto before = instruction.displacement;
      instruction.displacement = before ? apply(Op::add, int64, {*before, part}) : part;
    } else {
      instruction.address.strides[term.variable] = term.coefficient;
      instruction.level =
          std::max(instruction.level, axes_[term.variable].reduced ? Level::element : Level::row);
    }
  }
  return instruction;
}

Ref KernelBuilder::parameter(const graph::Literal& literal, DType dtype,
                             std::optional<NumberId> variable) {
  return add({.kind = Kind::parameter, .dtype = dtype, .literal = literal, .variable = variable});
}

Ref KernelBuilder::constant(double value, DType dtype) {
  return shared(constants_, {value, dtype},
                [&] { return parameter(graph::make_literal(value, dtype), dtype); });
}

Ref KernelBuilder::whole_number(std::int64_t number) {
  return parameter(graph::make_literal(number, int64), int64);
}

Ref KernelBuilder::integer(const Index& index) {
  Instruction coordinate = addressed(Kind::coordinate, int64, index);
  const std::optional<Ref> rest = std::exchange(coordinate.displacement, std::nullopt);
  const Ref strided = add(std::move(coordinate));
  return rest ? apply(Op::add, int64, {strided, *rest}) : strided;
}

Ref KernelBuilder::quotient(const Index::Quotient& quotient) {
  return shared(quotients_, {quotient.numerator, quotient.divisor}, [&] {
    // A GPU divides 32-bit numbers several times as fast.
    const auto [low, high] = quotient.numerator.reach();
    const bool narrow =
        std::max(-low, high) + quotient.divisor <= std::numeric_limits<std::int32_t>::max();
    const DType dtype = narrow ? int32 : int64;
    const Ref numerator = cast(integer(quotient.numerator), dtype);
    const Ref divisor = parameter(graph::make_literal(quotient.divisor, dtype), dtype);
    return cast(divide(Op::floor_divide, numerator, divisor), int64);
  });
}

Ref KernelBuilder::cast(Ref value, DType dtype) {
  // A half type holds every 8-bit integer, so the way through it changes nothing.
  if (const Instruction& half = code_[value]; dtype == float32 && graph::is_half(half.dtype) &&
                                              half.kind == Kind::apply && half.op == Op::cast &&
                                              itemsize(dtype_of(half.operands[0])) == 1)
    value = half.operands[0];
  if (code_[value].dtype == dtype) return value;
  return shared(casts_, {value, dtype}, [&] {
    return add({.kind = Kind::apply, .dtype = dtype, .operands = {value}, .op = Op::cast});
  });
}

Ref KernelBuilder::apply(Op op, DType dtype, std::vector<Ref> operands) {
  if (op == Op::copy || op == Op::cast) return cast(operands[0], dtype);
  if (only_moves(op)) {
    return add({.kind = Kind::apply, .dtype = dtype, .operands = std::move(operands), .op = op});
  }
  for (Ref& operand : operands) operand = cast(operand, graph::compute_dtype(code_[operand].dtype));
  const DType wide = graph::compute_dtype(dtype);
  return cast(add({.kind = Kind::apply, .dtype = wide, .operands = std::move(operands), .op = op}),
              dtype);
}

Ref KernelBuilder::apply(const graph::CustomFunction& function, DType dtype,
                         std::vector<Ref> operands) {
  return add({.kind = Kind::apply,
              .dtype = dtype,
              .operands = std::move(operands),
              .op = Op::custom,
              .custom = &function});
}

Ref KernelBuilder::divide(Op op, Ref dividend, Ref divisor) {
  return add({.kind = Kind::apply,
              .dtype = dtype_of(dividend),
              .operands = {dividend, divisor},
              .op = op,
              .by_reciprocal = true});
}

Ref KernelBuilder::holds(const Bound& bound) {
  return shared(bounds_, {bound.index, bound.extent}, [&] {
    Instruction within = addressed(Kind::within, bool_, bound.index);
    within.extent = bound.extent;
    return add(std::move(within));
  });
}

Ref KernelBuilder::both(Predicate a, Ref b) {
  if (!a || a == b) return b;
  return shared(conjunctions_, {*a, b}, [&] { return apply(Op::bitwise_and, bool_, {*a, b}); });
}

Predicate KernelBuilder::narrowed(Predicate predicate, std::span<const Bound> bounds) {
  for (const Bound& bound : bounds) predicate = both(predicate, holds(bound));
  return predicate;
}

Ref KernelBuilder::check(ValueId fault, Ref index, std::int64_t extent, Predicate predicate) {
  return add({.kind = Kind::check,
              .dtype = int64,
              .operands = {index},
              .array = fault,
              .predicate = predicate,
              .extent = extent});
}

Ref KernelBuilder::fold(graph::Combiner combiner, std::optional<Ref> so_far, Ref element) {
  const DType dtype = code_[element].dtype;
  const bool sums = combiner == graph::Combiner::sum;
  if (!so_far && !sums && combiner != graph::Combiner::prod) return element;
  if (!so_far) so_far = parameter(graph::make_literal(sums ? 0 : 1, dtype), dtype);
  return apply(op_of(combiner).value(), dtype, {*so_far, element});
}

Ref KernelBuilder::add_product(std::optional<Ref> so_far, Ref product) {
  const Ref sum = fold(graph::Combiner::sum, so_far, product);
  code_[sum].may_contract = true;
  code_[product].level = code_[sum].level;  // The two must stay together.
  code_[product].stage = code_[sum].stage;
  return sum;
}

Ref KernelBuilder::scan(graph::Combiner combiner, Ref element, bool may_overflow) {
  return add({.kind = Kind::scan,
              .dtype = code_[element].dtype,
              .operands = {element},
              .combiner = combiner,
              .may_overflow = may_overflow});
}

Ref KernelBuilder::load(ValueId array, DType dtype, const Index& address, Predicate predicate) {
  return shared(loads_, {array, address, predicate}, [&] {
    Instruction load = addressed(Kind::load, dtype, address);
    load.array = array;
    load.predicate = predicate;
    return add(std::move(load));
  });
}

Ref KernelBuilder::reduce(graph::Combiner combiner, DType dtype, Ref element,
                          const Index& position) {
  Instruction reduce{
      .kind = Kind::reduce, .dtype = graph::compute_dtype(dtype), .combiner = combiner};
  reduce.operands = {cast(element, graph::compute_dtype(code_[element].dtype))};
  reduce.may_contract = combiner == graph::Combiner::sum;
  if (finds_position(combiner)) reduce.operands.push_back(integer(position));
  const auto [first, is_new] = states_.try_emplace({element, state_of(combiner)});
  if (!is_new && code_[first->second].combiner != combiner) {
    reduce.kind = Kind::outcome;
    reduce.operands = {first->second};
  }
  const Ref result = add(std::move(reduce));
  if (is_new) first->second = result;
  return cast(result, dtype);
}

Ref KernelBuilder::store(ValueId array, DType dtype, const Index& address, Ref value, Op op,
                         Predicate predicate) {
  Instruction store = addressed(Kind::store, dtype, address);
  store.array = array;
  store.operands = {value};
  store.op = op;
  store.predicate = predicate;
  return add(std::move(store));
}

void KernelBuilder::scatter(ValueId array, DType dtype, const Index& address, Ref value, Op op,
                            Predicate predicate, bool in_runs) {
  const Ref added = store(array, dtype, address, value, op, predicate);
  const auto [low, high] = address.reach();
  const auto goes_back = [](const Index::Term& term) {
    return !term.is_axis() &&
           (term.coefficient < 0 || (term.quotient && term.quotient->range.low != 0));
  };
  code_[added].extent = std::ranges::any_of(address.terms(), goes_back) ? 0 : high - low + 1;
  code_[added].in_runs = in_runs;
}

void KernelBuilder::add_to_partial(ValueId array, std::int64_t partials, const Index& place,
                                   Ref element) {
  const Ref added = store(array, code_[element].dtype, place, element, Op::add);
  code_[added].partials = partials;
  code_[added].may_contract = true;
}

Kernel KernelBuilder::finish(Traversal traversal) {
  return collapse_axes(traversal, axes_, std::move(code_));
}

}  // namespace sinter::passes
