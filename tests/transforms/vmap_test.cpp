// `vmap` gives what a loop over the axis would.
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using In = const Arrays&;

SINTER_DEVICE_SUITE(Vmap);

TEST_P(Vmap, MapsGradientsOverAnyAxis) {
  const Array w = array({1.0, -1.0}), samples = array({{1.0, 2.0, 3.0}, {0.0, 1.0, 5.0}});
  const auto each = [](In in) {
    return grad([&](In p) { return square(dot(p[0], in[1])); }, {in[0]});
  };
  EXPECT_TRUE(
      matches(vmap(each, {.in_axes = {std::nullopt, 1}})({w, samples})[0], {2, 0, 4, 2, -12, -20}));
  const auto column = [&](In in) {
    return jvp([](In p) { return Arrays{p[0] * flip(p[0])(0)}; }, {w}, in).tangents;
  };
  EXPECT_TRUE(matches(vmap(column)({eye(2)})[0], {-1, 0, 1, -2}));
  EXPECT_EQ(vmap(column)({zeros({0, 2})})[0].shape(), (Shape{0, 2}));
}

TEST_P(Vmap, IndicesLoopsAndDrawsAreThoseOfALoop) {
  const auto f = [](In in) {
    Array table = 10 * arange(4);
    table.at(in[0]) += 1;
    const Arrays end = iterate_while(
        {in[0] + 1}, [](In s) { return s[0] < 6; }, [](In s) { return Arrays{2 * s[0]}; });
    return Arrays{table(in[0]) + sum(table), end[0]};
  };
  const Arrays found = vmap(f)({array({3, 0, 2})});
  EXPECT_TRUE(matches(found[0], {92, 62, 82}));
  EXPECT_TRUE(matches(found[1], {8, 8, 6}));
  for (const std::int64_t n : {2, 64, 5000}) {
    random::Generator mapped(1), plain(1);
    const auto draw = [&](In in) { return Arrays{in[0] + mapped.uniform({n}, float32)}; };
    const Array draws = vmap(draw)({zeros(64, float32)})[0], slanted = diagonal(draws) + 0;
    Values expected, on_diagonal;
    for (std::int64_t row = 0; row < 64; ++row) {
      const Values own = plain.uniform({n}, float32).to_vector<double>();
      expected.insert(expected.end(), own.begin(), own.end());
      if (row < n) on_diagonal.push_back(own[static_cast<std::size_t>(row)]);
    }
    EXPECT_TRUE(matches(slanted, on_diagonal));
    EXPECT_TRUE(matches(draws, expected));
    EXPECT_TRUE(matches(mapped.uniform({2}), plain.uniform({2}).to_vector<double>()));
  }
}

TEST_P(Vmap, LoopsDrawAsAPlainLoopDoes) {
  random::Generator mapped(1), plain(1);
  const auto walk = [](random::Generator& generator) {
    return [&](In in) {
      return iterate(9, in, [&](In s) { return Arrays{0.5 * s[0] + generator.uniform({256})}; });
    };
  };
  const Array together = vmap(walk(mapped))({zeros({3, 256})})[0];
  eval(together);
  for (int row = 0; row < 3; ++row)
    EXPECT_TRUE(matches(together(row), walk(plain)({zeros(256)})[0].to_vector<double>()));
}

}  // namespace
}  // namespace sinter::testing
