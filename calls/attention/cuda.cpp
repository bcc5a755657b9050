// Attention and its gradient on cuDNN, with the kernels that go before and after it.
#include "backend/cuda/codegen/call_kernel.hpp"
#include "calls/attention/fused.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view around_cudnn;
}

namespace sinter::calls {
namespace {

class KernelAroundCudnn {
 public:
  KernelAroundCudnn(const CallSite& site, const passes::Step& step)
      : site_(site), step_(step), call_(site), all_(call_.extents) {}

  cuda::Generated write_lengths() && {
    std::string keys = signature_.index("keys", all_.keys);
    if (call_.settings.has_key_lengths) {
      const Alias given = site_.operand_at(call_.settings.place_of_lengths());
      const std::string first = signature_.pointer("i64", "given", cuda::address(given));
      keys = fmt::format("i32({}[sequence * {}])", first,
                         signature_.integer("stride", given.layout.strides[0]));
    }
    out_.line("const i64 sequence = thread_in_grid();");
    out_.line("if (sequence >= {}) return;", signature_.index("batch", all_.batch));
    const std::string queries = signature_.index("queries", all_.queries);
    out_.line("{}[sequence] = {};", scratch("i32", "query_lengths", call_.scratch.query_lengths),
              queries);
    out_.line("{}[sequence] = {};", scratch("i32", "key_lengths", call_.scratch.key_lengths), keys);
    return before_cudnn("attention_lengths", all_.batch);
  }

  cuda::Generated write_bias() && {
    const Alias where = site_.operand_at(3);
    const auto& [shape, strides] = call_.bias;
    const std::int64_t vectors = shape[0] * strides[0] / elements_in_a_vector;
    const std::vector arguments{rows(site_.operand(3).dtype, "mask", cuda::address(where),
                                     {site_.operand(3).shape, where.layout.strides}),
                                signature_.integer("key_stride", where.layout.strides[3]),
                                signature_.index("keys", all_.keys),
                                signature_.divisor("vectors", strides[2] / elements_in_a_vector),
                                signature_.divisor("rows", shape[2]),
                                signature_.divisor("heads", shape[1]),
                                signature_.index("count", vectors),
                                scratch(cuda::type_name(call_.dtype), "bias", call_.scratch.bias)};
    out_.line("write_bias({});", fmt::join(arguments, ", "));
    return before_cudnn("attention_bias", vectors);
  }

  cuda::Generated repair() && {
    const AttentionSettings& settings = call_.settings;
    const std::vector arrays = site_.arrays();
    const std::vector<std::string> fields{
        rows(call_.dtype, "q", cuda::address(arrays[0]), call_.q),
        rows(call_.dtype, "k", cuda::address(arrays[1]), call_.k),
        rows(call_.dtype, "v", cuda::address(arrays[2]), call_.v),
        rows(call_.dtype, "y", cuda::address(arrays[settings.operand_count()]), call_.y),
        settings.has_mask ? rows(call_.dtype, "bias", in_workspace(call_.scratch.bias), call_.bias)
                          : "{}",
        rows(
            float32, "totals",
            settings.gives_totals ? cuda::address(arrays.back()) : in_workspace(call_.scratch.rows),
            StridedShape::dense({all_.batch, all_.heads, all_.queries, 1})),
        settings.has_key_lengths ? scratch("i32", "lengths", call_.scratch.key_lengths) : "nullptr",
        signature_.index("batch", all_.batch),
        signature_.index("heads", all_.heads),
        signature_.index("group", all_.group()),
        signature_.index("queries", all_.queries),
        signature_.index("keys", all_.keys),
        signature_.index("width", all_.width),
        signature_.index("value_width", all_.value_width),
        signature_.number("scale",
                          passes::Number{graph::make_literal(settings.scale, float32), float32})};
    out_.line("AttentionRepair<{}, {}, {}, {}>{{{}}}.run();", cuda::type_name(call_.dtype),
              settings.causal, settings.has_mask && site_.operand(3).dtype == bool_,
              settings.is_by_hand, fmt::join(fields, ", "));
    return finish("repair_attention", all_.batch * all_.heads * round_up(all_.queries, 32));
  }

