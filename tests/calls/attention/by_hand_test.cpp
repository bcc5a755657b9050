// Attention that is written as products, a mask and a softmax.
#include "tests/calls/attention/plain_attention.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

SINTER_DEVICE_SUITE(AttentionByHand);

using Spelling = std::function<Array(const Array& q, const Array& k, const Array& v)>;
using Hide = std::function<Array(const Array& scores)>;

Spelling hiding(const Hide& hide) {
  return [=](const Array& q, const Array& k, const Array& v) {
    return matmul(nn::softmax(hide(matmul(q, matrix_transpose(k)) * 0.25)), v);
  };
}

std::string explained(const Array& y, const Options& options = {}) {
  return plan({y}, options, Target::cuda(90)).explain();
}

// Returns what a GPU would do.
std::string expect_right(const PlainAttention& plain, const Spelling& spelling,
                         DType dtype = float32) {
  const Format format{dtype};
  const Arrays in = plain.inputs(format);
  const Array y = spelling(in[0], in[1], in[2]);
  std::string text = explained(y);
  EXPECT_TRUE(format.holds(y, plain.result())) << text;
  return text;
}

const auto is_one_call = HasSubstr("runs as one call");

TEST_P(AttentionByHand, FindsEachSpellingOfACausalMask) {
  const PlainAttention plain({.queries = 40, .keys = 56, .causal = true});
  const Array i = arange(40)(_, newaxis), j = arange(56);
  const Array lower = tril(ones({40, 56}), 16);
  const Hide spellings[] = {
      [&](const Array& s) {
        return where(tri(40, 56, {.offset = 16, .dtype = bool_}), s, -INFINITY);
      },
      [&](const Array& s) { return where(j <= i + 16, s, -INFINITY); },
      [&](const Array& s) { return where(j - 16 > i, -INFINITY, s); },
      [&](const Array& s) { return where(~(i + 17 <= j), s, -INFINITY); },
      [&](const Array& s) { return where(lower == 0, -INFINITY, s); },
      [&](const Array& s) { return where(triu(ones({40, 56}, bool_), 17), -INFINITY, s); },
      [&](const Array& s) {
        return where(tri(60, bool_)(Slice{16, 56}, Slice{_, 56}), s, -INFINITY);
      }};
  for (const Hide& hide : spellings) {
    EXPECT_THAT(expect_right(plain, hiding(hide), bfloat16),
                AllOf(is_one_call, HasSubstr("causal"), Not(HasSubstr("masked"))));
  }
}

TEST_P(AttentionByHand, FollowsAMaskWhoseNumbersChange) {
  PlainAttention plain({.queries = 24, .mask_shape = {1, 1, 24, 24}, .is_by_hand = true});
  for (const std::int64_t offset : {0, 3, -2, 0}) {
    for (std::int64_t i = 0; i < 24 * 24; ++i) plain.mask.value()[i] = i % 24 <= i / 24 + offset;
    const auto hide = [&](const Array& s) {
      return where(arange(24) <= arange(24)(_, newaxis) + offset, s, -INFINITY);
    };
    EXPECT_THAT(expect_right(plain, hiding(hide), float16), is_one_call);
  }
}

TEST_P(AttentionByHand, FollowsAScaleThatChanges) {
  for (const double scale : {0.25, 0.5, -0.5, 0.0}) {
    expect_right(PlainAttention({.scale = scale}),
                 [&](const Array& q, const Array& k, const Array& v) {
                   return matmul(nn::softmax(scale * matmul(q, matrix_transpose(k))), v);
                 });
  }
}

TEST_P(AttentionByHand, KeepsNanForARowThatIsWhollyMasked) {
  for (const std::int64_t queries : {2, 48}) {
    for (const bool mask_adds : {false, true}) {
      PlainAttention plain({.queries = queries,
                            .keys = 48,
                            .causal = true,
                            .mask_shape = {2, 1, 1, 48},
                            .is_by_hand = true,
                            .mask_adds = mask_adds});
      std::fill_n(plain.mask.value().values.begin(), 48 + 5, -HUGE_VAL);
      const Array mask = Format{bfloat16}.upload(plain.mask.value());
      const Array lower = tri(queries, 48, {.offset = 48 - queries, .dtype = bool_});
      const auto hide = [&](const Array& s) {
        return mask_adds ? where(lower, s + mask, -INFINITY)
                         : where(lower & (mask > 0), s, -INFINITY);
      };
      EXPECT_THAT(expect_right(plain, hiding(hide), bfloat16), is_one_call);
    }
  }
}

