// cuDNN feeds its tensor cores eight channels at a time, so a network's first layer wastes most of
// them. Its one engine for that case sums in half precision.
#include <algorithm>

#include "backend/cuda/codegen/routine.hpp"
#include "calls/convolution/planar.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view thin_images;
}

namespace sinter::calls {
namespace {

// The sizes of a kernel's `ThinImages`.
struct ThinImages {
  static constexpr std::int64_t threads = 128, filters = 64, tile_rows = 8, tile_columns = 16;
  static constexpr int resident_blocks = 3;

  Planar planar;
  bool is_forward;
  std::int64_t multiprocessors;

  std::int64_t taps() const { return planar.points() * planar.channels; }
  std::int64_t tiles_down() const { return ceil_div(planar.rows, tile_rows); }
  std::int64_t tiles_across() const { return ceil_div(planar.columns, tile_columns); }
  std::int64_t tiles() const { return planar.images * tiles_down() * tiles_across(); }
  std::int64_t filter_blocks() const { return ceil_div(planar.filters, filters); }
  std::int64_t weights() const { return planar.filters * taps(); }

  // Among how many blocks the tiles are dealt. Tensor cores round towards zero, so a gradient's
  // sums must stay short.
  std::int64_t shares() const {
    constexpr std::int64_t most_summed = 64;
    const std::int64_t wave = ceil_div(resident_blocks * multiprocessors, filter_blocks());
    return std::min(tiles(), is_forward ? wave : round_up(ceil_div(tiles(), most_summed), wave));
  }

  bool suits() const {
    constexpr std::int64_t most_channels = 4, most_taps = 256, largest_patch = 32 * threads;
    return planar.channels <= most_channels && planar.filters % 8 == 0 && taps() <= most_taps &&
           reach_of(planar.down, tile_rows) * reach_of(planar.across, tile_columns) <=
               largest_patch / planar.channels &&
           tiles() >= multiprocessors && shares() * weights() <= Convolution::most_indexed &&
           2 * planar.rows * planar.columns >=
               tiles_down() * tile_rows * tiles_across() * tile_columns;
  }
};

std::optional<ThinImages> thin_images_at(const CallSite& site) {
  const auto& call = site.call<Convolution>();
  const std::optional planar = Planar::of(site);
  if (!planar || !call.sliding.channels_last || !graph::is_half(site.value.dtype) ||
      site.hardware.architecture < 80)
    return std::nullopt;
  const ThinImages thin{*planar, call.pass == Convolution::Pass::forward,
                        site.hardware.multiprocessors};
  return thin.suits() ? std::optional(thin) : std::nullopt;
}

std::vector<std::string_view> own_files() {
  return {cuda::prelude::planes, cuda::prelude::thin_images};
}

std::string declare_partials(cuda::Signature& signature, const passes::Step& step) {
  return signature.pointer(
      "f32", "partials",
      {.kind = cuda::Argument::Kind::workspace, .workspace = step.workspace.value()});
}

cuda::Generated tiles_kernel(const ThinImages& thin, const CallSite& site,
                             const passes::Step& step) {
  using namespace cuda;
  const std::string_view type = type_name(site.value.dtype);
  Signature signature(false);
  SourceWriter out;
  const std::vector fields{thin.planar.declare(signature),
                           signature.divisor("tiles_across", thin.tiles_across()),
                           signature.divisor("tiles_down", thin.tiles_down()),
                           signature.divisor("filter_blocks", thin.filter_blocks()),
                           signature.index("tiles", thin.tiles()),
                           signature.index("shares", thin.shares())};
  const std::vector arrays{signature.pointer("const u16", "first", address(site.operand_at(0))),
                           signature.pointer("const u16", "second", address(site.operand_at(1))),
                           thin.is_forward ? signature.pointer(type, "y", address(site.id))
                                           : declare_partials(signature, step)};
  out.line("const ThinImages<{}, {}, {}> thin = {{{}}};", type, thin.planar.window_types(),
           thin.planar.channels, fmt::join(fields, ", "));
  out.line("thin.{}({});", thin.is_forward ? "convolve" : "differentiate", fmt::join(arrays, ", "));
  return call_kernel("conv_of_thin_images", own_files(),
                     Grid::of(thin.shares() * thin.filter_blocks(), ThinImages::threads), out,
                     signature, {}, ThinImages::resident_blocks);
}

cuda::Generated total_kernel(const ThinImages& thin, const CallSite& site,
                             const passes::Step& step) {
  using namespace cuda;
  Signature signature(false);
  SourceWriter out;
  const std::vector arguments{
      declare_partials(signature, step), signature.index("shares", thin.shares()),
      signature.index("count", thin.weights()),
      signature.pointer(type_name(site.value.dtype), "dw", address(site.id))};
  out.line("add_partials({});", fmt::join(arguments, ", "));
  return call_kernel("add_weight_gradients", own_files(),
                     Grid::of(ceil_div(thin.weights(), 32), 1024), out, signature);
}

struct OfThinImages final : cuda::Routine {
  Verdict accept(const CallSite& site) const override {
    const std::optional thin = thin_images_at(site);
    if (!thin) return Refusal{};
    return Needs{
        {thin->is_forward ? passes::is_dense : passes::is_dense_and_aligned, passes::is_dense}};
  }

  CallStep plan(const CallSite& site) const override {
    const ThinImages thin = thin_images_at(site).value();
    return {StepKind::kernel,
            {},
            fmt::format("{}; {} tiles on the tensor cores",
                        describe(site.call<Convolution>().sliding), thin.tiles()),
            thin.is_forward ? 0 : thin.shares() * thin.weights() * itemsize(float32)};
  }

  std::vector<cuda::Generated> kernels(const CallSite& site,
                                       const passes::Step& step) const override {
    const ThinImages thin = thin_images_at(site).value();
    if (thin.is_forward) return {tiles_kernel(thin, site, step)};
    return {tiles_kernel(thin, site, step), total_kernel(thin, site, step)};
  }
};
constexpr OfThinImages of_thin_images;

}  // namespace

const Routine& convolution_of_thin_images = of_thin_images;

}  // namespace sinter::calls
