#include "rows.hpp"

#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>

#include "transformer.hpp"

namespace bench::models {
namespace {

Config gpt2(const Settings& settings) {
  return settings.small ? Config{Family::gpt2, 12, 4, 4, 16, 256, 1001}
                        : Config{Family::gpt2, 12, 12, 12, 64, 3072, 50257};
}

Config llama(const Settings& settings) {
  return settings.small ? Config{Family::llama, 16, 8, 2, 16, 256, 1000}
                        : Config{Family::llama, 16, 32, 8, 64, 8192, 128256};
}

Row decode(const Config& config, const Settings& settings) {
  constexpr std::int64_t prompt = 128;
  const auto model = std::make_shared<Transformer>(config, settings.dtype, 1, prompt + generated);
  if (settings.spelling == Spelling::compiled)
    return {.step = [=] { return model->feed_next(); },
            .prompt = [=] { model->feed_prompt(prompt); }};
  const auto position = std::make_shared<std::int64_t>();
  return {.step = [=] { return model->feed((*position)++, 1); },
          .prompt = [=] { model->feed(0, *position = prompt); }};
}

Row prefill(const Settings& settings) {
  const std::int64_t batch = settings.small ? 2 : 8, length = settings.small ? 64 : 1024;
  const auto model = std::make_shared<Transformer>(gpt2(settings), settings.dtype, batch, length);
  if (settings.spelling == Spelling::compiled) return {[=] { return model->feed_prompt(length); }};
  return {[=] { return model->feed(0, length); }};
}

Array attention_by_hand(const Array& q, const Array& k, const Array& v) {
  const Array scores =
      matmul(q, matrix_transpose(k)) * (1 / std::sqrt(static_cast<double>(q.shape(3))));
  return matmul(nn::softmax(where(sn::tri(q.shape(2), sn::bool_), scores, -INFINITY)), v);
}

Row attention(const Settings& settings) {
  const sn::Shape shape = settings.small ? sn::Shape{2, 2, 128, 32} : sn::Shape{4, 16, 4096, 128};
  Weights from{settings.dtype};
  const Array q = from.uniform(shape, 2), k = from.uniform(shape, 2), v = from.uniform(shape, 2);
  if (settings.spelling == Spelling::plain)
    return {[=] { return stored(attention_by_hand(q, k, v)); }};
  const sn::Compiled attend = sn::compile([](const Arrays& in) -> Arrays {
    return {nn::attention(in[0], in[1], in[2], {.causal = true})};
  });
  return {[=] { return stored(attend({q, k, v})[0]); }};
}

Row int8_matvec(const Settings& settings) {
  const std::int64_t n = settings.small ? 512 : 16384;
  Weights from{settings.dtype};
  const Array w = stored((hashed({n, n}, 1000) % 255 - 127).astype(sn::int8));
  const Array scale = from.uniform({n, 1}, 1e-4, 2e-4), x = from.uniform({n}, 1);
  return {[=] { return stored(matmul(w.astype(x.dtype()) * scale, x)); }};
}

}  // namespace

Row row_named(std::string_view name, const Settings& settings) {
  if (name == "gpt2_decode") return decode(gpt2(settings), settings);
  if (name == "llama_decode") return decode(llama(settings), settings);
  if (name == "gpt2_prefill") return prefill(settings);
  if (name == "attention") return attention(settings);
  if (name == "int8_matvec" && settings.spelling == Spelling::plain) return int8_matvec(settings);
  throw std::invalid_argument("there is no row " + std::string(name) + " in that spelling");
}

}  // namespace bench::models
