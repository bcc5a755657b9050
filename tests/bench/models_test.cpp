// The two spellings of each model in the benchmark compute the same thing.
#include <string_view>

#include <gtest/gtest.h>

#include "bench/models/rows.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using bench::models::Spelling;

Array second_step(std::string_view name, Spelling spelling) {
  const auto row =
      bench::models::row_named(name, {.spelling = spelling, .dtype = float32, .small = true});
  if (row.prompt) row.prompt();
  row.step();
  return row.step();
}

void expect_spellings_to_agree(std::string_view name) {
  const Array plain = second_step(name, Spelling::plain);
  const Array compiled = second_step(name, Spelling::compiled);
  ASSERT_EQ(plain.shape(), compiled.shape());
  EXPECT_LT(max(abs(plain - compiled)).item<double>(), 1e-4 * rms(plain).item<double>());
}

SINTER_DEVICE_SUITE(BenchModels);

TEST_P(BenchModels, Gpt2DecodesAlikeInBothSpellings) { expect_spellings_to_agree("gpt2_decode"); }
TEST_P(BenchModels, LlamaDecodesAlikeInBothSpellings) { expect_spellings_to_agree("llama_decode"); }
TEST_P(BenchModels, PrefillsAlikeInBothSpellings) { expect_spellings_to_agree("gpt2_prefill"); }
TEST_P(BenchModels, AttendsAlikeInBothSpellings) { expect_spellings_to_agree("attention"); }

}  // namespace
}  // namespace sinter::testing
