// Independent small kernels with the same code start in one launch.
#include <numeric>

#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using std::int64_t;

SINTER_DEVICE_SUITE(SharedLaunch);
SINTER_EMULATED_SUITE(EmulatedSharedLaunch, passes::Hardware{90, 132});

std::vector<Sample> samples(int count, DType dtype = float32, unsigned seed = 0) {
  std::vector<Sample> all;
  all.reserve(std::size_t(count));
  for (int i = 0; i < count; ++i)
    all.push_back(sample({2 + i * 397 % 3001}, dtype, seed + unsigned(i)));
  return all;
}

int64_t launches_for(const std::vector<Array>& arrays) {
  reset_stats();
  eval(arrays);
  return stats().launches;
}

void check_optimiser(int count, int steps, int64_t launches) {
  std::vector<Sample> weights = samples(count), speeds = samples(count, float32, 1000);
  const std::vector<Sample> gradients = samples(count, float32, 2000);
  for (int step = 0; step < steps; ++step) {
    std::vector<Array> all;
    for (std::size_t k = 0; k < weights.size(); ++k) {
      const double rate = double(k % 3) + step;
      Sample &weight = weights[k], &speed = speeds[k];
      speed.array = gradients[k].array - speed.array;
      weight.array -= rate * speed.array;
      all.insert(all.end(), {weight.array, speed.array});
      speed.host = tabulate(speed.array.size(), [&](auto i) { return gradients[k][i] - speed[i]; });
      weight.host =
          tabulate(speed.array.size(), [&](auto i) { return weight[i] - rate * speed[i]; });
    }
    EXPECT_EQ(launches_for(all), launches);
    EXPECT_EQ(stats().peak_bytes, stats().bytes_in_use);  // All in place.
    EXPECT_TRUE(step == 0 || stats().plan_hits == 1);
  }
  for (const Sample& weight : weights) ASSERT_TRUE(matches(weight.array, weight.host));
}

TEST_P(SharedLaunch, AnOptimiserStep) {
  check_optimiser(2, 2, 1);
  check_optimiser(300, 3, 1);
  check_optimiser(700, 20, 2);
}
TEST_P(EmulatedSharedLaunch, AnOptimiserStep) { check_optimiser(37, 2, 1); }

// Norms, then their total, then each array scaled by that.
void check_stages() {
  const std::vector<Sample> xs = samples(20, float64);
  std::vector<Array> norms;
  double total = 0;
  for (const Sample& x : xs) {
    norms.push_back(sum(x.array * x.array));
    total += std::inner_product(x.host.begin(), x.host.end(), x.host.begin(), 0.0);
  }
  const Array scale = sum(stack(norms, 0));
  std::vector<Array> scaled;
  scaled.reserve(xs.size());
  for (const Sample& x : xs) scaled.push_back(x.array / scale);
  EXPECT_LE(launches_for(scaled), 4);
  for (std::size_t k = 0; k < xs.size(); ++k) {
    EXPECT_TRUE(
        matches(scaled[k], tabulate(scaled[k].size(), [&](auto i) { return xs[k][i] / total; })));
  }
}
TEST_P(SharedLaunch, StagesThatDependOnOneAnother) { check_stages(); }
TEST_P(EmulatedSharedLaunch, StagesThatDependOnOneAnother) { check_stages(); }

// A row of the table mixes fields of 1 to 16 bytes.
void check_mixed_arguments() {
  std::vector<Sample> xs;
  std::vector<Array> all;
  for (int k = 0; k < 5; ++k) {
    const Array x = xs.emplace_back(sample({3 + 2 * k, 7})).array;
    const Array small = (transpose(x) > 0).astype(int8) + k;
    all.push_back(
        imag((small.astype(float16) * k).astype(complex128) * std::complex<double>(0, k)));
  }
  EXPECT_EQ(launches_for(all), 1);
  for (std::size_t k = 0; k < 5; ++k) {
    const auto rows = int64_t(3 + 2 * k);
    EXPECT_TRUE(matches(all[k], tabulate(rows * 7, [&](auto i) {
                          return double(((xs[k][i % rows * 7 + i / rows] > 0) + k) * k * k);
                        })));
  }
}
TEST_P(SharedLaunch, ArgumentsOfEveryWidth) { check_mixed_arguments(); }
TEST_P(EmulatedSharedLaunch, ArgumentsOfEveryWidth) { check_mixed_arguments(); }

