// A linear scan on a GPU, which reads each operand once.
#include <algorithm>
#include <array>

#include "backend/cuda/codegen/routine.hpp"
#include "calls/recurrence/tiling.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view affine_maps;
extern const std::string_view relay;
}  // namespace sinter::cuda::prelude

namespace sinter::calls {
namespace {

using namespace cuda;
using std::int64_t;

constexpr int64_t threads = 256;
// So few parts run the plain loop sooner than they compose maps.
constexpr int64_t most_turns = 16;

// If the lines alone keep the GPU busy, a block goes along its own. Otherwise each has one tile,
// and they form a `Relay`.
struct ScanStep {
  explicit ScanStep(const CallSite& site) : lines(site) {
    const int64_t multiprocessors = site.hardware.multiprocessors;
    // What registers hold. A factor that repeats leaves its share to the other operand.
    const int64_t held_bytes = lines.arrays[0].along == 0 ? 128 : 64;
    const int64_t items = held_bytes / std::max<int64_t>(itemsize(lines.dtype), 4) + 1;
    // Small blocks overlap better, but interleaved lines need the width.
    const bool is_small = !lines.are_interleaved() && lines.count >= 8 * multiprocessors;
    for (const int64_t run_bytes : {128, 64}) {
      tiling = tiling_for(lines, {is_small ? threads / 2 : threads, items}, run_bytes);
      if (tiling.tiles() == 1 || tiling.groups() >= 2 * multiprocessors) return;
    }
    // A leg must take longer to read than its result takes to reach the next. Narrower tiles have
    // more parts, and so make longer legs.
    const int64_t tiles_in_a_leg = multiprocessors / 2;  // Of all the groups together.
    if (tiling.groups() * tiling.parts < tiles_in_a_leg)
      tiling = tiling_for(lines, {threads, items}, 32);
    if (tiling.tiles() > 1)
      reach = std::max<int64_t>(ceil_div(tiles_in_a_leg, tiling.groups() * tiling.parts), 1);
  }

  // Of an `Affine`.
  int64_t map_bytes() const {
    if (!graph::is_inexact(lines.dtype)) return 2 * itemsize(lines.dtype);
    const bool has_twos = graph::real_dtype(lines.dtype) == float64;
    const int64_t number_bytes = graph::is_complex(lines.dtype) ? 16 : 8;
    return number_bytes * (has_twos ? 3 : 2);
  }

  // A link has a flag beside each word. The doubts follow the links.
  int64_t link_bytes() const {
    return tiling.tiles() * tiling.groups() * tiling.width * ceil_div(map_bytes(), 4) * 8;
  }
  int64_t workspace_bytes() const {
    return reach == 0 ? 0 : link_bytes() + round_up(tiling.groups(), 4);
  }

  Lines lines;
  Tiling tiling = {};
  int64_t reach = 0;  // As in `Relay`, or 0 if there is none.
};

void declare(LinesKernel& kernel, const ScanStep& scan) {
  constexpr std::array<std::string_view, 3> names{"a", "b", "y"};
  kernel.declare_arrays(names, &scan.tiling);
  kernel.declare_tile(scan.tiling, scan.map_bytes());
}

// After a relay, it runs the plain loop on the lines that are in doubt.
Generated scan_lines(const ScanStep& scan, const passes::Step& step) {
  LinesKernel kernel(scan.lines, step);
  if (scan.reach > 0) {
    kernel.body.line("if (!{}[blockIdx.x]) return;",
                     kernel.scratch("const bool", "doubts", scan.link_bytes()));
  }
  declare(kernel, scan);
  kernel.body.line("recurrence::scan_lines<{}, {}, {}>(tile, a, b, y);", kernel.type(),
                   scan.tiling.tiles() == 1, scan.reach > 0 || scan.tiling.parts <= most_turns);
  return kernel.finish("linear_scan", {prelude::affine_maps}, scan.tiling.groups(),
                       scan.tiling.threads());
}

Generated scan_tiles(const ScanStep& scan, const passes::Step& step) {
  const Tiling& tiling = scan.tiling;
  LinesKernel kernel(scan.lines, step);
  declare(kernel, scan);
  const std::string link = fmt::format("Link<recurrence::Affine<{}>>", kernel.type());
  const std::array relay{kernel.scratch(link, "links", 0),
                         kernel.signature.integer("pitch", tiling.groups() * tiling.width),
                         std::to_string(scan.reach)};
  kernel.body.line("recurrence::scan_tile<{}>(tile, a, b, y, {{{}}}, {});", kernel.type(),
                   fmt::join(relay, ", "), kernel.scratch("bool", "doubts", scan.link_bytes()));
  Generated generated = kernel.finish("linear_scan_relay", {prelude::affine_maps, prelude::relay},
                                      tiling.groups() * tiling.tiles(), tiling.threads());
  generated.cleared_bytes = scan.workspace_bytes();
  return generated;
}

struct ScanOnGpu final : cuda::Routine {
  Verdict accept(const CallSite& /*site*/) const override { return Needs{}; }

  CallStep plan(const CallSite& site) const override {
    const ScanStep scan(site);
    std::string text = fmt::format("{}; {}", describe(scan.lines), describe(scan.tiling));
    if (scan.tiling.tiles() > 1)
      text += scan.reach > 0 ? ", in a relay of blocks" : ", which a block takes in turn";
    return {StepKind::kernel, {}, text, scan.workspace_bytes()};
  }

  std::vector<Generated> kernels(const CallSite& site, const passes::Step& step) const override {
    const ScanStep scan(site);
    std::vector<Generated> all;
    if (scan.reach > 0) all.push_back(scan_tiles(scan, step));
    if (scan.reach == 0 || graph::is_inexact(scan.lines.dtype))
      all.push_back(scan_lines(scan, step));
    return all;
  }
};
constexpr ScanOnGpu scan_on_gpu;

}  // namespace

const passes::Routine& linear_scan_on_gpu = scan_on_gpu;

}  // namespace sinter::calls
