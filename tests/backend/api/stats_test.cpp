// Waits for the host and bytes moved, as `stats()` counts them.
#include <sstream>
#include <thread>

#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

SINTER_DEVICE_SUITE(Counts);

template <class Work>
std::int64_t waits_in(Work work) {
  reset_stats();
  work();
  return stats().host_waits;
}

TEST_P(Counts, EachReadIsOneWait) {
  const Array a = input({6});
  EXPECT_EQ(waits_in([&] { eval(a + 1); }), 0);
  EXPECT_EQ(waits_in([&] { sum(a).item<float>(); }), 1);
  EXPECT_EQ(waits_in([&] { a.to_vector<double>(); }), 1);
  EXPECT_EQ(waits_in([&] { a.to_bytes(); }), 1);
  EXPECT_EQ(waits_in([&] { std::ostringstream() << a; }), 1);
  EXPECT_EQ(waits_in([&] { nonzero(a + 1); }), 1);
  EXPECT_EQ(waits_in(synchronize), 1);
  EXPECT_EQ(waits_in([] { zeros({0}).to_bytes(); }), 0);
}

TEST_P(Counts, BytesAreThoseThatStepsReadAndWrite) {
  const Array a = input({1000}), b = input({1000});
  reset_stats();
  eval(a + b);
  EXPECT_EQ(stats().bytes_moved, 3 * 4000);
  (a * 2).to_bytes();
  EXPECT_EQ(stats().bytes_moved, 5 * 4000);
  reset_stats();
  EXPECT_EQ(stats().bytes_moved, 0);
  EXPECT_EQ(stats().host_waits, 0);
}

TEST_P(Counts, AResetDoesNotUpsetAComparisonOfFusion) {
  const Array a = input({1000});
  const auto pipeline = [&] {
    reset_stats();
    return std::vector{a * 2 + 1};
  };
  std::ostringstream report;
  const FusionComparison comparison = compare_fusion(pipeline, {}, report);
  EXPECT_EQ(comparison.fused.bytes_moved, 2 * 4000);
  EXPECT_EQ(comparison.unfused.bytes_moved, 4 * 4000);
}

TEST_P(Counts, AreExactUnderThreads) {
  constexpr int threads = 4, rounds = 200;
  const Array a = input({100});
  reset_stats();
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (int i = 0; i < threads; ++i) {
      workers.emplace_back([&] {
        for (int round = 0; round < rounds; ++round) (a + 1).to_bytes();
      });
    }
  }
  EXPECT_EQ(stats().host_waits, threads * rounds);
  EXPECT_EQ(stats().bytes_moved, threads * rounds * 2 * 400);
}

}  // namespace
}  // namespace sinter::testing