TEST_P(SharedLaunch, NoPartOverwritesWhatAnotherReads) {
  Sample x = sample({5000});
  std::vector<Array> parts;
  for (const int length : {5000, 4000, 3000}) {
    parts.push_back((length < 5000 ? x.array(Slice{_, length}) : x.array) * 2);
  }
  x.array = {};
  EXPECT_EQ(launches_for(parts), 1);
  for (const Array& part : parts)
    EXPECT_TRUE(matches(part, tabulate(part.size(), [&](auto i) { return x[i] * 2; })));
}

TEST_P(SharedLaunch, AWriteInPlaceWaitsForItsReaders) {
  std::vector<Sample> xs = {sample({40, 52}), sample({30, 60}, float32, 2)};
  std::vector<Array> all;
  for (Sample& x : xs) {
    all.push_back(x.array(0) + 1);
    x.array.at(0) = x.array(1) + 1;
    all.push_back(std::move(x.array));
  }
  EXPECT_EQ(launches_for(all), 1);
  for (std::size_t k = 0; k < 2; ++k) {
    const int64_t width = all[2 * k].size();
    EXPECT_TRUE(matches(all[2 * k], tabulate(width, [&](auto i) { return xs[k][i] + 1; })));
    EXPECT_TRUE(matches(all[2 * k + 1], tabulate(all[2 * k + 1].size(), [&](auto i) {
                          return i < width ? xs[k][width + i] + 1 : xs[k][i];
                        })));
  }
}

TEST_P(SharedLaunch, ABadIndexSpoilsOnlyItsOwnPart) {
  const Sample x = sample({9}), y = sample({6}, float32, 2);
  const Array good = x.array(array({8, 0, 7})), bad = y.array(array({8, 0}));
  EXPECT_EQ(launches_for({good, bad}), 1);
  EXPECT_TRUE(matches(good, {x[8], x[0], x[7]}));
  EXPECT_THROW(bad.to_vector<float>(), IndexError);
}

TEST_P(SharedLaunch, DoesNotKeepManyLargeValuesAlive) {
  const Sample a = sample({2048, 1}), b = sample({1, 4096}, float32, 2);
  std::vector<Array> totals;
  for (int k = 1; k <= 24; ++k) {
    const Array product = matmul(a.array * k, b.array);  // 32 MiB, and wanted after a small step.
    totals.push_back(max(product - cumsum(product(0), 0)(7)));
  }
  reset_stats();
  const int64_t before = stats().bytes_in_use;
  eval(totals);
  EXPECT_LE(stats().peak_bytes - before, 100 << 20);
  const auto [a_low, a_high] = std::ranges::minmax(a.host);
  const auto [b_low, b_high] = std::ranges::minmax(b.host);
  const double shift = a[0] * std::accumulate(b.host.begin(), b.host.begin() + 8, 0.0);
  EXPECT_TRUE(matches(totals[23], {24 * (std::max(a_low * b_low, a_high * b_high) - shift)}));
}

TEST(SharedLaunchPlan, LeavesLargeUnlikeAndUnfusedWorkAlone) {
  const Array a = input({100}), b = input({200});
  EXPECT_EQ(step_count({a + 1, b + 2}), 1);
  EXPECT_EQ(step_count({a + 1, b * 2}), 2);
  EXPECT_EQ(step_count({a + 1, b + 2}, {.fuse = false}), 2);
  EXPECT_EQ(step_count({input({1 << 20}) + 1, input({1 << 21}) + 2}), 2);

  const Plan shared = plan({a + 1, b + 2}, {}, Target::cuda(90));
  EXPECT_EQ(shared.steps()[0].bytes_read, 1200);
  EXPECT_THAT(shared.explain(), ::testing::HasSubstr("one launch for 2 independent parts"));
}

}  // namespace
}  // namespace sinter::testing
