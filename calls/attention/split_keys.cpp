#include "calls/attention/split_keys.hpp"

#include <algorithm>

#include "backend/cuda/codegen/call_kernel.hpp"
#include "backend/cuda/codegen/routine.hpp"
#include "calls/attention/call.hpp"
#include "passes/schedule/cost_analysis.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view split_keys;
}

namespace sinter::calls {
namespace {

// How the work is dealt out. split_keys.cuh has the terms.
class KeySplit {
 public:
  explicit KeySplit(const CallSite& site)
      : site_(site),
        settings_(site.call<Attention>().settings),
        q_(site.operand(0).shape),
        v_(site.operand(2).shape),
        dtype_(site.operand(0).dtype),
        wide_(graph::compute_dtype(dtype_)) {
    constexpr std::int64_t short_cache = 1536, most_splits = 32;
    const std::int64_t multiprocessors = site.hardware.multiprocessors;
    const std::int64_t keys = v_[2], key_heads = v_[0] * v_[1], asking = q_[1] / v_[1] * q_[2];
    lanes_ = static_cast<int>(passes::vector_bytes / itemsize(dtype_));
    if (!takes_vectors(0) || !takes_vectors(1) || !takes_vectors(2)) lanes_ = 1;
    const std::int64_t steps = std::max(q_[3], v_[3]) / lanes_;
    team_ = passes::power_of_two(steps, 1, passes::warp_size);
    chunks_ = static_cast<int>(ceil_div(steps, team_));
    items_ = std::clamp((lanes_ > 1 ? 4 : 8) / chunks_, 1, 4);

    // Rows in one block share their loads, which pays only once the device is busy.
    const std::int64_t fit = std::min<std::int64_t>(128 / (itemsize(wide_) * chunks_ * lanes_), 4);
    const bool is_brief = keys <= short_cache && key_heads * asking <= 2 * multiprocessors;
    rows_ = static_cast<int>(is_brief ? 1 : ceil_div(asking, ceil_div(asking, fit)));
    tiles_ = ceil_div(asking, rows_);
    groups_ = key_heads * tiles_;
    // Larger blocks leave the last of them fewer splits to merge.
    int most_threads = is_brief || groups_ < multiprocessors ? 512 : 128;
    while (most_threads / passes::warp_size * pitch() * itemsize(wide_) > 48 << 10)
      most_threads /= 2;
    threads_ =
        passes::power_of_two(ceil_div(keys * team_, items_), passes::warp_size, most_threads);
    const std::int64_t resident = multiprocessors * 512 / threads_;
    splits_ = std::clamp<std::int64_t>(
        resident / groups_, 1,
        std::min(ceil_div(keys * team_, std::int64_t{threads_} * items_), most_splits));
  }

  CallStep step() const {
    return {StepKind::kernel,
            {},
            fmt::format("{}; {} blocks of {} threads, {} queries a block, the keys split {} ways",
                        describe(settings_, {q_, v_}), groups_ * splits_, threads_, rows_, splits_),
            splits_ > 1 ? groups_ * splits_ * pitch() * itemsize(wide_) : 0};
  }

  cuda::Generated kernel(const passes::Step& step) const {
    using cuda::type_name;
    cuda::Signature signature(false);
    cuda::SourceWriter early, out;
    early.line("Index split = blockIdx.x;");
    early.line("const Index group = take_digit(split, {});", signature.divisor("groups", groups_));
    early.line("Index batch = group;");
    early.line("const Index tile = take_digit(batch, {});", signature.divisor("tiles", tiles_));
    early.line("const Index key_head = take_digit(batch, {});",
               signature.divisor("key_heads", v_[1]));
    early.line("const SplitKeys<{}, {}, {}, {}, {}, {}, {}, {}, {}> own = {{", type_name(dtype_),
               type_name(wide_), type_name(settings_.has_mask ? site_.operand(3).dtype : bool_),
               threads_, team_, lanes_, chunks_, items_, rows_);
    for (std::size_t operand = 0; const char* name : {"q", "k", "v", "mask"}) {
      const bool exists = operand < 3 || settings_.has_mask;
      early.line("    {{{}}},", exists ? heads(signature, name, operand++) : "");
    }
    const std::vector fields{
        signature.pointer(type_name(dtype_), "result", cuda::address(site_.id)),
        std::to_string(q_[3]),
        std::to_string(v_[3]),
        signature.index("heads_a_key", q_[1] / v_[1]),
        q_[2] == 1 ? std::string("1") : signature.index("queries", q_[2]),
        signature.number("scale", {graph::make_literal(settings_.scale, wide_), wide_})};
    early.line("    {}, {}, {}, {}, batch, key_head, tile * {}, split}};", fmt::join(fields, ", "),
               settings_.causal, settings_.has_mask, settings_.is_by_hand, rows_);
    std::string length = signature.integer("keys", keys());
    early.line("own.prefetch_keys(split, {});", length);

    if (settings_.has_key_lengths) {
      const Alias lengths = site_.operand_at(site_.value.operands.size() - 1);
      length = signature.pointer("const i64", "key_lengths", cuda::address(lengths));
      length += fmt::format("[batch * {}]",
                            signature.integer("length_stride", lengths.layout.strides[0]));
    }
    out.line("__shared__ {} shown[{}];", type_name(wide_), threads_ / passes::warp_size * pitch());
    out.line("own.run({}, {}, {});", length, signature.index("heads", q_[1]),
             splits_ > 1 ? sharing(signature, step) : "1, shown, nullptr, nullptr");
    return cuda::call_kernel("attention", {cuda::prelude::split_keys},
                             cuda::Grid::of(groups_ * splits_, threads_), out, signature, early);
  }

