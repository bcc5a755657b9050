#include "passes/plan/nest_reductions.hpp"

#include <algorithm>

#include "passes/plan/make_step.hpp"
#include "passes/schedule/candidates.hpp"
#include "passes/schedule/cost.hpp"
#include "passes/schedule/small_schedule.hpp"

namespace sinter::passes {
namespace {

using Kind = Instruction::Kind;

// The estimates are rough, and sparing the memory is worth something too.
constexpr double most_slowdown = 1.3;

const Kernel* plain_kernel_of(const Step& step) {
  const auto* work = std::get_if<KernelStep>(&step.work);
  return work && step.overwrites.empty() ? &work->kernel : nullptr;
}

double clocks_of(const Step& step, const Hardware& hardware) {
  const auto& work = std::get<KernelStep>(step.work);
  return estimated_clocks(work.kernel, CostAnalysis(work.kernel),
                          std::get<GpuSchedule>(work.schedule), hardware);
}

// Where an axis of the inner kernel lies in one of the outer kernel's.
struct Place {
  std::size_t axis;
  std::int64_t step;
};

// The outer kernel must load each element that the inner one stores once, and take its axes whole.
std::optional<std::vector<Place>> places_of(const Kernel& inner, const Affine& stored,
                                            const Kernel& outer, const Affine& loaded) {
  if (inner.rows() != outer.rows() * outer.row_length() || stored.offset != loaded.offset)
    return std::nullopt;
  std::vector<Place> places;
  for (std::size_t own = 0; own < inner.kept_axes; ++own) {
    const std::int64_t stride = stored.strides[own];
    for (std::size_t axis = 0; axis < outer.extents.size() && places.size() == own; ++axis) {
      const std::int64_t unit = loaded.strides[axis];
      if (unit > 0 && stride > 0 && stride % unit == 0 &&
          outer.extents[axis] % (stride / unit * inner.extents[own]) == 0)
        places.push_back({axis, stride / unit});
    }
    if (places.size() == own) return std::nullopt;
  }
  return places;
}

Affine restated(const Affine& address, std::span<const Place> places, std::size_t axes) {
  Affine moved{address.offset, std::vector<std::int64_t>(axes)};
  for (std::size_t axis = 0; axis < places.size(); ++axis)
    moved.strides[axis] = address.strides[places[axis].axis] * places[axis].step;
  return moved;
}

// Adds an instruction to `kernel`, with its inputs as `renamed` has them.
Ref append(Kernel& kernel, Instruction any, const Table<Ref, Ref>& renamed) {
  for (Ref& operand : any.operands) operand = renamed[operand];
  for (std::optional<Ref>* input : {&any.displacement, &any.predicate}) {
    if (*input) *input = renamed[**input];
  }
  return kernel.code.add(std::move(any));
}

// The outer kernel's code follows the inner one's, with values in place of the loads of its stores.
std::optional<Kernel> nested(const Kernel& inner, const Kernel& outer) {
  if (outer.sweeps() != 1 || outer.partials() > 0 || outer.has(Kind::scan) ||
      !outer.has(Kind::reduce) || !outer.lengths.empty())
    return std::nullopt;
  Kernel both = inner;
  both.code.truncate(0);
  Table<Ref, Ref> renamed;
  std::map<ValueId, std::pair<const Instruction*, Ref>> stored;
  for (const Instruction& any : inner.code) {
    renamed.add(any.kind == Kind::store ? Ref() : append(both, any, renamed));
    if (any.kind != Kind::store) continue;
    const bool is_new = stored.try_emplace(any.array, &any, renamed[any.operands[0]]).second;
    if (!is_new || !any.is_plain_access()) return std::nullopt;
  }
  const auto is_passed = [&](const Instruction& any) {
    return any.kind == Kind::load && stored.contains(any.array);
  };
  const Instruction& first = *std::ranges::find_if(outer.code, is_passed);
  const auto places = places_of(inner, stored.at(first.array).first->address, outer, first.address);
  if (!places) return std::nullopt;
  for (std::size_t axis = 0; axis < places->size(); ++axis)
    both.outer_axes[axis] = (*places)[axis].axis >= outer.kept_axes;

  renamed.truncate(0);
  for (Instruction any : outer.code) {
    if (any.has_address()) any.address = restated(any.address, *places, both.extents.size());
    if (is_passed(any)) {
      const auto [store, value] = stored.at(any.array);
      if (!any.is_plain_access() || any.address != store->address) return std::nullopt;
      renamed.add(value);
      continue;
    }
    if (any.level != Level::uniform) {
      any.stage = any.level == Level::element                ? 1
                  : any.stage > 0 || any.kind == Kind::store ? 2
                                                             : 0;
      any.level = Level::row;
    }
    renamed.add(append(both, std::move(any), renamed));
  }
  return both;
}

// The later step that alone reads what a step writes, if that step could wait until then.
std::optional<std::size_t> only_reader(const Plan& plan, std::size_t place,
                                       const PerValue<std::vector<std::size_t>>& readers) {
  const Step& step = plan.steps[place];
  const std::vector<std::size_t>& first = readers[step.writes[0]];
  const auto is_shared = [&](ValueId id) { return readers[id] != first; };
  if (first.size() != 1 || first[0] == plan.steps.size() ||
      std::ranges::any_of(step.writes, is_shared))
    return std::nullopt;
  for (const ValueId read : step.reads) {
    for (const std::size_t other : readers[read]) {
      if (other > place && other < first[0] && !plan.steps[other].overwrites.empty())
        return std::nullopt;
    }
  }
  return first[0];
}

}  // namespace

void nest_reductions(Plan& plan) {
  PerValue<std::vector<std::size_t>> readers(plan.program.values.size());
  for (std::size_t place = 0; place < plan.steps.size(); ++place) {
    for (const ValueId read : plan.steps[place].reads) readers[read].push_back(place);
  }
  for (const Alias& output : plan.outputs) readers[output.base].push_back(plan.steps.size());
  for (std::size_t place = 0; place < plan.steps.size(); ++place) {
    Step& step = plan.steps[place];
    const Kernel* inner = plain_kernel_of(step);
    if (!inner || inner->is_nested() || is_small(*inner, plan.hardware) || !as_contraction(*inner))
      continue;
    const std::optional<std::size_t> reader = only_reader(plan, place, readers);
    const Kernel* outer = reader ? plain_kernel_of(plan.steps[*reader]) : nullptr;
    std::optional<Kernel> both = outer ? nested(*inner, *outer) : std::nullopt;
    if (!both || !both->is_nested() ||
        candidates(*both, CostAnalysis(*both), plan.hardware).empty())
      continue;
    std::vector<ValueId> computed;
    std::ranges::set_union(step.computed, plan.steps[*reader].computed,
                           std::back_inserter(computed));
    Step joined = kernel_step(plan.program, {std::move(*both), std::move(computed)}, plan.hardware);
    // Blocks cannot then share the terms of a result, which they must if the results are few.
    const double apart =
        clocks_of(step, plan.hardware) + clocks_of(plan.steps[*reader], plan.hardware);
    if (clocks_of(joined, plan.hardware) > most_slowdown * apart) continue;
    plan.steps[*reader] = std::move(joined);
    step.computed.clear();
  }
  std::erase_if(plan.steps, [](const Step& step) { return step.computed.empty(); });
}

}  // namespace sinter::passes
