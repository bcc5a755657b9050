#include <gmock/gmock.h>

#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

TEST(IndexingFusion, ReadsFuseIntoTheirConsumers) {
  const Array x = input({300, 200}), rows = input({50}, int32), labels = input({300, 1}, int64);
  for (const Array& read :
       {x(Slice{1, _, 2}, Slice{_, _, -1}), x(rows), x(_, {3, 1, 4}), x(ix_(rows, rows)),
        take_along_axis(x, labels, 1), pad(x, 2), pad(x, 2, {.mode = PadMode::reflect}),
        concatenate({x, exp(x), x(rows)}, 0), stack({x, x * 2}, 1), roll(x, 7, 1), tile(x, {2, 3}),
        repeat(x, 3, 0), x(newaxis, ellipsis) + diagonal(x)}) {
    EXPECT_EQ(step_count({tanh(read) + 1}), 1) << to_dot({read});
    EXPECT_EQ(step_count({sum(read * 2, 0)}), 1) << to_dot({read});
    EXPECT_EQ(step_count({nn::softmax(read)}), 1) << to_dot({read});
  }
}

TEST(IndexingFusion, ProducersFuseIntoReads) {
  const Array x = input({300, 200}), rows = input({5}, int64);
  const Step step = plan({exp(x)(rows)}, {}, Target::cuda(90)).steps().at(0);
  EXPECT_EQ(step.bytes_written, 5 * 200 * 4);
  EXPECT_EQ(step.bytes_read, 5 * 200 * 4 + 5 * 8);
  EXPECT_EQ(step_count({exp(x)(3, _)}), 1);
}

TEST(IndexingFusion, WhatManyIndicesPickFromIsComputedFirst) {
  const Array ranks = input({1 << 20}), degrees = input({1 << 20}),
              edges = input({20 << 20}, int32);
  EXPECT_EQ(step_count({(ranks / degrees)(edges)}), 2);
  EXPECT_EQ(step_count({(ranks * 2)(edges)}), 1);
  EXPECT_EQ(step_count({(ranks / degrees)(edges(Slice{0, 1000}))}), 1);
}

TEST(IndexingFusion, AWriteAlongARangeNeedsNoScratchForRepeats) {
  Array scores = input({100'000, 10});
  scores.at(arange(100'000), input({100'000}, int64)) -= 1;
  EXPECT_EQ(step_count({scores}), 1);
}

TEST(IndexingFusion, UnfusedJoinsAreOneKernelEach) {
  const Array x = input({30, 20});
  for (const Array& one : {concatenate({x, x, x}), pad(x, 1), roll(x, 3), x({1, 2}), cumsum(x)}) {
    EXPECT_EQ(step_count({one}, {.fuse = false}), 1) << to_dot({one});
  }
}

TEST(IndexingFusion, ManyPartsShareLaunches) {
  std::vector<Array> parts;
  while (parts.size() < 40) parts.push_back(input({50}));
  EXPECT_EQ(step_count({sum(stack(parts))}), 1);
  while (parts.size() < 1000) parts.push_back(input({50}));
  EXPECT_LE(step_count({stack(parts)}), 100);
}

TEST(IndexingFusion, CrossEntropyIsOneKernelAndAMean) {
  const Array logits = input({256, 1000}), labels = input({256, 1}, int64);
  const Array top = max(logits, 1, {.keepdims = true});
  const Array loss =
      log(sum(exp(logits - top), 1, {.keepdims = true})) + top - take_along_axis(logits, labels, 1);
  EXPECT_EQ(step_count({loss}), 1);
  EXPECT_EQ(step_count({mean(loss)}), 2);
}

TEST(IndexingFusion, ScansTakeTheirProducersAndConsumers) {
  for (const Shape& shape : {Shape{500, 256}, Shape{1, 1 << 21}, Shape{1 << 20, 3}}) {
    const Array z = input(shape);
    for (const int axis : {0, 1}) {
      const Array paths = 100 * exp(cumsum(0.01 * (z - 1), axis));
      EXPECT_EQ(step_count({paths}), 1) << shape;
      EXPECT_EQ(step_count({mean(paths, axis)}), 1) << shape;
      EXPECT_EQ(step_count({cummax(z, axis) - cummin(z, axis)}), 1) << shape;
    }
  }
  const Array prices = cumprod(input({500, 256}), 1);
  EXPECT_EQ(step_count({max(cummax(prices, 1) - prices, 1)}), 1);
}

TEST(IndexingFusion, ChainedStencilsDoNotExplode) {
  Array u = input({64, 64});
  const Slice in{1, -1}, lo{_, -2}, hi{2, _};
  for (int t = 0; t < 200; ++t)
    u.at(in, in) = 0.25 * (u(lo, in) + u(hi, in) + u(in, lo) + u(in, hi));
  const Plan made = plan({u}, {}, Target::cuda(90));
  EXPECT_LE(made.steps().size(), 200);
  for (const Step& step : made.steps()) ASSERT_LT(step.source.size(), 100000);
}

}  // namespace
}  // namespace sinter::testing
