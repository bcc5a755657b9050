#include "model.hpp"

namespace generate {
namespace {

namespace nn = sinter::nn;
using namespace sn::indexing;

Array rope(const Model& model, const Array& x, const Array& at) {
  if (model.config.family == Family::gpt2) return x;
  if (!model.config.rope_scaling) return nn::rope(x, at, {.base = model.config.rope_base});
  const Array angle = outer(at.astype(sn::float32), model.frequencies);
  const Arrays half = split(x, 2, -1);
  const Arrays turned{half[0] * cos(angle) - half[1] * sin(angle),
                      half[1] * cos(angle) + half[0] * sin(angle)};
  return sn::concatenate(turned, -1).astype(x.dtype());
}

// From `(tokens, all heads * head)` to `(tokens, heads * head)`.
Array attend(const Model& model, const Array& qkv, const Array& at, Array& keys, Array& values) {
  const Config& c = model.config;
  const Array heads = swapaxes(reshape(qkv, {1, at.size(), -1, c.head}), 1, 2);
  keys.at(_, _, at) = rope(model, heads(_, Slice{c.heads, -c.key_heads}), at);
  values.at(_, _, at) = heads(_, Slice{-c.key_heads, _});
  const Array y = nn::attention(rope(model, heads(_, Slice{_, c.heads}), at), keys, values,
                                {.causal = true, .key_lengths = at(Slice{-1, _}) + 1});
  return reshape(swapaxes(y, 1, 2), {at.size(), -1});
}

Array activate(const Config& c, const Array& up) {
  if (c.family == Family::gpt2) return c.activation(up);
  return c.activation(up(_, Slice{_, c.hidden})) * up(_, Slice{c.hidden, _});
}

}  // namespace

// Scaled weights fuse with the product, and are not stored.
Array Linear::operator()(const Array& x, sn::MatmulOptions options) const {
  const Array y =
      matmul(x, transpose(scale ? weights.astype(x.dtype()) * *scale : weights), options);
  return bias ? y + *bias : y;
}

Array Norm::operator()(const Array& x) const {
  return bias ? nn::layer_norm(x, gain, *bias, {.eps = eps}) : nn::rms_norm(x, gain, {.eps = eps});
}

Arrays Model::empty_cache(std::int64_t capacity) const {
  Arrays cache(2 * blocks.size());
  for (Array& part : cache)
    part = sn::zeros({1, config.key_heads, capacity, config.head}, embedding.dtype());
  return cache;
}

Array Model::logits(const Array& tokens, const Array& at, Arrays& cache) const {
  Array x = embedding(tokens);
  if (config.family == Family::gpt2) x += positions(at);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const Block& block = blocks[i];
    const Array qkv = block.qkv(block.attention_norm(x));
    x += block.out(attend(*this, qkv, at, cache[2 * i], cache[2 * i + 1]));
    x += block.down(activate(config, block.up(block.mlp_norm(x))));
  }
  // In bfloat16, logits that are close would tie.
  return head(norm(x(-1)), {.dtype = sn::float32});
}

}  // namespace generate
