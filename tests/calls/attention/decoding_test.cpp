// What a token costs, with a cache that grows.
#include "tests/calls/attention/plain_attention.hpp"
#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

SINTER_DEVICE_SUITE(Decoding);
SINTER_EMULATED_SUITE(EmulatedDecoding, sm_90);

using Attend = Array (*)(const Array& q, const Array& k, const Array& v);

Array by_name(const Array& q, const Array& k, const Array& v) {
  return nn::attention(q, k, v, {.causal = true});
}

Array by_hand(const Array& q, const Array& k, const Array& v) {
  const Array scores = matmul(reshape(q, {1, 2, 3, 16}), matrix_transpose(k)) / 4;
  const Array weights = nn::softmax(reshape(scores, {1, 6, 1, -1}));
  return reshape(matmul(reshape(weights, {1, 2, 3, -1}), v), q.shape());
}

// The weights are read as well, so these stay products.
Array step_by_step(const Array& q, const Array& k, const Array& v) {
  const Array weights = nn::softmax(matmul(reshape(q, {1, 2, 3, 16}), matrix_transpose(k)) / 4);
  return reshape(matmul(weights, v) / sum(weights, -1, {.keepdims = true}), q.shape());
}

// Token by token, from the `first`, evaluating only the result. That is causal attention.
void expect_few_plans(Attend attend, std::int64_t first, std::int64_t tokens) {
  const PlainAttention plain(
      {.batch = 1, .heads = 6, .key_heads = 2, .queries = tokens, .causal = true});
  const Arrays in = plain.inputs({});
  const Array is_known = (arange(tokens + 9) < first)(_, newaxis);
  const auto cache_of = [&](const Array& all) {
    return where(is_known, pad(all, {{0, 0}, {0, 0}, {0, 9}, {0, 0}}), NAN);
  };
  Array keys = cache_of(in[1]), values = cache_of(in[2]);
  eval(keys, values);
  reset_stats();
  Arrays results;
  for (std::int64_t t = first; t < tokens; ++t) {
    const Slice now{t, t + 1}, seen{_, t + 1};
    keys.at(_, _, now) = in[1](_, _, now);
    values.at(_, _, now) = in[2](_, _, now);
    eval(results.emplace_back(attend(in[0](_, _, now), keys(_, _, seen), values(_, _, seen))));
    ASSERT_TRUE(keys.is_evaluated() && values.is_evaluated());
  }
  EXPECT_LE(stats().plan_misses, 4);
  const Array expected = Format().upload(plain.result())(_, _, Slice{first, _});
  EXPECT_TRUE(matches(concatenate(results, 2), expected.astype(float64).to_vector<double>(), 1e-5));
}

TEST_P(Decoding, PlansOnceForACacheThatGrows) {
  for (const Attend attend : {by_name, by_hand, step_by_step}) expect_few_plans(attend, 20, 60);
}

// These keys would be padded to 64, which is also how many heads there are, and rows to a key head.
TEST_P(Decoding, TakesNoGroupOfQueriesForPadding) {
  const Array q = ones({4, 64, 8, 128}, float32);
  const Array k = zeros({4, 8, 30, 128}, float32), v = k + arange(30, float32)(_, newaxis);
  eval(q, k, v);
  reset_stats();
  std::vector<std::pair<Array, double>> results;
  for (int n = 20; n < 26; ++n) {
    const Array keys = k(_, _, Slice{_, n}), values = v(_, _, Slice{_, n});
    const Array scores =
        matmul(reshape(q, {4, 8, 8, 8, 128}), matrix_transpose(keys(_, _, newaxis)));
    for (const Array& y :
         {nn::attention(q, keys, values), matmul(nn::softmax(scores), values(_, _, newaxis))})
      eval(results.emplace_back(y, (n - 1) / 2.0).first);
  }
  EXPECT_LE(stats().plan_misses, 6);
  for (const auto& [y, mean] : results)
    EXPECT_TRUE(matches(y, Values(static_cast<std::size_t>(q.size()), mean), 1e-5));
}

TEST_P(EmulatedDecoding, PlansOnceForACacheThatGrows) { expect_few_plans(by_hand, 20, 26); }

