#include "calls/attention/blocks.hpp"
#include "tests/calls/attention/plain_attention.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

SINTER_DEVICE_SUITE(Attention);

// The result alone, and then with the gradients, which takes another way through cuDNN.
void expect_right(const PlainAttention& plain, const Format& format) {
  SCOPED_TRACE(::testing::Message() << format.dtype << plain.q.shape << plain.v.shape);
  const auto attend = [options = plain.options()](const Arrays& x) {
    return Arrays{nn::attention(x[0], x[1], x[2], options)};
  };
  const Tensor y = plain.result();
  EXPECT_TRUE(format.holds(attend(plain.inputs(format))[0], y));
  const auto [values, grads] = vjp(attend, plain.inputs(format), {format.upload(plain.dy)});
  eval(values[0], grads[0], grads[1], grads[2]);
  EXPECT_TRUE(format.holds(values[0], y));
  for (std::size_t i = 0; const Tensor& gradient : plain.gradients()) {
    EXPECT_TRUE(format.holds(grads[i], gradient)) << "the gradient of operand " << i;
    ++i;
  }
}

void expect_right(const AttentionCase& sizes, std::initializer_list<DType> dtypes = {bfloat16}) {
  for (const DType dtype : dtypes) expect_right(PlainAttention(sizes), Format{dtype});
}

TEST_P(Attention, InEveryDtype) { expect_right({}, {float16, bfloat16, float32, float64}); }

TEST_P(Attention, Causal) {
  expect_right({.batch = 1, .queries = 256, .causal = true}, {float16, float32});
  expect_right({.batch = 1, .queries = 150, .causal = true});
}

TEST_P(Attention, CausalAlignsTheLastQueryWithTheLastKey) {
  expect_right({.queries = 20, .keys = 640, .causal = true});
  expect_right({.queries = 33, .keys = 77, .causal = true});
}

TEST_P(Attention, QueriesBeforeTheFirstKeyGetZeros) {
  expect_right({.batch = 1, .queries = 300, .keys = 21, .causal = true}, {bfloat16, float32});
}

TEST_P(Attention, WithFewerKeyHeads) {
  expect_right({.heads = 6, .key_heads = 2, .queries = 70, .causal = true}, {bfloat16, float64});
  expect_right({.heads = 3, .key_heads = 1, .queries = 9, .keys = 128});
}

TEST_P(Attention, WithValuesOfAnotherWidth) {
  expect_right({.width = 24, .value_width = 72});
  expect_right({.batch = 1, .width = 192, .value_width = 128, .causal = true, .scale = 0.0625});
}

TEST_P(Attention, WithWidthsAndScalesThatCudnnDeclines) {
  expect_right({.width = 5, .value_width = 3, .causal = true}, {float16, float32});
  expect_right({.queries = 70, .width = 5, .value_width = 3, .causal = true}, {float16});
  expect_right({.scale = -0.5});
  expect_right({.causal = true, .scale = 0});
}

TEST_P(Attention, OfOneQueryOrOneKey) {
  expect_right({.heads = 4, .key_heads = 2, .queries = 1, .keys = 600, .causal = true});
  expect_right({.queries = 1, .keys = 600, .lengths = {0, 513}});
  expect_right({.queries = 3, .keys = 1, .causal = true});
}

TEST_P(Attention, WithMasksThatBroadcast) {
  expect_right({.keys = 37, .mask_shape = {2, 1, 1, 37}}, {bfloat16, float32});
  expect_right({.heads = 4, .key_heads = 2, .keys = 128, .mask_shape = {1, 4, 40, 128}});
}

TEST_P(Attention, WithOneRowOfAMaskForManyQueries) {
  expect_right({.queries = 300, .keys = 256, .width = 8, .mask_shape = {1, 2, 1, 256}});
}

TEST_P(Attention, WithAMaskAndCausality) {
  expect_right({.queries = 131, .causal = true, .mask_shape = {2, 2, 131, 131}});
  expect_right({.queries = 12, .keys = 30, .causal = true, .mask_shape = {1, 1, 12, 30}});
}

TEST_P(Attention, AMaskMayLackAxesAndHaveAnyStrides) {
  PlainAttention plain({.mask_shape = {1, 1, 40, 40}});
  const Format format{bfloat16};
  const Arrays x = plain.inputs(format);
  const Array mask = transpose(copy(transpose(plain.options().mask.value()(0, 0))));
  eval(mask);
  for (const Array& given : {mask, broadcast_to(mask, {2, 2, 40, 40})})
    EXPECT_TRUE(format.holds(nn::attention(x[0], x[1], x[2], {.mask = given}), plain.result()));
  for (std::int64_t i = 0; i < plain.mask->size(); ++i)
    (*plain.mask)[i] = (*plain.mask)[i / 40 * 40];
  EXPECT_TRUE(format.holds(nn::attention(x[0], x[1], x[2], {.mask = mask(_, Slice{0, 1})}),
                           plain.result()));
}

