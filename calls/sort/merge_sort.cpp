// A GPU's sort of any number of lines at once.
#include <algorithm>
#include <bit>

#include "backend/cuda/codegen/call_kernel.hpp"
#include "backend/cuda/codegen/routine.hpp"
#include "calls/sort/call.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view sorting;
}

namespace sinter::calls {
namespace {

using namespace cuda;

constexpr int threads = 256;

// Each thread sorts `items` elements, and a `team` of them merges theirs into a tile. Each of the
// `passes` then merges neighbouring runs of a line, through memory.
struct Merging {
  int items, team, passes;
};

// An odd count keeps the threads' elements in different banks of shared memory.
Merging merging_for(const SortStep& step) {
  const std::int64_t most_items = itemsize(step.dtype) > 8 ? 9 : 17;
  const auto wanted = std::bit_ceil(static_cast<std::uint64_t>(ceil_div(step.length, most_items)));
  const auto team = static_cast<int>(std::min<std::uint64_t>(wanted, threads));
  const auto items = static_cast<int>(std::min(ceil_div(step.length, team) | 1, most_items));
  const auto tiles = static_cast<std::uint64_t>(ceil_div(step.length, std::int64_t{team} * items));
  return {.items = items, .team = team, .passes = static_cast<int>(std::bit_width(tiles - 1))};
}

// The room for all the keys, in a size that keeps what follows aligned.
std::int64_t key_bytes(const SortStep& step) {
  return round_up(step.lines * step.length * itemsize(step.dtype), 16);
}

std::int64_t workspace_for_merges(const SortStep& step) {
  if (merging_for(step).passes == 0) return 0;
  if (!step.sort.gives_positions) return key_bytes(step);
  return 2 * key_bytes(step) + step.lines * step.length * itemsize(int64);
}

class SortWriter {
 public:
  SortWriter(const SortStep& sort, const passes::Step& step)
      : sort_(sort),
        merging_(merging_for(sort)),
        workspace_(step.workspace.value_or(passes::SlotId())),
        type_(type_name(sort_.dtype == bool_ ? uint8 : sort_.dtype)),
        tile_(std::int64_t{threads} * merging_.items),
        tiles_(ceil_div(sort_.length, tile_)) {}

  Generated sort_tiles() const {
    Signature signature(false);
    const std::vector arguments{
        signature.pointer(fmt::format("const {}", type_), "from", address(sort_.source)),
        sequence(signature, "to", 0),
        signature.integer("lines", sort_.lines),
        signature.integer("length", sort_.length),
        signature.index("team", merging_.team),
        signature.divisor("tiles", tiles_),
        signature.divisor("run", tile_),
        signature.divisor("last_run", sort_.length - (tiles_ - 1) * tile_)};
    const std::int64_t groups = ceil_div(sort_.lines, threads / merging_.team);
    return kernel("sort_tiles", signature, arguments, groups * tiles_);
  }

  Generated merge_runs(int pass) const {
    Signature signature(false);
    const std::vector<std::string> arguments{
        sequence(signature, "from", pass - 1),         sequence(signature, "to", pass),
        signature.integer("length", sort_.length),     signature.divisor("tiles", tiles_),
        signature.index("run_tiles", 1 << (pass - 1)), "shares"};
    return kernel("merge_runs", signature, arguments, sort_.lines * tiles_);
  }

 private:
  // What a pass writes. Passes take turns with two places, such that the last writes the result.
  std::string sequence(Signature& signature, const std::string& name, int pass) const {
    const int to_come = merging_.passes - pass;
    const Argument result = address(sort_.result);
    const auto scratch = [&](std::int64_t copies) {
      return Argument{.kind = Argument::Kind::workspace,
                      .workspace = workspace_,
                      .offset = copies * key_bytes(sort_)};
    };
    Argument keys = to_come % 2 == 0 ? result : scratch(0);
    Argument positions;
    if (sort_.sort.gives_positions) {
      keys = to_come == 0 ? Argument() : scratch(to_come % 2);
      positions = to_come % 2 == 0 ? result : scratch(2);
    }
    const std::string keys_name = signature.pointer(type_, name + "_keys", keys);
    return fmt::format("{{{}, {}}}", keys_name,
                       signature.pointer("i64", name + "_positions", positions));
  }

  Generated kernel(std::string_view function, Signature& signature,
                   const std::vector<std::string>& arguments, std::int64_t blocks) const {
    SourceWriter body;
    body.line("__shared__ {} keys[{}];", type_, tile_ + 1);
    body.line("__shared__ u16 places[{}];", sort_.sort.gives_positions ? tile_ : 1);
    body.line("__shared__ i64 shares[2];");
    body.line("Sorter<{}, {}, {}, {}, {}> sorter = {{keys, places}};", type_, sort_.sort.descending,
              sort_.sort.gives_positions, threads, merging_.items);
    body.line("sorter.{}({});", function, fmt::join(arguments, ", "));
    return call_kernel(function, {prelude::sorting}, Grid::of(blocks, threads), body, signature);
  }

  const SortStep& sort_;
  Merging merging_;
  passes::SlotId workspace_;
  std::string_view type_;
  std::int64_t tile_;
  std::int64_t tiles_;  // Of one line.
};

struct ByMerging final : cuda::Routine {
  Verdict accept(const CallSite& /*site*/) const override { return Needs{{passes::is_dense}}; }

  CallStep plan(const CallSite& site) const override {
    const SortStep sort(site);
    const auto [items, team, passes] = merging_for(sort);
    std::string text = fmt::format("{}; merged in tiles of {} x {}", describe(sort), team, items);
    if (passes > 0) text += fmt::format(", and in {} more pass{}", passes, passes > 1 ? "es" : "");
    return {StepKind::sort, {}, text, workspace_for_merges(sort)};
  }

  std::vector<Generated> kernels(const CallSite& site, const passes::Step& step) const override {
    const SortStep sort(site);
    const SortWriter writer(sort, step);
    std::vector<Generated> all{writer.sort_tiles()};
    for (int pass = 1; pass <= merging_for(sort).passes; ++pass)
      all.push_back(writer.merge_runs(pass));
    return all;
  }
};
constexpr ByMerging by_merging;

}  // namespace

const passes::Routine& sort_by_merging = by_merging;

}  // namespace sinter::calls
