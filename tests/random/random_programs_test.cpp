// A quick run of random programs on each device. `sinter_random` makes longer ones.
#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/random/shrink.hpp"
#include "tests/random/small_cpu.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::programs {
namespace {

using ::testing::HasSubstr;

SINTER_DEVICE_SUITE(RandomPrograms);

TEST_P(RandomPrograms, AgreeWithTheNaiveEvaluator) {
  const Primitive primitive{.for_gpu = GetParam().is_cuda()};
  const std::uint64_t count = primitive.for_gpu ? 12 : 500;
  Tally tally;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const std::optional<Failure> failure = check(draw_program(seed, primitive), tally);
    ASSERT_FALSE(failure) << report(seed, primitive, *failure);
  }
  // Ranges that had grown wide would pass anything.
  EXPECT_LT(tally.array_shares[Tally::not_at_all], 0.15 * static_cast<double>(tally.arrays))
      << summary(tally);
  if (primitive.for_gpu) return;  // Its run is too short to reach everything.
  EXPECT_EQ(tally.statements.size(), kinds_of_statement());
  EXPECT_EQ(tally.dtypes.size(), static_cast<std::size_t>(complex128) + 1);
}

Tally check_theme(Theme theme, std::uint64_t count, bool for_gpu) {
  const Primitive primitive{.length = 5, .for_gpu = for_gpu, .theme = theme};
  Tally tally;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const std::optional<Failure> failure = check(draw_program(seed, primitive), tally);
    if (!failure) continue;
    ADD_FAILURE() << report(seed, primitive, *failure);
    break;
  }
  return tally;
}

TEST_P(RandomPrograms, OnGridsAgreeToo) {
  const bool for_gpu = GetParam().is_cuda();
  if (!for_gpu) set_default_device(small_cpu());
  check_theme(Theme::grids, for_gpu ? 4 : 20, for_gpu);
}

TEST_P(RandomPrograms, WithDriftingLengthsAgreeToo) {
  check_theme(Theme::lengths, GetParam().is_cuda() ? 4 : 40, GetParam().is_cuda());
}

TEST_P(RandomPrograms, InLoopsAgreeToo) {
  const bool for_gpu = GetParam().is_cuda();
  EXPECT_GT(check_theme(Theme::loops, for_gpu ? 4 : 100, for_gpu).statements["loop"], 0);
}

TEST_P(RandomPrograms, OfStepsGiveTheBitsOfSingleSteps) {
  const bool for_gpu = GetParam().is_cuda();
  EXPECT_FALSE(check_theme(Theme::steps, for_gpu ? 4 : 30, for_gpu).loops.empty());
}

TEST_P(RandomPrograms, HaveTheDerivativesThatDifferencesGive) {
  const std::uint64_t count = GetParam().is_cuda() ? 8 : 300;
  EXPECT_GE(check_theme(Theme::gradients, count, GetParam().is_cuda()).differentiated, count / 4);
}

SINTER_EMULATED_SUITE(EmulatedRandomPrograms, testing::sm_90);

TEST_P(EmulatedRandomPrograms, AgreeWithTheNaiveEvaluator) {
  const Primitive primitive{.for_gpu = true};
  constexpr std::size_t count = 8;
  Tally tally;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const std::optional<Failure> failure = check(draw_program(seed, primitive), tally);
    ASSERT_FALSE(failure) << report(seed, primitive, *failure);
  }
  EXPECT_LE(tally.refused, count / 2);
}

TEST_P(EmulatedRandomPrograms, OfStepsGiveTheBitsOfSingleSteps) {
  EXPECT_GT(check_theme(Theme::steps, 10, true).loops["fused"], 0);
}

TEST_P(EmulatedRandomPrograms, OneThatIsRefusedIsCountedAndIsNoFailure) {
  Program program = draw_program(0, {.for_gpu = true});
  const auto calls_library = [](Variables&, const Options&) {
    eval(matmul(ones({256, 256}), ones({256, 256})));
  };
  program.replays[0].lines = {{"eval(matmul(a, b));", calls_library}};
  Tally tally;
  EXPECT_FALSE(check(program, tally));
  EXPECT_THAT(summary(tally), HasSubstr("in 0 replays; the emulator could not finish 1"));
  EXPECT_THAT(command_to_rerun(0, {}), HasSubstr("--device emulated"));
}

TEST(RandomProgramsGenerator, MakesTheSameProgramFromASeedOrItsScript) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Primitive primitive =
        seed < 12 ? Primitive() : Primitive{4, false, seed % 2 == 0 ? Theme::loops : Theme::steps};
    const Program program = draw_program(seed, primitive);
    EXPECT_EQ(listing(draw_program(seed, primitive)), listing(program));
    EXPECT_EQ(listing(compose(program.script, primitive)), listing(program));
  }
}

// As if the library had a fault: `sort` gives its result upside down.
bool fails_with_faulty_sort(Program program) {
  for (Replay& replay : program.replays) {
    for (Line& line : replay.lines) {
      if (line.text.find("= sort(") == std::string::npos) continue;
      const std::size_t variable = std::stoul(line.text.substr(line.text.find('v') + 1));
      line.run = [=, run = line.run](Variables& v, const Options& options) {
        run(v, options);
        v[variable] = flip(v[variable]);
      };
    }
  }
  Tally tally;
  return check(program, tally).has_value();
}

TEST(RandomProgramsCheck, ReportsAnExceptionWithItsLine) {
  Program program = draw_program(0, {});
  program.replays[1].lines.push_back(
      {"reshape(zeros({2}), {3});", [](Variables&, const Options&) { reshape(zeros({2}), {3}); }});
  Tally tally;
  const std::optional<Failure> failure = check(program, tally);
  ASSERT_TRUE(failure);
  EXPECT_TRUE(failure->is_exception);
  EXPECT_THAT(failure->description, HasSubstr("Replay 1, fused, at `reshape(zeros({2}), {3});`"));
}

TEST(RandomProgramsShrinker, LeavesLittleBesidesTheFault) {
  const Primitive primitive{.length = 20};
  std::uint64_t seed = 0;
  const auto is_long_and_fails = [](const Program& program) {
    return program.length() >= 20 && fails_with_faulty_sort(program);
  };
  while (!is_long_and_fails(draw_program(seed, primitive))) ASSERT_LT(++seed, 100);

  const Program small =
      shrink(draw_program(seed, primitive).script, primitive, fails_with_faulty_sort, 1000);

  EXPECT_TRUE(fails_with_faulty_sort(small));
  EXPECT_THAT(listing(small), HasSubstr("= sort("));
  EXPECT_LE(small.length(), 2) << listing(small);
  EXPECT_EQ(small.replays.size(), 1);
  EXPECT_LE(small.replays[0].lines.back().expected->size(), 4) << listing(small);
}

}  // namespace
}  // namespace sinter::programs