TEST_P(Attention, KeysPastTheirLengthsAreNotRead) {
  for (const bool causal : {false, true}) {
    PlainAttention plain(
        {.batch = 4, .key_heads = 1, .keys = 300, .causal = causal, .lengths = {300, 0, 17, 170}});
    expect_right(plain, Format{bfloat16});
    plain.fill_past_lengths(NAN);
    for (const DType dtype : {bfloat16, float32}) expect_right(plain, Format{dtype});
  }
}

TEST_P(Attention, WithAMaskAndKeyLengths) {
  PlainAttention plain({.keys = 50, .mask_shape = {1, 1, 40, 50}, .lengths = {2, 45}});
  plain.fill_past_lengths(HUGE_VAL);
  expect_right(plain, Format{float16});
}

TEST_P(Attention, AQueryThatSeesNothingGetsZerosWhateverTheValuesHold) {
  PlainAttention plain({.mask_shape = {1, 1, 40, 40}});
  std::fill_n(&element(*plain.mask, 0, 0, 7, 0), 40, 0);
  expect_right(plain, Format{bfloat16});
  element(plain.v, 1, 0, 3, 2) = NAN;
  for (const DType dtype : {bfloat16, float32})
    EXPECT_TRUE(Format{dtype}.holds(
        nn::attention(Format{dtype}.upload(plain.q), Format{dtype}.upload(plain.k),
                      Format{dtype}.upload(plain.v), plain.options()),
        plain.result()));
}

// Through the call itself, and through blocks that are small enough to skip some keys.
void expect_right_result(const PlainAttention& plain, DType dtype = bfloat16) {
  const Format format{dtype};
  const Tensor y = plain.result();
  const Array whole =
      graph::make_call(calls::Attention(plain.settings()), plain.operands(format))[0];
  EXPECT_TRUE(format.holds(swapaxes(whole, 1, 2), y));
  const Array in_blocks =
      calls::attend_in_blocks(plain.settings(), plain.operands(format), {1, 128})[0];
  EXPECT_TRUE(format.holds(swapaxes(in_blocks, 1, 2), y)) << "in blocks";
}

TEST_P(Attention, ANanInAKeyReachesOnlyTheQueriesThatSeeIt) {
  for (const bool is_by_hand : {false, true}) {
    PlainAttention plain({.batch = 1,
                          .heads = 4,
                          .key_heads = 2,
                          .queries = 70,
                          .value_width = 40,
                          .causal = true,
                          .mask_shape = {1, 1, 70, 70},
                          .is_by_hand = is_by_hand});
    element(plain.k, 0, 1, 20, 3) = NAN;
    element(plain.q, 0, 0, 50, 0) = NAN;
    expect_right_result(plain);
  }
}

TEST_P(Attention, HugeScoresPickTheirKeys) {
  PlainAttention plain({.scale = 0x1p28});
  expect_right_result(plain, float16);
}

TEST_P(Attention, ByHandAQueryThatSeesNothingGetsNan) {
  PlainAttention masked({.mask_shape = {1, 1, 40, 40}, .is_by_hand = true});
  std::fill_n(&element(*masked.mask, 0, 0, 7, 0), 40, 0);
  expect_right_result(masked);
  expect_right_result(PlainAttention({.keys = 30, .causal = true, .is_by_hand = true}));
  PlainAttention plain({.causal = true, .is_by_hand = true});
  element(plain.q, 0, 0, 0, 0) = -HUGE_VAL;
  element(plain.k, 0, 0, 0, 0) = 1;
  expect_right_result(plain);
}

TEST_P(Attention, ByHandAHiddenValueThatIsNotFiniteSpoilsItsColumn) {
  for (const Shape& mask : {Shape{}, Shape{1, 1, 400, 400}}) {
    PlainAttention plain({.batch = 1,
                          .heads = 2,
                          .key_heads = 1,
                          .queries = 400,
                          .width = 8,
                          .value_width = 40,
                          .causal = mask.empty(),
                          .mask_shape = mask,
                          .is_by_hand = true});
    element(plain.v, 0, 0, 390, 35) = HUGE_VAL;
    element(plain.v, 0, 0, 200, 1) = NAN;
    expect_right_result(plain);
  }
}