 private:
  graph::SymInt keys() const { return site_.program.lengths.of(v_[2]); }
  std::int64_t pitch() const { return std::int64_t{rows_} * (team_ * chunks_ * lanes_ + 2); }

  bool takes_vectors(std::size_t operand) const {
    const auto [offset, strides] = site_.operand_at(operand).layout;
    const Shape& shape = site_.operand(operand).shape;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (shape[axis] > 1 && strides[axis] % lanes_ != 0) return false;
    }
    return strides[3] == 1 && shape[3] % lanes_ == 0 && offset.is_multiple_of(lanes_);
  }

  std::string heads(cuda::Signature& signature, const char* name, std::size_t operand) const {
    const Alias where = site_.operand_at(operand);
    std::string fields =
        signature.pointer(fmt::format("const {}", cuda::type_name(site_.operand(operand).dtype)),
                          name, cuda::address(where));
    for (std::size_t axis = 0; axis < 4; ++axis) {
      const bool moves = site_.operand(operand).shape[axis] > 1;
      fields += ", " + signature.integer(fmt::format("{}_stride{}", name, axis),
                                         moves ? where.layout.strides[axis] : 0);
    }
    return fields;
  }

  std::string sharing(cuda::Signature& signature, const passes::Step& step) const {
    const std::string splits = signature.index("splits", splits_);
    const std::string left =
        signature.pointer(cuda::type_name(wide_), "left",
                          {.kind = cuda::Argument::Kind::workspace,
                           .workspace = step.workspace.value_or(passes::SlotId())});
    return fmt::format("{0}, shown, {1} + group * {0} * own.pitch, {2} + group", splits, left,
                       signature.counters());
  }

  const CallSite& site_;
  const AttentionSettings& settings_;
  const Shape &q_, &v_;
  DType dtype_, wide_;
  int lanes_, team_, chunks_, items_, rows_, threads_;
  std::int64_t tiles_, groups_, splits_;
};

struct BySplitKeys final : cuda::Routine {
  bool takes_varying_lengths() const override { return true; }

  Verdict accept(const CallSite& site) const override {
    constexpr std::int64_t widest = 256, most_asking = 16, few_keys = 32, many_rows = 1024;
    const Shape &q = site.operand(0).shape, &v = site.operand(2).shape;
    const std::int64_t rows = q[0] * q[1] * q[2];
    if (site.call<Attention>().settings.gives_totals) return Refusal{"its gradient is needed"};
    if (q[2] > 1 && q[1] / v[1] * q[2] > most_asking && !site.program.lengths.varies(v[2]))
      return Refusal{"it has too many queries to split the keys"};
    if (std::max(q[3], v[3]) > widest) return Refusal{"its heads are too wide to split the keys"};
    if ((v[2] < few_keys && rows > many_rows) || rows > INT32_MAX / 2)
      return Refusal{"it has too few keys to split"};
    return Needs{};
  }
  CallStep plan(const CallSite& site) const override { return KeySplit(site).step(); }
  std::vector<cuda::Generated> kernels(const CallSite& site,
                                       const passes::Step& step) const override {
    return {KeySplit(site).kernel(step)};
  }
};
constexpr BySplitKeys by_split_keys;

}  // namespace

const Routine& attention_by_split_keys = by_split_keys;

}  // namespace sinter::calls
