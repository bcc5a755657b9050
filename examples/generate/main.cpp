// Generates text with a published GPT-2 or Llama. See docs/transformers.md.
#include <charconv>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "decode.hpp"

using namespace generate;

namespace {

constexpr const char* usage = R"(usage: sinter_generate FOLDER [OPTIONS] ID...

Prints the token ids that follow those of a prompt. FOLDER has a model's config.json and
safetensors, such as those of https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct

  --weights KIND     float32, bfloat16 (the default) or int8
  --tokens N         stop after so many; by default 50
  --ignore-end       do not stop at the model's end token
  --temperature T    sample; the default of 0 takes the likeliest token
  --top-k K          sample among the K likeliest
  --seed N           of the samples; by default 0
)";

struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Arguments {
  std::string folder;
  Precision precision = Precision::bfloat16;
  Request request;
};

template <class T>
void parse(const std::string& text, T& number, const std::string& what) {
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) throw UsageError('"' + text + "\" is no valid " + what);
}

Precision precision_named(const std::string& name) {
  if (name == "float32") return Precision::float32;
  if (name == "bfloat16") return Precision::bfloat16;
  if (name == "int8") return Precision::int8;
  throw UsageError("weights cannot be " + name);
}

Arguments parse_arguments(const std::vector<std::string>& words) {
  Arguments arguments;
  Request& request = arguments.request;
  for (auto next = words.begin(); next != words.end();) {
    const std::string& word = *next++;
    const auto value = [&] {
      if (next == words.end()) throw UsageError(word + " needs a value");
      return *next++;
    };
    if (word == "--weights") {
      arguments.precision = precision_named(value());
    } else if (word == "--tokens") {
      parse(value(), request.max_tokens, "number of tokens");
    } else if (word == "--ignore-end") {
      request.ignores_end = true;
    } else if (word == "--temperature") {
      parse(value(), request.temperature, "temperature");
    } else if (word == "--top-k") {
      parse(value(), request.top_k, "top-k");
    } else if (word == "--seed") {
      parse(value(), request.seed, "seed");
    } else if (word.starts_with("--")) {
      throw UsageError("there is no option " + word);
    } else if (arguments.folder.empty()) {
      arguments.folder = word;
    } else {
      parse(word, request.prompt.emplace_back(), "token id");
    }
  }
  if (request.prompt.empty()) throw UsageError("a folder and at least one token id are needed");
  return arguments;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 2 && argv[1] == std::string("--help")) {
    std::cout << usage;
    return 0;
  }
  const auto [folder, precision, request] = parse_arguments({argv + 1, argv + argc});
  const Config config = read_config(folder);
  check(request, config);  // Before the wait for the weights.
  const Model model = load_model(folder, config, precision);

  const char* separator = "";
  const auto [ending, rate] = decode(model, request, [&](std::int64_t token) {
    std::cout << std::exchange(separator, " ") << token << std::flush;
  });
  std::cout << '\n' << std::flush;

  if (ending == Ending::context)
    std::cerr << "stopped at the end of the context, of " << config.context << " tokens\n";
  if (rate > 0) {
    std::cerr << std::fixed << std::setprecision(1) << rate << " tokens a second on "
              << sn::device_name(sn::default_device()) << '\n';
  }
} catch (const UsageError& error) {
  std::cerr << error.what() << "\n\n" << usage;
  return 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