TEST_P(Attention, ByHandAMaskMayBeAdded) {
  PlainAttention plain(
      {.keys = 45, .mask_shape = {1, 2, 40, 45}, .is_by_hand = true, .mask_adds = true});
  std::fill_n(&element(*plain.mask, 0, 0, 3, 0), 45, -HUGE_VAL);
  std::fill_n(&element(*plain.mask, 0, 0, 4, 0), 30, -HUGE_VAL);
  // The lowest bfloat16 swamps the scores, and leaves the mean of the values.
  std::fill_n(&element(*plain.mask, 0, 1, 5, 0), 45, -0x1.fep127);
  for (const DType dtype : {bfloat16, float32}) expect_right_result(plain, dtype);
}

TEST_P(Attention, InSeveralBlocks) {
  PlainAttention plain({.heads = 4,
                        .key_heads = 2,
                        .queries = 150,
                        .keys = 170,
                        .width = 4,
                        .causal = true,
                        .mask_shape = {2, 1, 150, 170},
                        .lengths = {170, 100}});
  const Format format{float32};
  Arrays operands = plain.operands(format);
  operands.push_back(swapaxes(format.upload(plain.dy), 1, 2));
  const Arrays grads = calls::gradients_in_blocks(plain.settings(), operands, {1, 64});
  eval(grads);
  for (std::size_t i = 0; const Tensor& gradient : plain.gradients())
    EXPECT_TRUE(format.holds(swapaxes(grads[i++], 1, 2), gradient));
  plain.fill_past_lengths(NAN);
  expect_right_result(plain, float32);
}

TEST_P(Attention, WhereverItsOperandsLie) {
  for (const Storage storage :
       {Storage::transposed, Storage::offset, Storage::strided, Storage::pending})
    expect_right(PlainAttention({}), {.dtype = bfloat16, .storage = storage});
}

TEST_P(Attention, OfViewsOfOneArrayWithNanBetweenThem) {
  const PlainAttention plain({.heads = 4, .key_heads = 2, .queries = 50, .causal = true});
  const Format format{bfloat16};
  const Array all = pad(swapaxes(concatenate(plain.inputs(format), 1), 1, 2),
                        {{0, 0}, {0, 9}, {0, 0}, {0, 8}}, {.value = NAN});
  eval(all);
  const auto heads_of = [](const Array& a, Slice heads) {
    return swapaxes(a(_, Slice{0, 50}, heads, Slice{0, 16}), 1, 2);
  };
  const auto attend = [&](const Arrays& x) {
    return Arrays{nn::attention(x[0], x[1], x[2], {.causal = true})};
  };
  const Arrays views{heads_of(all, {0, 4}), heads_of(all, {4, 6}), heads_of(all, {6, 8})};
  const Array merged = reshape(swapaxes(attend(views)[0], 1, 2), {2, 50, 64});
  EXPECT_EQ(step_count({merged}), 1);
  const auto [values, grads] = vjp(attend, views, {format.upload(plain.dy)});
  EXPECT_TRUE(format.holds(values[0], plain.result()));
  for (std::size_t i = 0; const Tensor& gradient : plain.gradients())
    EXPECT_TRUE(format.holds(grads[i++], gradient));
}

TEST_P(Attention, OfKeysThatRepeatOrRunBackwards) {
  PlainAttention plain({});
  for (Tensor* cache : {&plain.k, &plain.v}) {
    for (std::int64_t i = cache->size() / 2; i < cache->size(); ++i)
      (*cache)[i] = (*cache)[i - cache->size() / 2];
  }
  for (const Format format : {Format{bfloat16}, Format{float32}}) {
    const Arrays x = plain.inputs(format);
    const auto odd = [](const Array& a) { return flip(broadcast_to(a(0), a.shape()), 2); };
    EXPECT_TRUE(format.holds(nn::attention(x[0], odd(x[1]), odd(x[2])), plain.result()));
  }
}

TEST_P(Attention, InsideRecordedBodies) {
  PlainAttention plain({.causal = true, .lengths = {40, 40}});
  const Format format{bfloat16};
  const auto attend = [](const Arrays& x) {
    return Arrays{nn::attention(x[0], x[1], x[2], {.causal = true, .key_lengths = x[3]})};
  };
  const auto compiled = compile(attend);
  for (const std::int64_t length : {40, 33, 5, 0, 21}) {
    plain.lengths[1] = length;
    EXPECT_TRUE(format.holds(compiled(plain.operands(format))[0], plain.result()));
  }
  const Arrays x = plain.operands(format);
  const auto of_q = [&](const Arrays& q) { return compiled({q[0], x[1], x[2], x[3]}); };
  EXPECT_TRUE(
      format.holds(vjp(of_q, {x[0]}, {format.upload(plain.dy)}).grads[0], plain.gradients()[0]));

  const Array last = iterate(22, {x[0]}, [&](const Arrays& /*state*/, const Array& step) {
    return attend({x[0], x[1], x[2], stack({step + 19, step})});
  })[0];
  EXPECT_TRUE(format.holds(last, plain.result()));
}

