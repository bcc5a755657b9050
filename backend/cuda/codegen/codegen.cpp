#include "backend/cuda/codegen/codegen.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "backend/cuda/codegen/elementwise_writer.hpp"
#include "backend/cuda/codegen/interior_writer.hpp"
#include "backend/cuda/codegen/joined_body.hpp"
#include "backend/cuda/codegen/reduction_writer.hpp"
#include "backend/cuda/codegen/routine.hpp"
#include "backend/cuda/codegen/runs_writer.hpp"
#include "backend/cuda/codegen/shared_kernel.hpp"
#include "backend/cuda/codegen/tally_writer.hpp"
#include "backend/cuda/codegen/tile_writer.hpp"
#include "backend/cuda/source/custom_source.hpp"
#include "backend/cuda/steps/steps_kernel.hpp"
#include "passes/plan/overlap.hpp"

namespace sinter::cuda {
namespace {

using passes::GpuSchedule;
using passes::Kernel;

const passes::KernelStep& work_of(const passes::Step& step) {
  return std::get<passes::KernelStep>(step.work);
}

const GpuSchedule& schedule_of(const passes::Step& step) {
  return std::get<GpuSchedule>(work_of(step).schedule);
}

Grid grid_of(const GpuSchedule& schedule) {
  const bool in_clusters = schedule.sharing == passes::Sharing::cluster;
  return Grid::of(schedule.blocks(), schedule.block_threads(), in_clusters ? schedule.splits : 1);
}

KernelBody take_body(KernelText& text, Grid grid, std::optional<passes::SlotId> workspace = {}) {
  KernelBody body{text.shared.text() + text.out.text(), text.signature.take_declarations(),
                  text.signature.take_arguments(), grid};
  for (Argument& argument : body.arguments)
    argument.workspace = workspace.value_or(passes::SlotId());
  return body;
}

KernelBody write_body(const passes::Step& step, std::string_view block) {
  KernelText text(work_of(step).kernel, schedule_of(step), block);
  if (text.schedule.tiling) {
    write_tiles(text);
  } else if (store_of(text.kernel).in_runs) {
    write_runs(text);
  } else if (text.schedule.tally) {
    write_tally(text);
  } else if (text.kernel.traversal == passes::Traversal::elementwise) {
    write_elementwise(text);
  } else {
    write_reduction(text);
  }
  return take_body(text, grid_of(text.schedule), step.workspace);
}

// The frame's blocks are the slower, and so start first.
std::vector<KernelBody> frame_and_interior(const passes::Step& step) {
  const passes::Interior& interior = work_of(step).interior.value();
  const GpuSchedule& schedule = schedule_of(step);
  std::vector<KernelBody> bodies;
  if (schedule.blocks() > 0) {
    KernelText frame(work_of(step).kernel, schedule, own_block);
    write_frame(frame, interior.points);
    bodies.push_back(take_body(frame, grid_of(schedule)));
  }
  KernelText inside(interior.kernel, schedule, own_block);
  const std::int64_t blocks = write_interior(inside, interior.threads);
  bodies.push_back(take_body(inside, Grid::of(blocks, schedule.block_threads())));
  return bodies;
}

// What else decides whether two steps with one body can be one kernel.
std::pair<bool, std::string> unseen_in_body(const passes::Step& step) {
  return {schedule_of(step).wide_index, custom_definitions(work_of(step).kernel)};
}

// All but the function itself, and its declaration up to the parameters.
std::pair<Generated, std::string> begin_kernel(passes::Launch steps) {
  const passes::Step& step = steps[0];
  const Kernel& kernel = work_of(step).kernel;
  const GpuSchedule& schedule = schedule_of(step);
  Generated generated{
      .entry_point = "sinter_" + step.name,
      .function = fmt::format("using Index = {};\n\n", schedule.wide_index ? "i64" : "i32"),
      .arguments = {},
      .grid = grid_of(schedule),
      .cleared_bytes = workspace_of(kernel, schedule).states,
      .custom_ops = custom_definitions(kernel)};
  std::string head = head_of(generated, schedule.resident_blocks);
  return {std::move(generated), std::move(head)};
}

// Only the first blocks prefetch, since the others start too late to gain by it.
void add_prefetches(KernelBody& body, passes::Launch steps, std::string_view block) {
  constexpr std::int64_t least_share = 4096;
  Signature signature(false);
  std::string calls;
  std::int64_t blocks = 0;
  for (int count = 0; const passes::Step& step : steps) {
    for (const auto& [array, first, bytes, wanted] : step.prefetched) {
      const std::string name = fmt::format("early{}", count++);
      const std::int64_t share =
          std::min(std::max(graph::ceil_div(bytes, body.grid.blocks), least_share), wanted);
      const std::vector arguments{signature.pointer("const void", name, address(array, first)),
                                  signature.index(name + "_bytes", wanted),
                                  signature.index(name + "_share", share)};
      calls += fmt::format("    prefetch_share({}, {});\n", fmt::join(arguments, ", "), block);
      blocks = std::max(blocks, graph::ceil_div(wanted, share));
    }
  }
  if (blocks == 0) return;
  body.prefetches = fmt::format("  if (threadIdx.x == 0 && {} < {}) {{\n{}  }}\n", block,
                                signature.index("early_blocks", blocks), calls);
  std::ranges::move(signature.take_declarations(), std::back_inserter(body.declarations));
  std::ranges::move(signature.take_arguments(), std::back_inserter(body.arguments));
}

// For a step that is alone, or for steps that take turns.
Generated generate_one(const passes::Plan& plan, passes::Launch steps) {
  auto [kernel, head] = begin_kernel(steps);
  const std::string_view block = schedule_of(steps[0]).backwards && steps.size() == 1
                                     ? "gridDim.x - 1 - blockIdx.x"
                                     : "blockIdx.x";
  KernelBody body;
  if (steps.size() > 1) {
    std::vector<KernelBody> turns;
    for (const passes::Step& step : steps) turns.push_back(write_body(step, own_block));
    body = join(std::move(turns), steps_that_wait(plan, steps), block, kernel.function);
  } else if (work_of(steps[0]).interior) {
    body = join(frame_and_interior(steps[0]), {false, false}, block, kernel.function);
  } else {
    body = write_body(steps[0], block);
  }
  kernel.grid = body.grid;
  add_prefetches(body, steps, block);
  write_kernel(kernel, head, std::move(body));
  return std::move(kernel);
}

Generated generate_tally_ending(const passes::Step& step) {
  Generated kernel = begin_kernel({&step, 1}).first;
  KernelText text(work_of(step).kernel, schedule_of(step), "blockIdx.x");
  kernel.entry_point += "_totals";
  kernel.grid = store_of(text.kernel).in_runs ? write_ends_of_runs(text) : write_tally_ending(text);
  write_kernel(kernel, head_of(kernel, 0), take_body(text, kernel.grid, step.workspace));
  return kernel;
}

std::vector<Generated> kernels_for(const passes::Plan& plan, passes::Launch steps) {
  if (const auto* work = std::get_if<passes::FusedStep>(&steps[0].work))
    return {generate_steps(*work->fused, plan.program, steps[0])};
  if (std::holds_alternative<passes::CallStep>(steps[0].work)) {
    const passes::CallSite site = site_of(plan, steps[0]);
    return routine_at(site).kernels(site, steps[0]);
  }
  std::vector<Generated> kernels;
  if (!steps.back().joins_previous) {
    kernels.push_back(generate_one(plan, steps));
    if (schedule_of(steps[0]).tally && steps[0].workspace_bytes > 0)
      kernels.push_back(generate_tally_ending(steps[0]));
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
    auto [kernel, head] = begin_kernel({&first, 1});
    write_shared_kernel(kernel, head, bodies);
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

// Whether all the blocks can start at once, and take so long that an early start hardly counts.
bool is_one_long_wave(const Grid& grid, passes::Launch steps, const passes::Hardware& gpu) {
  constexpr std::int64_t many_bytes = 128 << 20;
  return std::int64_t{grid.blocks} * grid.threads <= gpu.multiprocessors * gpu.each.threads &&
         total(steps, &passes::Step::bytes_read) + total(steps, &passes::Step::bytes_written) >=
             many_bytes;
}

}  // namespace

std::vector<Generated> generate(const passes::Plan& plan, passes::Launch steps) {
  std::vector<Generated> kernels = kernels_for(plan, steps);
  if (!kernels.empty())
    kernels[0].grid.needs_idle_gpu |= is_one_long_wave(kernels[0].grid, steps, plan.hardware);
  return kernels;
}

}  // namespace sinter::cuda