TEST_P(Decoding, NeitherCopiesNorRecomputesACacheThatIsLeftOutOfEval) {
  const Array w = full({32, 32}, 1.0 / 32, float32);
  Array cache = zeros({4096, 32}, float32), x = ones({1, 32}, float32);
  eval(w, cache, x);
  for (std::int64_t t = 0; t < 12; ++t) {
    reset_stats();
    const std::int64_t held = stats().bytes_in_use;
    cache.at(Slice{t, t + 1}) = matmul(x, w) + 1;
    x = max(cache(Slice{_, t + 1}), 0, {.keepdims = true});
    eval(x);
    EXPECT_LE(stats().launches, 4);
    EXPECT_LT(stats().peak_bytes - held, cache.size());
  }
  EXPECT_TRUE(matches(cache(Slice{10, 13}, 5), {12, 13, 0}));
}

TEST_P(Decoding, APromptThatFillsTheCacheTakesItsMemory) {
  const Compiled fill = compile([](Arrays in) {
    in[0].at(Slice{_, 4096}) = 2 * in[1];
    return in;
  });
  Arrays state{ones({4096, 32}, float32), full({4096, 32}, 3, float32)};
  eval(state);
  reset_stats();
  const std::int64_t held = stats().bytes_in_use;
  eval(state = fill(state));
  EXPECT_EQ(stats().peak_bytes, held);
  EXPECT_TRUE(matches(state[0](Slice{4094, _}, 0), {6, 6}));
}

Array stored(const Shape& shape, DType dtype = bfloat16) {
  Array a = ones(shape, dtype);
  eval(a);
  return a;
}

std::size_t steps_of(const Arrays& arrays) {
  return plan(arrays, {}, Target::cuda(90)).steps().size();
}

TEST(DecodingPlans, TakeAKernelForEachProductAndWhatFollowsIt) {
  const Array x = stored({1, 1, 512}), up = stored({2048, 512}), down = stored({512, 1024});
  const Array bias = stored({2048}), gain = stored({512});
  const auto block = [&] {
    const Arrays gates = split(matmul(nn::rms_norm(x, gain), transpose(up)) + bias, 2, -1);
    return x + matmul(nn::silu(gates[0]) * gates[1], transpose(down));
  };
  EXPECT_EQ(steps_of({block()}), 3);
}

TEST(DecodingPlans, WriteBothCachesInOneLaunch) {
  Array keys = stored({1, 2, 64, 16}), values = stored({1, 2, 64, 16});
  const Array qkv = swapaxes(stored({1, 1, 8, 16}), 1, 2), position = stored({1}, int64);
  keys.at(_, _, position) = nn::rope(qkv(_, Slice{4, 6}), position);
  values.at(_, _, position) = qkv(_, Slice{6, 8});
  const Array y = nn::attention(nn::rope(qkv(_, Slice{_, 4}), position), keys, values,
                                {.key_lengths = position + 1});
  EXPECT_EQ(steps_of({y, keys, values}), 3);
}

TEST(DecodingPlans, SplitAndMergeHeadsWithoutACopy) {
  const Array x = stored({2, 256, 256}), in = stored({768, 256}), out = stored({256, 256});
  const Array bias = stored({768});
  const auto layer = [&] {
    const Arrays qkv =
        split(swapaxes(reshape(matmul(x, transpose(in)) + bias, {2, 256, 12, 64}), 1, 2), 3, 1);
    return matmul(reshape(swapaxes(nn::attention(qkv[0], qkv[1], qkv[2]), 1, 2), x.shape()),
                  transpose(out));
  };
  EXPECT_EQ(steps_of({layer()}), 3);
}

// As in an LSTM, with two products in each gate.
void check_gates() {
  constexpr std::int64_t n = 24, k = 40;
  const Tensor x = Tensor::random({k}, 1), w = Tensor::random({4 * n, k}, 2),
               u = Tensor::random({k, 4 * n}, 3);
  const Format format;
  const Array v = format.upload(x);
  const auto cell = [&] {
    const Arrays g =
        split(matmul(v, transpose(format.upload(w))) + matmul(v, format.upload(u)) / 2, 4);
    return (g[0] - g[2]) * g[1] + abs(g[3]);
  };
  const auto gate = [&](std::int64_t row) {
    double total = 0;
    for (std::int64_t j = 0; j < k; ++j) total += x[j] * (w[row * k + j] + u[j * 4 * n + row] / 2);
    return total;
  };
  const Values expected = tabulate(n, [&](std::int64_t i) {
    return (gate(i) - gate(2 * n + i)) * gate(n + i) + std::abs(gate(3 * n + i));
  });
  const Array y = cell();
  EXPECT_TRUE(matches(y, expected, 1e-4));
}

TEST_P(Decoding, JoinsTheGatesOfAProduct) { check_gates(); }
TEST_P(EmulatedDecoding, JoinsTheGatesOfAProduct) { check_gates(); }

}  // namespace
}  // namespace sinter::testing
