#include "config.hpp"

#include <sinter/nn.hpp>

#include "json_file.hpp"

namespace generate {
namespace {

namespace nn = sinter::nn;

// For settings that would change the arithmetic, and so must not be passed over.
template <class T>
void expect(const JsonFile& file, const std::string& key, const T& usual) {
  if (file.get(key, usual) != usual)
    file.fail(key + " " + file.at(key).dump() + " is not supported");
}

auto activation_of(const JsonFile& file, const std::string& key, const std::string& usual) {
  const std::string name = file.get(key, usual);
  if (name == "gelu_new" || name == "gelu_pytorch_tanh") return &nn::gelu_tanh;
  if (name == "gelu") return &nn::gelu;
  if (name == "silu" || name == "swish") return &nn::silu;
  if (name == "relu") return &nn::relu;
  file.fail(key + " \"" + name + "\" is not supported");
}

Config read_gpt2(const JsonFile& file) {
  expect(file, "scale_attn_weights", true);
  expect(file, "scale_attn_by_inverse_layer_idx", false);
  const std::int64_t width = file.count("n_embd"), heads = file.count("n_head");
  if (width % heads != 0) file.fail("n_head must divide n_embd");
  return {.family = Family::gpt2,
          .vocabulary = file.count("vocab_size"),
          .context = file.count("n_positions", 1024),
          .layers = file.count("n_layer"),
          .width = width,
          .hidden = file.count("n_inner", 4 * width),
          .heads = heads,
          .key_heads = heads,
          .head = width / heads,
          .eps = file.positive("layer_norm_epsilon", 1e-5),
          .activation = activation_of(file, "activation_function", "gelu_new"),
          .is_tied = file.get("tie_word_embeddings", true)};
}

// Newer files gather these in rope_parameters.
void read_rope(const JsonFile& file, Config& config) {
  const std::string in = file.has("rope_scaling") ? "rope_scaling/" : "rope_parameters/";
  expect(file, "partial_rotary_factor", 1.0);
  expect(file, in + "partial_rotary_factor", 1.0);
  config.rope_base = file.positive(in + "rope_theta", file.positive("rope_theta", 10000));
  const std::string type =
      file.get(in + "rope_type", file.get<std::string>(in + "type", "default"));
  if (type == "default") return;
  if (type != "llama3") file.fail("rope scaling of type \"" + type + "\" is not supported");
  config.rope_scaling = {
      .factor = file.positive(in + "factor"),
      .low = file.positive(in + "low_freq_factor"),
      .high = file.positive(in + "high_freq_factor"),
      .original_context = file.positive(in + "original_max_position_embeddings")};
  if (config.rope_scaling->high <= config.rope_scaling->low)
    file.fail("high_freq_factor must exceed low_freq_factor");
}

Config read_llama(const JsonFile& file) {
  const std::int64_t width = file.count("hidden_size"), heads = file.count("num_attention_heads");
  Config config{.family = Family::llama,
                .vocabulary = file.count("vocab_size"),
                .context = file.count("max_position_embeddings", 2048),
                .layers = file.count("num_hidden_layers"),
                .width = width,
                .hidden = file.count("intermediate_size"),
                .heads = heads,
                .key_heads = file.count("num_key_value_heads", heads),
                .head = file.count("head_dim", width / heads),
                .eps = file.positive("rms_norm_eps", 1e-6),
                .activation = activation_of(file, "hidden_act", "silu"),
                .is_tied = file.get("tie_word_embeddings", false),
                .has_attention_bias = file.get("attention_bias", false),
                .has_mlp_bias = file.get("mlp_bias", false)};
  if (heads % config.key_heads != 0)
    file.fail("num_key_value_heads must divide num_attention_heads");
  if (config.head % 2 != 0) file.fail("head_dim must be even");
  read_rope(file, config);
  return config;
}

// The key holds one id or a list.
void read_end_tokens(const JsonFile& file, Config& config) {
  const std::string key = "eos_token_id";
  if (!file.has(key)) return;
  config.end_tokens = file.at(key).is_array() ? file.get<std::vector<std::int64_t>>(key)
                                              : std::vector{file.get<std::int64_t>(key)};
}

}  // namespace

Config read_config(const std::filesystem::path& folder) {
  const JsonFile file(folder / "config.json");
  if (file.has("quantization_config"))
    file.fail("quantization_config is not supported; use the model's unquantised weights");
  const auto type = file.get<std::string>("model_type");
  if (type != "gpt2" && type != "llama")
    file.fail("model_type \"" + type + "\" is not supported; it must be gpt2 or llama");
  Config config = type == "gpt2" ? read_gpt2(file) : read_llama(file);
  read_end_tokens(file, config);
  if (const auto path = folder / "generation_config.json"; exists(path))
    read_end_tokens(JsonFile(path), config);
  return config;
}

}  // namespace generate
