// The order of steps, and which of them may run at once in a graph.
#include "passes/plan/overlap.hpp"

#include <gmock/gmock.h>

#include "passes/capture/capture.hpp"
#include "passes/plan/make_plan.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

auto awaited_for(const Arrays& results, bool are_exclusive) {
  const passes::Plan made = make_plan(passes::capture(graph::Walk(results)).program, {}, {90});
  const std::vector all = launches(made);
  return launches_to_await(made, all, std::vector(all.size(), are_exclusive));
}

TEST(Overlap, ALaunchAwaitsOnlyWhatSharesItsMemory) {
  const Array a = input({64, 64}), b = input({64, 100});
  const Arrays results{matmul(sin(a), cos(b))};
  EXPECT_THAT(awaited_for(results, false),
              ElementsAre(IsEmpty(), IsEmpty(), UnorderedElementsAre(0, 1)));
  EXPECT_THAT(awaited_for(results, true), ElementsAre(IsEmpty(), ElementsAre(0), ElementsAre(1)));
}

TEST(Overlap, AWriteAwaitsTheReadersOfItsMemory) {
  const Array a = input({64, 64}), b = input({64, 32}), c = input({32, 64});
  // The second product's operand takes the slot that the first has read.
  const auto awaited = awaited_for({matmul(sin(a), b), matmul(cos(c), a)}, false);
  ASSERT_EQ(awaited.size(), 4);
  EXPECT_THAT(awaited[2], ElementsAre(1));
}

TEST(StepOrder, WeightGradientsDoNotKeepTheirLayersToTheEnd) {
  constexpr int layers = 12;
  const Array x = input({4096, 64});
  Arrays weights;
  for (int i = 0; i < layers; ++i) weights.push_back(input({64, 64}));
  const auto loss = [&](const Arrays& w) {
    Array y = x;
    for (const Array& one : w) y = tanh(matmul(y, one));
    return sum(y);
  };
  const auto before = stats().bytes_in_use;
  reset_stats();
  eval(grad(loss, weights));
  EXPECT_LE(stats().peak_bytes - before, (layers + 4) * x.size() * 4);
}

TEST(Overlap, KernelsPrefetchInputsThatTheCacheCannotKeep) {
  const auto sources = [](std::int64_t rows) {
    const Array w = input({rows, 4096}), x = input({4096});
    const std::vector steps = plan({matmul(w, nn::softmax(x))}, {}, Target::cuda(90)).steps();
    return std::vector{steps.at(0).source, steps.at(1).source};
  };
  const auto prefetches = ::testing::HasSubstr("prefetch_share(early0");
  EXPECT_THAT(sources(4096), ElementsAre(Not(prefetches), prefetches));
  EXPECT_THAT(sources(1024), ::testing::Each(Not(prefetches)));
}

SINTER_DEVICE_SUITE(RepeatedPlans);

// On a GPU the later runs are one graph with branches.
TEST_P(RepeatedPlans, EachRunHasItsOwnChecks) {
  const Array table = sample({64, 64}).array, identity = eye(64, float32);
  eval(identity);
  const Values elements = table.to_vector<double>();
  for (std::int64_t run = 0; run < 60; ++run) {
    const bool is_bad = run % 7 == 6;
    const Array rows = array({run, std::int64_t{is_bad ? 64 : 0}});
    const Array picked = matmul(2 * table(rows), identity)(0),
                beside = matmul(identity, table + 1)(0);
    eval(picked, beside);
    EXPECT_TRUE(matches(beside, tabulate(64, [&](std::int64_t i) {
                          return elements[static_cast<std::size_t>(i)] + 1;
                        })));
    if (is_bad) {
      EXPECT_THROW(picked.to_bytes(), IndexError) << run;
    } else {
      EXPECT_TRUE(
          matches(picked, tabulate(64,
                                   [&](std::int64_t i) {
                                     return 2 * elements[static_cast<std::size_t>(64 * run + i)];
                                   })))
          << run;
    }
  }
}

// The first product takes no variable, and the second a start and a factor that change less often.
TEST_P(RepeatedPlans, FollowNumbersAndStartsThatChange) {
  const auto [table, elements] = sample({80, 64});
  const Array identity = eye(64, float32);
  eval(identity);
  for (std::int64_t run = 0; run < 64; ++run) {
    const std::int64_t first = run % 16, second = run / 32 * 8, factor = 2 + run / 16;
    const auto expected = [&, &all = elements](std::int64_t i) {
      const auto at = [&](std::int64_t row) { return all[static_cast<std::size_t>(64 * row + i)]; };
      return std::abs(at(first) + static_cast<double>(run)) * static_cast<double>(run) +
             std::abs(static_cast<double>(factor) * at(second));
    };
    const Array sum = abs(matmul(table(Slice{first, first + 64}) + run, identity)) * run +
                      abs(factor * matmul(table(Slice{second, second + 64}), identity));
    ASSERT_TRUE(matches(sum, tabulate(64 * 64, expected), 1e-6)) << run;
  }
}

TEST_P(RepeatedPlans, SeldomWaitForTheirChecks) {
  const Array places = array({0, 1});
  Array x = ones(4), average = ones(2);
  reset_stats();
  for (int step = 0; step < 640; ++step) {
    average = 0.9 * average + 0.1 * x(places);
    x -= 0.01 * sum(average);
    eval(x, average);
  }
  EXPECT_LE(stats().host_waits, 10);
}

TEST_P(RepeatedPlans, TrainAsTheyDoOneStepAtATime) {
  const Array x = sample({32, 48}).array, labels = arange(32) % 5;
  eval(labels);
  const auto step = [&](Arrays p) {
    const auto loss = [&](const Arrays& w) {
      return nn::cross_entropy(matmul(tanh(matmul(x, w[0]) + w[1]), w[2]), labels);
    };
    for (std::size_t i = 0; const Array& g : grad(loss, p)) p[i++] -= 0.01 * g;
    return p;
  };
  const auto first = [] {
    return Arrays{sample({48, 40}).array / 8, sample({40}).array, sample({40, 5}).array / 8};
  };
  Arrays replayed = first(), waited = first();
  for (int i = 0; i < 200; ++i) eval(replayed = step(replayed));
  // Results that are kept get new addresses, so no graph comes of these.
  std::vector<Arrays> kept;
  for (int i = 0; i < 200; ++i) eval(kept.emplace_back(waited = step(waited)));
  for (std::size_t i = 0; i < waited.size(); ++i)
    EXPECT_TRUE(matches(replayed[i], waited[i].to_vector<double>(), 1e-6));
}

}  // namespace
}  // namespace sinter::testing
