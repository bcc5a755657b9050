// The two spellings of each model in the benchmark compute the same thing.
#include <string_view>

#include <gtest/gtest.h>

#include "bench/models/rows.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using bench::models::Spelling;

struct Step {
  Array result;
  std::int64_t launches;
};

Step second_step(std::string_view name, Spelling spelling) {
  const auto row =
      bench::models::row_named(name, {.spelling = spelling, .dtype = float32, .small = true});
  if (row.prompt) row.prompt();
  row.step();
  reset_stats();
  const Array result = row.step();
  return {result, stats().launches};
}

void expect_spellings_to_agree(std::string_view name, int layers) {
  const auto [plain, plain_launches] = second_step(name, Spelling::plain);
  const auto [compiled, launches] = second_step(name, Spelling::compiled);
  ASSERT_EQ(plain.shape(), compiled.shape());
  EXPECT_LT(max(abs(plain - compiled)).item<double>(), 1e-4 * rms(plain).item<double>());
  EXPECT_GE(launches, layers) << "work has been moved out of the step";
  EXPECT_GE(plain_launches, layers);
}

SINTER_DEVICE_SUITE(BenchModels);

TEST_P(BenchModels, Gpt2DecodesAlikeInBothSpellings) {
  expect_spellings_to_agree("gpt2_decode", 12);
}
TEST_P(BenchModels, LlamaDecodesAlikeInBothSpellings) {
  expect_spellings_to_agree("llama_decode", 16);
}
TEST_P(BenchModels, PrefillsAlikeInBothSpellings) { expect_spellings_to_agree("gpt2_prefill", 12); }
TEST_P(BenchModels, AttendsAlikeInBothSpellings) { expect_spellings_to_agree("attention", 1); }

}  // namespace
}  // namespace sinter::testing