TEST_P(Attention, GradientsRepeat) {
  const PlainAttention plain({.heads = 4, .key_heads = 2, .queries = 640, .causal = true});
  const Format format{bfloat16};
  const auto gradients = [x = plain.inputs(format), dy = format.upload(plain.dy)] {
    const auto attend = [](const Arrays& in) {
      return Arrays{nn::attention(in[0], in[1], in[2], {.causal = true})};
    };
    return concatenate(vjp(attend, x, {dy}).grads, 1).to_vector<float>();
  };
  EXPECT_TRUE(gradients() == gradients());
}

TEST_P(Attention, PromotesItsOperands) {
  const PlainAttention plain({});
  const Array y = nn::attention(Format{float16}.upload(plain.q), Format{float32}.upload(plain.k),
                                Format{bfloat16}.upload(plain.v));
  EXPECT_TRUE(Format{float32}.holds(y, plain.result()));
}

TEST_P(Attention, OfEmptyArrays) {
  const auto attend = [](const Shape& q, const Shape& k, const Shape& v) {
    return nn::attention(ones(q), ones(k), ones(v), {.causal = true});
  };
  EXPECT_EQ(attend({0, 2, 3, 4}, {0, 2, 3, 4}, {0, 2, 3, 5}).shape(), (Shape{0, 2, 3, 5}));
  EXPECT_EQ(attend({1, 0, 3, 4}, {1, 0, 3, 4}, {1, 0, 3, 5}).shape(), (Shape{1, 0, 3, 5}));
  EXPECT_EQ(attend({1, 2, 0, 4}, {1, 2, 3, 4}, {1, 2, 3, 5}).shape(), (Shape{1, 2, 0, 5}));
  EXPECT_TRUE(matches(attend({1, 2, 3, 4}, {1, 2, 0, 4}, {1, 2, 0, 5}), Values(30, 0)));
  EXPECT_TRUE(matches(attend({1, 2, 3, 0}, {1, 1, 3, 0}, {1, 1, 3, 5}), Values(30, 1), 1e-12));
  for (const Shape& v : {Shape{1, 1, 0, 4}, Shape{1, 1, 3, 0}}) {
    const auto loss = [&](const Arrays& q) {
      return sum(nn::attention(q[0], ones({1, 1, v[2], 4}), ones(v)));
    };
    EXPECT_TRUE(matches(grad(loss, {ones({1, 1, 2, 4})})[0], Values(8, 0)));
  }
}

TEST_P(Attention, ALengthOutOfRangeIsRaisedOnReading) {
  for (const DType dtype : {bfloat16, float32}) {
    const Array x = ones({2, 1, 4, 8}, dtype);
    for (const int length : {-1, 5}) {
      const Array y = nn::attention(x, x, x, {.key_lengths = array({4, length})});
      EXPECT_THAT([&] { y.to_vector<float>(); },
                  ThrowsMessage<IndexError>(HasSubstr("key_lengths")));
    }
  }
}

TEST(AttentionArguments, AreChecked) {
  const Array x = ones({2, 4, 5, 8});
  const auto with = [&](const Array& k, const Array& v, const nn::AttentionOptions& options = {}) {
    return [=] { nn::attention(x, k, v, options); };
  };
  EXPECT_THAT(with(x(0), x), refuses_shapes({4, 5, 8}, x.shape()));
  EXPECT_THAT(with(ones({2, 4, 5, 7}), x), refuses_shapes({2, 4, 5, 7}, x.shape()));
  EXPECT_THAT(with(x, ones({2, 4, 6, 8})), refuses_shapes({2, 4, 6, 8}, x.shape()));
  EXPECT_THAT(with(x(_, Slice{0, 3}), x(_, Slice{0, 3})),
              ThrowsMessage<ShapeError>(HasSubstr("3 heads")));
  EXPECT_THAT(with(x, x, {.mask = ones({5, 4}, bool_)}), refuses_shapes({5, 4}, {2, 4, 5, 5}));
  EXPECT_THAT(with(x, x, {.mask = ones({5, 5})}), ThrowsMessage<DTypeError>(HasSubstr("bool")));
  EXPECT_THAT(with(x, x, {.key_lengths = ones({2})}),
              ThrowsMessage<DTypeError>(HasSubstr("key_lengths")));
  EXPECT_THAT(with(x, x, {.key_lengths = arange(3)}), ThrowsMessage<ShapeError>(HasSubstr("(3,)")));
  EXPECT_THAT(with(x, x, {.scale = NAN}), ThrowsMessage<ValueError>(HasSubstr("scale")));
  EXPECT_THAT(with(x.astype(complex64), x), ThrowsMessage<DTypeError>(HasSubstr("complex")));
}

}  // namespace
}  // namespace sinter::testing
