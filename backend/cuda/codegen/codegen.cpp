#include "backend/cuda/codegen/codegen.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "backend/cuda/codegen/custom_source.hpp"
#include "backend/cuda/codegen/elementwise_writer.hpp"
#include "backend/cuda/codegen/reduction_writer.hpp"
#include "backend/cuda/codegen/routine.hpp"
#include "backend/cuda/codegen/section_writer.hpp"
#include "backend/cuda/codegen/shared_kernel.hpp"
#include "backend/cuda/prelude/prelude.hpp"
#include "graph/base/api_scope.hpp"

namespace sinter::cuda {
namespace {

using graph::Op;
using passes::GpuSchedule;
using passes::Instruction;
using Kind = Instruction::Kind;

// Only the parts that a kernel uses, since NVRTC must parse them all.
std::vector<std::string_view> preludes_for(const passes::Kernel& kernel,
                                           const GpuSchedule& schedule) {
  const auto any = [&](auto&& test) { return std::ranges::any_of(kernel.code, test); };
  const auto applies = [&](Op op) { return any([&](const Instruction& i) { return i.op == op; }); };
  const bool sweeps = kernel.traversal != passes::Traversal::elementwise;
  std::vector parts{prelude::types, prelude::real};
  if (any([](const Instruction& i) { return graph::is_complex(i.dtype); })) {
    parts.push_back(prelude::complex);
  }
  parts.push_back(prelude::prelude);
  if (applies(Op::sorts_before)) parts.push_back(prelude::order);
  if (applies(Op::draw) || applies(Op::high_product) || applies(Op::probit)) {
    parts.insert(parts.end(), {prelude::random, prelude::drawing});
  }
  if (sweeps) parts.insert(parts.end(), {prelude::combiners, prelude::merging});
  if (any(revisits)) parts.push_back(prelude::revisiting);
  if (schedule.sharing == passes::Sharing::cluster) parts.push_back(prelude::cluster);
  if (kernel.has(Kind::scan)) parts.push_back(prelude::scan);
  if (schedule.staging != passes::Staging::none) parts.push_back(prelude::staging);
  if (schedule.shares_reciprocals) parts.push_back(prelude::division);
  if (kernel.has(Kind::within) || kernel.has(Kind::check) || any([](const Instruction& i) {
        return i.kind == Kind::store && !i.is_plain_access() && i.partials == 0;
      })) {
    parts.push_back(prelude::indexing);
  }
  return parts;
}

Grid grid_of(const GpuSchedule& schedule) {
  const bool in_clusters = schedule.sharing == passes::Sharing::cluster;
  return Grid::of(schedule.blocks(), schedule.block_threads(), in_clusters ? schedule.splits : 1);
}

KernelBody write_body(const passes::Step& step, std::string_view block) {
  KernelText text(std::get<passes::KernelStep>(step.work), block);
  if (text.kernel.traversal == passes::Traversal::elementwise) {
    write_elementwise(text);
  } else {
    write_reduction(text);
  }
  KernelBody body{text.shared.text() + text.out.text(), text.signature.take_declarations(),
                  text.signature.take_arguments(), grid_of(text.schedule)};
  for (Argument& argument : body.arguments)
    argument.workspace = step.workspace.value_or(passes::SlotId());
  return body;
}

// What else decides whether two steps with one body can be one kernel.
std::pair<bool, std::string> unseen_in_body(const passes::Step& step) {
  const auto& [kernel, schedule] = std::get<passes::KernelStep>(step.work);
  return {std::get<GpuSchedule>(schedule).wide_index, custom_definitions(kernel)};
}

// All but the function itself, and its declaration up to the parameters.
std::pair<Generated, std::string> begin_kernel(const passes::Step& step) {
  const auto& [kernel, any_schedule] = std::get<passes::KernelStep>(step.work);
  const auto& schedule = std::get<GpuSchedule>(any_schedule);
  Generated generated{
      .entry_point = "sinter_" + step.name,
      .function = fmt::format("using Index = {};\n\n", schedule.wide_index ? "i64" : "i32"),
      .arguments = {},
      .preludes = preludes_for(kernel, schedule),
      .grid = grid_of(schedule),
      .cleared_bytes = workspace_of(kernel, schedule).states,
      .custom_ops = custom_definitions(kernel)};
  std::string head = head_of(generated, schedule.resident_blocks);
  return {std::move(generated), std::move(head)};
}

Generated generate_alone(const passes::Step& step) {
  auto [kernel, head] = begin_kernel(step);
  const bool backwards =
      std::get<GpuSchedule>(std::get<passes::KernelStep>(step.work).schedule).backwards;
  write_kernel(kernel, head,
               write_body(step, backwards ? "gridDim.x - 1 - blockIdx.x" : "blockIdx.x"));
  return std::move(kernel);
}

}  // namespace

Grid Grid::of(std::int64_t blocks, std::int64_t threads, std::int64_t cluster) {
  if (blocks > std::numeric_limits<std::int32_t>::max())
    graph::fail<LimitError>("a kernel would need 2^31 blocks or more; evaluate the array in parts");
  return {static_cast<unsigned>(blocks), static_cast<unsigned>(threads),
          static_cast<unsigned>(cluster)};
}

std::string Generated::own_source() const {
  return fmt::format("{}namespace sinter::scalar {{\n\n{}\n}}  // namespace sinter::scalar\n",
                     custom_ops, function);
}

std::string Generated::complete_source() const {
  return fmt::format(
      "// Generated by Sinter. Compile with --fmad=false, so that each operation rounds by "
      "itself.\n{}\n{}",
      fmt::join(preludes, ""), own_source());
}

std::vector<Generated> generate(const passes::Plan& plan, passes::Launch steps) {
  if (std::holds_alternative<passes::CallStep>(steps[0].work)) {
    const passes::CallSite site = site_of(plan, steps[0]);
    return routine_at(site).kernels(site, steps[0]);
  }
  std::vector<Generated> kernels;
  if (steps.size() == 1) {
    kernels.push_back(generate_alone(steps[0]));
    return kernels;
  }
  struct Alike {
    const passes::Step& first;
    std::vector<KernelBody> bodies = {};
  };
  std::vector<Alike> all;
  for (const passes::Step& step : steps) {
    KernelBody body = write_body(step, own_block);
    const std::size_t most = most_parts(body);
    const auto found = std::ranges::find_if(all, [&](const Alike& alike) {
      const KernelBody& other = alike.bodies[0];
      return alike.bodies.size() < most && other.grid.threads == body.grid.threads &&
             other.text == body.text && other.declarations == body.declarations &&
             unseen_in_body(alike.first) == unseen_in_body(step);
    });
    (found != all.end() ? *found : all.emplace_back(Alike{step})).bodies.push_back(std::move(body));
  }
  for (const auto& [first, bodies] : all) {
    auto [kernel, head] = begin_kernel(first);
    write_shared_kernel(kernel, head, bodies);
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

}  // namespace sinter::cuda
