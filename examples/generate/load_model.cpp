// From the names and layouts of published weights to those of `Model`.
#include <numbers>
#include <string>

#include "checkpoint.hpp"
#include "model.hpp"

namespace generate {
namespace {

Array stored(const Array& a) {
  Array dense = ascontiguousarray(a);
  sn::eval(dense);
  return dense;
}

Array scaled_frequencies(const Config& c, const Llama3Scaling& scaling) {
  const Array plain = pow(c.rope_base, sn::arange(c.head / 2) * -2.0 / c.head);
  const Array turns = plain * scaling.original_context / (2 * std::numbers::pi);
  const Array kept = clip((turns - scaling.low) / (scaling.high - scaling.low), 0, 1);
  return stored((plain * (kept + (1 - kept) / scaling.factor)).astype(sn::float32));
}

class Loader {
 public:
  Loader(const std::filesystem::path& folder, const Config& config, Precision precision)
      : tensors_(folder),
        c_(config),
        dtype_(precision == Precision::float32 ? sn::float32 : sn::bfloat16),
        quantises_(precision == Precision::int8) {}

  Model gpt2() {
    Model model{c_, converted(tensors_.take("wte.weight", {c_.vocabulary, c_.width}))};
    model.positions = converted(tensors_.take("wpe.weight", {c_.context, c_.width}));
    for (std::int64_t i = 0; i < c_.layers; ++i) {
      const std::string in = "h." + std::to_string(i) + ".";
      model.blocks.push_back({.attention_norm = norm(in + "ln_1"),
                              .qkv = transposed(in + "attn.c_attn", 3 * c_.width, c_.width),
                              .out = transposed(in + "attn.c_proj", c_.width, c_.width),
                              .mlp_norm = norm(in + "ln_2"),
                              .up = transposed(in + "mlp.c_fc", c_.hidden, c_.width),
                              .down = transposed(in + "mlp.c_proj", c_.width, c_.hidden)});
    }
    model.norm = norm("ln_f");
    model.head = head(model.embedding);
    return model;
  }

  Model llama() {
    Model model{c_, converted(tensors_.take("embed_tokens.weight", {c_.vocabulary, c_.width}))};
    if (c_.rope_scaling) model.frequencies = scaled_frequencies(c_, *c_.rope_scaling);
    const std::int64_t queries = c_.heads * c_.head, keys = c_.key_heads * c_.head;
    for (std::int64_t i = 0; i < c_.layers; ++i) {
      const std::string in = "layers." + std::to_string(i) + ".";
      const Group attention{in + "self_attn.", c_.has_attention_bias};
      const Group mlp{in + "mlp.", c_.has_mlp_bias};
      model.blocks.push_back(
          {.attention_norm = norm(in + "input_layernorm"),
           .qkv = joined(attention, {{"q", queries}, {"k", keys}, {"v", keys}}, c_.width),
           .out = joined(attention, {{"o", c_.width}}, queries),
           .mlp_norm = norm(in + "post_attention_layernorm"),
           .up = joined(mlp, {{"gate", c_.hidden}, {"up", c_.hidden}}, c_.width),
           .down = joined(mlp, {{"down", c_.width}}, c_.hidden)});
    }
    model.norm = norm("norm");
    model.head = head(model.embedding);
    return model;
  }

 private:
  struct Group {
    std::string prefix;
    bool has_bias;
  };
  struct Projection {
    std::string name;
    std::int64_t out;
  };

  Array converted(const Array& tensor) const { return stored(tensor.astype(dtype_)); }

  Linear linear(const Array& weights) const {
    if (!quantises_) return {converted(weights)};
    const Array exact = weights.astype(sn::float32);
    // The scale is rounded first, so that the integers make up for that.
    const Array scale = converted(maximum(max(abs(exact), 1, {.keepdims = true}) / 127, 1e-30));
    return {stored(clip(round(exact / scale), -127, 127).astype(sn::int8)), scale};
  }

  // GPT-2 keeps its matrices as (in, out).
  Linear transposed(const std::string& name, std::int64_t out, std::int64_t in) {
    Linear layer = linear(transpose(tensors_.take(name + ".weight", {in, out})));
    layer.bias = converted(tensors_.take(name + ".bias", {out}));
    return layer;
  }

  Linear joined(const Group& group, const std::vector<Projection>& parts, std::int64_t in) {
    Arrays weights, biases;
    for (const auto& [name, out] : parts) {
      weights.push_back(tensors_.take(group.prefix + name + "_proj.weight", {out, in}));
      if (group.has_bias)
        biases.push_back(tensors_.take(group.prefix + name + "_proj.bias", {out}));
    }
    Linear layer = linear(sn::concatenate(weights));
    if (group.has_bias) layer.bias = converted(sn::concatenate(biases));
    return layer;
  }

  Norm norm(const std::string& name) {
    Norm layer{converted(tensors_.take(name + ".weight", {c_.width})), {}, c_.eps};
    if (c_.family == Family::gpt2)
      layer.bias = converted(tensors_.take(name + ".bias", {c_.width}));
    return layer;
  }

  Linear head(const Array& embedding) {
    const std::string name = "lm_head.weight";
    if (c_.is_tied && !tensors_.has(name)) return linear(embedding);
    return linear(tensors_.take(name, {c_.vocabulary, c_.width}));
  }

  Checkpoint tensors_;
  Config c_;
  sn::DType dtype_;
  bool quantises_;
};

}  // namespace

Model load_model(const std::filesystem::path& folder, const Config& config, Precision precision) {
  Loader loader(folder, config, precision);
  return config.family == Family::gpt2 ? loader.gpt2() : loader.llama();
}

}  // namespace generate
