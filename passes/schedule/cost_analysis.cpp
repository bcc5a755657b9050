#include "passes/schedule/cost_analysis.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace sinter::passes {
namespace {

using Kind = Instruction::Kind;

constexpr double unrolled_instructions = 4000;  // Bounds compile time.
constexpr int most_items = 32;

// In instructions.
struct CombinerCost {
  double element, batch, merge;
};

CombinerCost cost_of(graph::Combiner combiner) {
  switch (state_of(combiner)) {
    case graph::Combiner::prod: return {14, 10, 10};
    case graph::Combiner::argmin:
    case graph::Combiner::argmax: return {5, 0, 10};
    case graph::Combiner::welford: return {5, 20, 40};
    case graph::Combiner::sum_exp: return {13, 20, 60};
    default: return {1, 2, 2};
  }
}

// Whether `sum` is another's second run, on shrunk terms. Its addition takes in the shrinking, and
// its merges overlap with the other's.
bool is_second_run(const Kernel& kernel, const Instruction& sum) {
  const Instruction& term = kernel[sum.operands[0]];
  return sum.may_contract && term.op == graph::Op::multiply &&
         kernel[term.operands[1]].kind == Kind::parameter &&
         std::ranges::any_of(kernel.code, [&](const Instruction& other) {
           return other.kind == Kind::reduce && other.operands[0] == term.operands[0];
         });
}

Table<Ref, bool> varies_with_lane(const Kernel& kernel) {
  Table<Ref, bool> varies;
  for (const Instruction& instruction : kernel.code) {
    bool any = instruction.has_address() && instruction.address.strides[kernel.lane_axis()] != 0;
    instruction.for_each_input([&](Ref input) { any = any || varies[input]; });
    varies.add(any || instruction.kind == Kind::reduce);
  }
  return varies;
}

CostAnalysis::Work work_of(const Kernel& kernel, const std::vector<Section>& sections) {
  const Table<Ref, bool> varies = varies_with_lane(kernel);
  CostAnalysis::Work work;
  for (const Section& section : sections) {
    if (section.level != kernel.inner_level()) continue;
    bool loads = false;
    for (const Ref ref : section.code) {
      if (kernel[ref].op == graph::Op::draw && varies[ref]) {
        work.draws.push_back(ref);
        continue;
      }
      (varies[ref] ? work.instructions : work.shared_instructions) +=
          instructions_of(kernel, kernel[ref]);
      if (kernel[ref].accesses_memory() && kernel[ref].partials == 0) work.accesses.push_back(ref);
      if (kernel[ref].kind == Kind::scan) ++work.phases;
      loads = loads || kernel[ref].kind == Kind::load;
    }
    work.phases += loads ? 2 : 1;
  }
  return work;
}

// Further loads from one array mostly hit the cache, unless they are unrolled. Of predicated loads
// few take place.
void count_loads(const Kernel& kernel, CostAnalysis& analysis) {
  const std::vector<Ref>& accesses = analysis.holding_rows.accesses;
  analysis.vector_loads = vectorize_loads(kernel, accesses);
  std::set<ValueId> arrays;
  std::int64_t widest_predicated = 0;
  for (const Ref ref : accesses) {
    const Instruction& load = kernel[ref];
    if (load.kind != Kind::load) continue;
    if (load.predicate) {
      widest_predicated = std::max(widest_predicated, itemsize(load.dtype));
    } else if (load.address.strides[kernel.lane_axis()] == 0 && !load.displacement) {
      analysis.bytes_broadcast += itemsize(load.dtype);
    } else if (arrays.insert(load.array).second || analysis.vector_loads.contains(ref)) {
      analysis.bytes_loaded += itemsize(load.dtype);
      analysis.bytes_loaded_singly += register_bytes(load.dtype);
      if (analysis.sweeps == 1 && kernel.rows() > 1 && kernel.traversal == Traversal::rows &&
          kernel.footprint(load) <= kernel.row_length() * itemsize(load.dtype))
        analysis.bytes_of_vectors += itemsize(load.dtype);
    }
  }
  analysis.bytes_loaded = std::max(analysis.bytes_loaded, widest_predicated);
  analysis.bytes_loaded_singly = std::max(analysis.bytes_loaded_singly, widest_predicated);
}

// The most bytes of one element that must outlast a sweep.
std::int64_t bytes_held_by(const Kernel& kernel, const std::vector<Section>& sections) {
  Table<Ref, bool> wanted_later(kernel.code.size());
  std::int64_t live = 0;
  std::int64_t most = 0;
  for (const Section& section : sections | std::views::reverse) {
    if (section.level != Level::element) continue;
    for (const Ref ref : section.code | std::views::reverse) {
      if (wanted_later[ref]) live -= register_bytes(kernel[ref].dtype);
      kernel[ref].for_each_input([&](Ref input) {
        if (kernel[input].level != Level::element || wanted_later[input]) return;
        wanted_later[input] = true;
        live += register_bytes(kernel[input].dtype);
      });
    }
    most = std::max(most, live);
  }
  return most;
}

std::int64_t row_bytes_of(const Kernel& kernel) {
  std::set<Ref> used_in_sweeps;
  for (const Instruction& instruction : kernel.code) {
    if (instruction.level != Level::element) continue;
    instruction.for_each_input([&](Ref input) {
      if (kernel[input].level == Level::row) used_in_sweeps.insert(input);
    });
  }
  std::int64_t bytes = 0;
  for (const Ref ref : used_in_sweeps) bytes += register_bytes(kernel[ref].dtype);
  return bytes;
}

}  // namespace