TEST_P(AttentionByHand, SpreadsANanFromAHiddenValue) {
  PlainAttention plain({.batch = 1, .queries = 300, .causal = true, .is_by_hand = true});
  element(plain.v, 0, 1, 299, 3) = NAN;
  const auto hide = [](const Array& s) { return where(tri(300, bool_), s, -INFINITY); };
  EXPECT_THAT(expect_right(plain, hiding(hide), bfloat16), is_one_call);
}

TEST_P(AttentionByHand, TakesEachWayToArrangeTheHeads) {
  const PlainAttention plain(
      {.heads = 6, .key_heads = 2, .queries = 20, .keys = 33, .causal = true});
  const Array lower = tri(20, 33, {.offset = 13, .dtype = bool_});
  const Spelling causal = hiding([&](const Array& s) { return where(lower, s, -INFINITY); });
  const Spelling spellings[] = {
      [&](const Array& q, const Array& k, const Array& v) {
        return reshape(causal(reshape(q, {2, 2, 3, 20, 16}), k(_, _, newaxis), v(_, _, newaxis)),
                       q.shape());
      },
      [&](const Array& q, const Array& k, const Array& v) {
        const Array s =
            reshape(matmul(reshape(q, {2, 2, 60, 16}), swapaxes(k, 2, 3)), {2, 6, 20, 33});
        const Array x = where(lower, s, -INFINITY) / 4, e = exp(x - max(x, -1, {.keepdims = true}));
        return reshape(matmul(reshape(e / sum(e, -1)(ellipsis, newaxis), {2, 2, 60, 33}), v),
                       q.shape());
      },
      [&](const Array& q, const Array& k, const Array& v) {
        const auto flat = [](const Array& a) { return reshape(a, {12, -1, 16}); };
        return reshape(causal(flat(q), flat(repeat(k, 3, 1)), flat(repeat(v, 3, 1))), q.shape());
      }};
  for (const Spelling& spelling : spellings)
    EXPECT_THAT(expect_right(plain, spelling), is_one_call);

  const auto one_head = [](const Array& q, const Array& k, const Array& v) {
    return hiding(std::identity())(q(0, 0), k(0, 0), v(0, 0))(newaxis, newaxis);
  };
  EXPECT_THAT(expect_right(PlainAttention({.batch = 1, .heads = 1}), one_head, float64),
              is_one_call);
}

TEST_P(AttentionByHand, SaysWhatPreventsOneCall) {
  const PlainAttention plain({.causal = true});
  const auto with_a_number = [](const Array& s) { return where(tri(40, bool_), s, -1e9); };
  EXPECT_THAT(expect_right(plain, hiding(with_a_number)), HasSubstr("other than -infinity"));

  const Arrays in = plain.inputs({});
  const Array scores = matmul(in[0], matrix_transpose(in[1])), weights = nn::softmax(scores);
  EXPECT_THAT(explained(matmul(nn::softmax(tanh(scores)), in[2])),
              HasSubstr("scores go through tanh"));
  EXPECT_THAT(explained(matmul(sqrt(weights), in[2])), HasSubstr("weights go through sqrt"));
  EXPECT_THAT(explained(matmul(weights, in[2]) + max(weights)),
              HasSubstr("needed for something else"));
  for (const std::string& text : {explained(matmul(weights, in[2]), {.fuse = false}),
                                  explained(matmul(nn::softmax(scores, -2), in[2]))})
    EXPECT_THAT(text, Not(HasSubstr("attention")));
}

TEST_P(AttentionByHand, TakesTheResultOfOneAsTheScoresOfAnother) {
  const Array q = ones({5, 4}, float32), k = ones({3, 4}, float32);
  const Array v = reshape(arange(6, float32), {3, 2});
  const Array scores = matmul(nn::softmax(matmul(q, transpose(k))), v);  // Each row is 2, 3.
  const Array y = matmul(nn::softmax(scores), reshape(arange(2, float32), {2, 1}));
  EXPECT_THAT(explained(y), HasSubstr("the scores of another"));
  EXPECT_TRUE(matches(y, Values(5, 1 / (1 + std::exp(-1.0))), 1e-5));
}

TEST_P(AttentionByHand, LeavesHeldWeightsToBeReadLater) {
  const PlainAttention plain({});
  const Arrays in = plain.inputs({});
  const Array weights = nn::softmax(matmul(in[0], matrix_transpose(in[1])) * 0.25);
  EXPECT_TRUE(Format().holds(matmul(weights, in[2]), plain.result()));
  EXPECT_TRUE(matches(sum(weights, -1), Values(2 * 2 * 40, 1), 1e-5));
}

}  // namespace
}  // namespace sinter::testing