 private:
  cuda::Argument in_workspace(std::int64_t offset) const {
    return {.kind = cuda::Argument::Kind::workspace,
            .workspace = step_.workspace.value(),
            .offset = offset};
  }

  std::string scratch(std::string_view type, std::string name, std::int64_t offset) {
    return signature_.pointer(type, std::move(name), in_workspace(offset));
  }

  // An axis of one element is broadcast.
  std::string rows(DType dtype, const std::string& name, const cuda::Argument& first,
                   const StridedShape& axes) {
    std::vector fields{signature_.pointer(cuda::type_name(dtype), name, first)};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      fields.push_back(signature_.integer(fmt::format("{}_stride{}", name, axis),
                                          axes.shape[axis] > 1 ? axes.strides[axis] : 0));
    }
    return fmt::format("HeadRows<{}>{{{}}}", cuda::type_name(dtype), fmt::join(fields, ", "));
  }

  cuda::Generated finish(std::string_view name, std::int64_t threads) {
    constexpr std::int64_t block = 256;
    return call_kernel(name, {cuda::prelude::around_cudnn},
                       cuda::Grid::of(ceil_div(threads, block), block), out_, signature_);
  }

  cuda::Generated before_cudnn(std::string_view name, std::int64_t threads) {
    cuda::Generated kernel = finish(name, threads);
    kernel.precedes_library = true;
    return kernel;
  }

  const CallSite& site_;
  const passes::Step& step_;
  const FusedAttention call_;
  const AttentionExtents& all_;
  cuda::Signature signature_{false};
  cuda::SourceWriter out_;
};

struct AttentionOnCudnn final : CudnnRoutine {
  Verdict accept(const CallSite& site) const override {
    const FusedAttention call(site);
    if (std::optional reason = call.objection(site.hardware.architecture))
      return Refusal{std::move(*reason)};
    Verdict verdict = ask_cudnn(site);
    if (auto* needs = std::get_if<Needs>(&verdict)) {
      // Only the totals of a gradient, which come last, must be row-major.
      const std::size_t inputs = call.settings.operand_count();
      for (std::size_t i = 0; i < inputs + (call.is_gradient ? 2 : 0); ++i)
        needs->operands[i] = i < 3 || i >= inputs ? suits_fused_attention : passes::lies_anywhere;
    }
    return verdict;
  }
  std::optional<Engine> choose(cudnnContext* handle, const CallSite& site) const override {
    if constexpr (has_cudnn) return dnn::attention_engine(handle, site);
    return std::nullopt;
  }
  void write_strides(const CallSite& site, KeyWriter& key) const override {
    const FusedAttention call(site);
    for (const StridedShape& array : {call.q, call.k, call.v, call.y, call.dy, call.bias})
      key.put(array.shape, array.strides);
  }
  std::int64_t scratch_bytes(const CallSite& site) const override {
    return FusedAttention(site).scratch.end;
  }
  std::string description(const CallSite& site) const override {
    const FusedAttention call(site);
    return describe(call.settings, call.extents) +
           (call.is_gradient && !call.is_repeatable ? "; sums the gradient of q atomically" : "");
  }
  std::vector<cuda::Generated> kernels(const CallSite& site,
                                       const passes::Step& step) const override {
    const FusedAttention call(site);
    std::vector<cuda::Generated> all;
    if (call.has_lengths) all.push_back(KernelAroundCudnn(site, step).write_lengths());
    if (call.settings.has_mask) all.push_back(KernelAroundCudnn(site, step).write_bias());
    if (!call.is_gradient) all.push_back(KernelAroundCudnn(site, step).repair());
    return all;
  }
};
constexpr AttentionOnCudnn on_cudnn;

}  // namespace

const Routine& attention_on_cudnn = on_cudnn;

}  // namespace sinter::calls