double instructions_of(const Kernel& kernel, const Instruction& instruction) {
  switch (instruction.kind) {
    case Kind::apply:
      if (instruction.by_reciprocal) return itemsize(instruction.dtype) == 8 ? 20 : 6;
      return graph::cost(instruction.op, kernel[instruction.operands.back()].dtype);
    case Kind::reduce:
      if (is_second_run(kernel, instruction)) return 0;
      return cost_of(instruction.combiner).element *
             (graph::is_complex(kernel[instruction.operands[0]].dtype) ? 4 : 1);
    case Kind::scan: return instruction.combiner == graph::Combiner::prod ? 30 : 8;
    case Kind::check: return 8;
    case Kind::coordinate:
    case Kind::within: return 2;
    default: return 0;
  }
}

CostAnalysis::CostAnalysis(const Kernel& kernel)
    : sweeps(kernel.sweeps()), scans(kernel.has(Kind::scan)) {
  if (const auto largest = anchor(kernel)) itemsize = sinter::itemsize(kernel[*largest].dtype);
  if (std::optional found = as_contraction(kernel)) contraction.emplace(kernel, std::move(*found));
  const std::vector<Section> held = sections(kernel, true);
  holding_rows = work_of(kernel, held);
  reading_again = sweeps > 1 ? work_of(kernel, sections(kernel, false)) : holding_rows;
  count_loads(kernel, *this);
  bytes_held = bytes_held_by(kernel, held);
  row_bytes = row_bytes_of(kernel);
  double size = 1;
  for (const Instruction& instruction : kernel.code) {
    const double own = instruction.accesses_memory() ? 2 : instructions_of(kernel, instruction);
    if (instruction.kind == Kind::reduce || instruction.kind == Kind::scan) size += 4;
    if (instruction.level == kernel.inner_level() || instruction.kind == Kind::reduce) {
      size += own;
    } else if (instruction.level == Level::row) {
      row_instructions += own;
      if (instruction.accesses_memory()) row_traffic += kernel.footprint(instruction);
    }
    if (instruction.partials > 0) bytes_totalled += register_bytes(instruction.dtype);
    if (instruction.kind == Kind::scan) {
      const bool has_exponent =
          instruction.combiner == graph::Combiner::prod && graph::is_inexact(instruction.dtype);
      bytes_scanned =
          std::max(bytes_scanned, has_exponent ? 2 * register_bytes(instruction.dtype) : 0);
    }
    if (instruction.kind != Kind::reduce) continue;
    batch_instructions += cost_of(instruction.combiner).batch;
    if (!is_second_run(kernel, instruction))
      merge_instructions += cost_of(instruction.combiner).merge;
  }
  most_unrolled = power_of_two_within(static_cast<std::int64_t>(unrolled_instructions / size));
}

int CostAnalysis::items_for(std::int64_t bytes, int lanes) const {
  const std::int64_t per_chunk = std::max<std::int64_t>(bytes_loaded, 2) * lanes + bytes_broadcast;
  return power_of_two(graph::ceil_div(bytes, per_chunk), 1,
                      power_of_two_within(std::min(most_unrolled / lanes, most_items)));
}

int power_of_two(std::int64_t wanted, std::int64_t least, std::int64_t most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp(wanted, least, most))));
}

int power_of_two_within(std::int64_t limit) {
  return static_cast<int>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(limit, 1))));
}

}  // namespace sinter::passes
