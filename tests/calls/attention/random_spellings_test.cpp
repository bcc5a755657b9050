// Random spellings of attention, which must give what they give when run step by step.
#include <random>

#include "tests/support/on_device.hpp"
#include "tests/support/tensors.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

SINTER_DEVICE_SUITE(RandomAttention);

class Speller {
 public:
  explicit Speller(unsigned seed) : random_(seed) {}

  // Its structure follows from the seed, and its numbers from `round` too.
  Array spell(std::int64_t round, bool grows) {
    round_ = round;
    dtype_ = pick({float32, float64});
    const std::int64_t queries = pick({1, 1, 2, 3, 6}), width = pick({1, 3, 4, 8});
    const std::int64_t keys = grows ? round + 2 : pick({1, 2, 3, 6, 9});
    Shape batch;
    for (int axes = pick({0, 1, 2, 2, 3}); axes > 0; --axes) batch.push_back(pick({1, 2, 3}));
    const Shape key_batch = chance(2) ? batch : thinned(batch);
    const auto cache = [&](const Shape& own, std::int64_t columns) {
      return data(with(own, {20, columns}), 30)(ellipsis, Slice{_, keys}, _);
    };
    const Array k = cache(key_batch, width);
    const Array v = cache(chance(4) ? thinned(batch) : key_batch, pick({width, width, 1L, 5L}));
    const bool is_vector = chance(8);
    Array q =
        data(is_vector ? Shape{width} : with(chance(4) ? thinned(batch) : batch, {queries, width}));
    if (!is_vector && chance(4)) q = attend(q, k, k);
    return attend(q, k, is_vector || chance(10) ? cache({}, 2)(_, 0) : v);
  }

 private:
  bool chance(unsigned one_in) { return random_() % one_in == 0; }

  template <class T>
  T pick(std::initializer_list<T> all) {
    return all.begin()[random_() % all.size()];
  }

  static Shape with(Shape shape, const Shape& more) {
    for (const std::int64_t extent : more) shape.push_back(extent);
    return shape;
  }

  // One that broadcasts to `shape`.
  Shape thinned(const Shape& shape) {
    Shape thin;
    for (const std::int64_t extent : shape) {
      if (!thin.empty() || !chance(4)) thin.push_back(chance(2) ? 1 : extent);
    }
    return thin;
  }

  Array data(const Shape& shape, unsigned spoilt_one_in = 0) {
    std::minstd_rand own(random_());
    Values values(static_cast<std::size_t>(volume(shape)));
    for (double& value : values) value = static_cast<double>(own() % 33) / 16 - 1;
    if (spoilt_one_in > 0 && chance(spoilt_one_in))
      values[own() % values.size()] = pick({HUGE_VAL, -HUGE_VAL, std::nan("")});
    return Format{dtype_}.upload({shape, values});
  }

  Array flags(const Shape& scores) {
    if (scores.size() < 2 || chance(2)) return data(thinned(scores)) > -0.6;
    const std::int64_t rows = scores.end()[-2], keys = scores.end()[-1];
    const std::int64_t offset = keys - rows + (chance(3) ? round_ % 3 : 0);
    if (chance(2)) return tri(rows, keys, {.offset = offset, .dtype = bool_});
    return arange(keys) <= arange(rows)(_, newaxis) + offset;
  }

  Array changed(const Array& s) {
    const double scale = chance(2) ? 0.5 : 1 - 0.5 * static_cast<double>(round_ % 4);
    switch (random_() % 12) {
      case 0:
      case 1: return s * scale;
      case 2: return s / (scale + 2);
      case 3:
      case 4: return where(flags(s.shape()), s, -INFINITY);
      case 5: return where(~flags(s.shape()), round_ % 3 == 2 ? -1 : -INFINITY, s);
      case 6: {
        const Array first = flags(s.shape()), second = flags(s.shape());
        return where(chance(2) ? first & second : first | second, s, -INFINITY);
      }
      case 7: return data(thinned(s.shape()), 4) + s;
      case 8: return s + where(flags(s.shape()), scale, -INFINITY).astype(dtype_);
      case 9: return s + scale;
      case 10: return where(flags(s.shape())(newaxis), s, -INFINITY);
      default: return s.astype(pick({float32, float64})).astype(dtype_);
    }
  }

  Array attend(const Array& q, const Array& k, const Array& v) {
    Array s = matmul(q, matrix_transpose(k));
    const Shape shape = s.shape();
    const std::int64_t rows = shape.size() > 1 ? shape.end()[-2] : 1, keys = shape.end()[-1];
    const bool regroups = chance(3);
    if (regroups) {
      s = reshape(
          s, pick<Shape>({{-1, rows, keys},
                          {-1, 1, keys},
                          {-1, keys},
                          {shape.size() > 1 ? shape[0] : 1, -1, 1, keys},
                          {-1, rows % 2 == 0 ? 2 : 1, rows % 2 == 0 ? rows / 2 : rows, keys}}));
    }
    for (int steps = pick({0, 1, 2, 3}); steps > 0; --steps) s = changed(s);
    const Array powers = exp(s - max(s, -1, {.keepdims = true}));
    const Array weights = chance(2) ? nn::softmax(s) : powers / sum(powers, -1)(ellipsis, newaxis);
    return matmul(regroups ? reshape(weights, shape) : weights, v);
  }

  std::mt19937 random_;
  std::int64_t round_ = 0;
  DType dtype_ = float32;
};

// A GPU compiles kernels for each.
unsigned seeds() { return default_device().is_cpu() ? 100 : 6; }

void expect_same_as_unfused(unsigned seed, std::int64_t rounds, bool grows) {
  for (std::int64_t round = 0; round < rounds; ++round) {
    const Array y = Speller(seed).spell(round, grows), steps = Speller(seed).spell(round, grows);
    const std::string text = plan({y}, {}, Target::cuda(90)).explain();
    eval(y);
    eval(steps, {.fuse = false});
    ASSERT_TRUE(matches(y, steps.astype(float64).to_vector<double>(), 1e-4))
        << "seed " << seed << ", round " << round << '\n'
        << text;
  }
}

TEST_P(RandomAttention, FollowsNumbersThatChange) {
  for (unsigned seed = 0; seed < seeds(); ++seed) expect_same_as_unfused(seed, 4, false);
}

TEST_P(RandomAttention, FollowsKeysThatGrow) {
  for (unsigned seed = 0; seed < seeds() / 2; ++seed) expect_same_as_unfused(seed, 8, true);
}

}  // namespace
}  // namespace sinter::testing
