// Without TF32 or a transform, cuDNN convolves float32 as a product of matrices, and reads each
// input again for every window. A direct kernel that keeps an H100 full takes from half of its time
// to 5% more.
#include "backend/cuda/codegen/routine.hpp"
#include "calls/convolution/planar.hpp"
#include "passes/schedule/staging.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view sliding_strips;
}

namespace sinter::calls {
namespace {

// The sizes of a kernel's `Strips`.
struct Strips {
  Planar planar;
  std::int64_t length, warps, depth;

  std::int64_t filters() const { return 8 * warps; }
  std::int64_t filter_blocks() const { return ceil_div(planar.filters, filters()); }
  std::int64_t in_row() const { return ceil_div(planar.columns, length); }
  std::int64_t blocks() const {
    return ceil_div(planar.images * planar.rows * in_row(), 32) * filter_blocks();
  }

  bool fits() const {
    constexpr std::int64_t most_registers = 24;
    const std::int64_t reach = reach_of(planar.across, length);
    const std::int64_t stage =
        depth * (planar.down.window * 32 * (reach | 1) + planar.points() * (filters() + 4));
    // The results leave through the same memory.
    return reach <= most_registers && planar.down.window <= 32 &&
           2 * stage >= 32 * warps * (length | 1) &&
           2 * stage * itemsize(float32) <= passes::most_shared_bytes;
  }

  // The share of the GPU's time that goes on wanted products. The overheads are an H100's.
  double efficiency(const passes::Hardware& gpu) const {
    const auto share = [](std::int64_t part, std::int64_t whole) {
      return static_cast<double>(part) / static_cast<double>(whole);
    };
    const std::int64_t wanted = planar.images * planar.rows * planar.columns * planar.filters;
    const std::int64_t computed = round_up(blocks(), gpu.multiprocessors) * 32 * length * filters();
    const double overhead = share(1, 4 * warps) + share(2, depth * planar.points());
    return share(wanted, computed) * share(planar.channels, round_up(planar.channels, depth)) /
           (1 + overhead);
  }
};

std::optional<Strips> strips_for(const CallSite& site) {
  const auto& call = site.call<Convolution>();
  const std::optional planar = Planar::of(site);
  if (!planar || call.pass != Convolution::Pass::forward || call.sliding.channels_last ||
      site.value.dtype != float32 || site.options.fast_math || site.hardware.architecture < 80 ||
      planar->across.window < 3)
    return std::nullopt;
  std::optional<Strips> best;
  double to_beat = 0.7;  // cuDNN's engines are often worse than this, and seldom better.
  for (const std::int64_t length : {8, 7}) {
    for (const std::int64_t warps : {8, 4}) {
      for (std::int64_t depth = 1; depth <= 8; ++depth) {
        const Strips strips{*planar, length, warps, depth};
        if (!strips.fits() || strips.efficiency(site.hardware) <= to_beat) continue;
        best = strips;
        to_beat = strips.efficiency(site.hardware);
      }
    }
  }
  return best;
}

struct InStrips final : cuda::Routine {
  Verdict accept(const CallSite& site) const override {
    if (!strips_for(site)) return Refusal{};
    return Needs{{passes::is_dense, passes::is_dense}};
  }

  CallStep plan(const CallSite& site) const override {
    const Strips strips = strips_for(site).value();
    return {
        StepKind::kernel,
        {},
        fmt::format("{}; strips of {} by {} filters a block",
                    describe(site.call<Convolution>().sliding), strips.length, strips.filters())};
  }

  std::vector<cuda::Generated> kernels(const CallSite& site,
                                       const passes::Step& /*step*/) const override {
    using namespace cuda;
    const Strips strips = strips_for(site).value();
    Signature signature(false);
    SourceWriter out;
    const std::vector fields{strips.planar.declare(signature),
                             signature.divisor("filter_blocks", strips.filter_blocks()),
                             signature.divisor("strips_in_row", strips.in_row()),
                             signature.divisor("rows_in_image", strips.planar.rows)};
    const std::vector arrays{signature.pointer("const f32", "x", address(site.operand_at(0))),
                             signature.pointer("const f32", "w", address(site.operand_at(1))),
                             signature.pointer("f32", "y", address(site.id))};
    out.line("const Strips<{}, {}, {}, {}> strips = {{{}}};", strips.planar.window_types(),
             strips.length, strips.warps, strips.depth, fmt::join(fields, ", "));
    out.line("strips.convolve({});", fmt::join(arrays, ", "));
    Grid grid = Grid::of(strips.blocks(), 32 * strips.warps);
    grid.needs_idle_gpu = true;
    constexpr int resident_warps = 16;
    return {call_kernel("conv_in_strips", {prelude::planes, prelude::sliding_strips}, grid, out,
                        signature, {}, static_cast<int>(resident_warps / strips.warps))};
  }
};
constexpr InStrips in_strips;

}  // namespace

const Routine& convolution_in_strips = in_strips;

}  // namespace sinter::calls
