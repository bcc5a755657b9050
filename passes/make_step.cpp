#include "passes/make_step.hpp"

#include <algorithm>
#include <map>

#include "passes/gpu/choose_schedule.hpp"
#include "passes/lower.hpp"
#include "passes/place_operands.hpp"

namespace sinter::passes {
namespace {

using Kind = Instruction::Kind;

// The first few distinct ops, the reductions and costly functions for choice: "max_exp_sum".
std::string kernel_name(const Program& program, const std::vector<ValueId>& computed) {
  constexpr std::size_t most_words = 4;
  std::vector<std::string_view> words;
  for (const bool notable_only : {true, false}) {
    for (const ValueId id : computed) {
      const Value& value = program[id];
      const auto* map = value.as<graph::Map>();
      const bool notable =
          is<graph::Reduce, graph::Fold, graph::Scan, graph::Gather, graph::Update, graph::Scatter>(
              value.recipe) ||
          (map && info(map->op).cost >= 8);
      const std::string_view word = graph::name(value.recipe);
      if ((notable || !notable_only) && !graph::is_view(value.recipe) &&
          words.size() < most_words && std::ranges::find(words, word) == words.end()) {
        words.push_back(word);
      }
    }
    if (!words.empty()) break;
  }
  std::string name;
  for (const std::string_view word : words) name.append(name.empty() ? "" : "_").append(word);
  return name.empty() ? "copy" : name;
}

Step kernel_step(const Program& program, Lowered lowered, const Hardware& hardware) {
  Step step{KernelStep{std::move(lowered.kernel), {}}, kernel_name(program, lowered.computed),
            std::move(lowered.computed)};
  auto& [kernel, schedule] = std::get<KernelStep>(step.work);
  if (hardware.is_gpu()) {
    schedule = schedule_for_gpu(kernel, hardware);
    step.workspace_bytes = workspace_of(kernel, std::get<GpuSchedule>(schedule)).bytes;
  } else {
    schedule = schedule_for_cpu(kernel, hardware);
  }

  std::map<ValueId, std::int64_t> loaded;
  for (const Instruction& instruction : kernel.code) {
    if (instruction.kind == Kind::load) loaded[instruction.array] += kernel.footprint(instruction);
    if (instruction.kind != Kind::store) continue;
    if (std::ranges::find(step.writes, instruction.array) == step.writes.end()) {
      step.writes.push_back(instruction.array);
    }
    step.bytes_written += kernel.footprint(instruction);
  }
  for (const auto& [array, bytes] : loaded) {
    step.reads.push_back(array);
    step.bytes_read += std::min(bytes, program[array].bytes());
  }
  return step;
}

GemmStep gemm_step(const Program& program, ValueId id) {
  const Value& product = program[id];
  const auto matrices = [&](ValueId operand) {
    return as_matrices(alias(program, operand), program[operand].shape).value();
  };
  const Shape& left = program[product.operands[0]].shape;
  const std::int64_t m = left[left.size() - 2];
  const std::int64_t n = product.shape[left.size() - 1];
  GemmStep gemm{product.dtype,
                product.size() / (m * n),
                m,
                n,
                left[left.size() - 1],
                matrices(product.operands[0]),
                matrices(product.operands[1]),
                id};
  // A stack of matrices times one matrix is a single taller product.
  if (gemm.b.batch_stride == 0 && !gemm.a.transposed && gemm.a.batch_stride == m * gemm.a.leading) {
    gemm.m *= std::exchange(gemm.batch, 1);
  }
  return gemm;
}

BatchNormStep batch_norm_step(const Program& program, ValueId id) {
  using graph::BatchNorm;
  const Value& call = program[id];
  const auto& [eps, axis] = *call.as<BatchNorm>();
  const std::int64_t outer = graph::element_count(call.shape, (1ULL << axis) - 1);
  return {call.dtype,
          outer,
          call.shape[axis],
          call.size() / outer / call.shape[axis],
          eps,
          alias(program, call.operands[0]),
          alias(program, call.operands[1]),
          alias(program, call.operands[2]),
          result_of(id, BatchNorm::y),
          result_of(id, BatchNorm::mean),
          result_of(id, BatchNorm::inv_std)};
}

Step bare_call_step(const Program& program, ValueId id, const Hardware& hardware) {
  if (is<graph::Gemm>(program[id].recipe)) return {gemm_step(program, id)};
  if (is<graph::BatchNorm>(program[id].recipe)) return {batch_norm_step(program, id)};
  const SortStep sort = sort_step(program, id, hardware);
  return {.work = sort, .workspace_bytes = sort.workspace_bytes};
}

Step call_step(const Program& program, const Group& group, const Hardware& hardware) {
  const ValueId id = group.members[0].value;
  const Value& call = program[id];
  Step step = bare_call_step(program, id, hardware);
  step.name = graph::name(call.recipe);
  for (std::size_t operand = 0; operand < call.operands.size(); ++operand) {
    const ValueId array = group.reads[operand].source;
    step.reads.push_back(array);
    step.bytes_read += std::min(program[call.operands[operand]].bytes(), program[array].bytes());
  }
  for (const Member& member : group.members) {
    step.computed.push_back(member.value);
    if (is<graph::BatchNorm>(program[member.value].recipe)) continue;
    step.writes.push_back(member.value);
    step.bytes_written += program[member.value].bytes();
  }
  return step;
}

}  // namespace

Step make_step(const Program& program, const Fusion& fusion, const Group& group,
               const Hardware& hardware) {
  const Value& first = program[group.members[0].value];
  if (graph::is_call(first.recipe)) return call_step(program, group, hardware);
  Step step = kernel_step(program, lower(program, fusion, group), hardware);
  if (first.in_place && !is<graph::Blank>(program[first.operands[0]].recipe)) {
    step.overwrites = first.operands[0];
    step.reads.push_back(first.operands[0]);
  }
  return step;
}

}  // namespace sinter::passes
