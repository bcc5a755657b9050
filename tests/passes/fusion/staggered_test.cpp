// Fields on staggered grids, whose shapes differ by a row or a column, share a kernel.
#include "tests/support/costs.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/twin.hpp"

namespace sinter::testing {
namespace {

using std::int64_t;
using Maker = Twin (*)(const Shape&, unsigned seed);

// Heights at the centres of cells, and flows across their faces.
struct Waves {
  Waves(int64_t rows, int64_t columns, Maker make)
      : height(make({rows, columns}, 1)),
        down(make({rows + 1, columns}, 2)),
        across(make({rows, columns + 1}, 3)) {}

  void push_flows() {
    down.take_away({in}, height({tail}) - height({head}));
    across.take_away({whole, in}, height({whole, tail}) - height({whole, head}));
  }
  void move_heights() {
    height = height - (down({tail}) - down({head}) + across({whole, tail}) - across({whole, head}));
  }
  std::vector<Array> arrays() const { return {height.array, down.array, across.array}; }

  Twin height, down, across;
};

Twin with_values(const Shape& shape, unsigned seed) { return twin(shape, float32, seed); }
Twin without_values(const Shape& shape, unsigned /*seed*/) { return counted(shape); }

TEST(StaggeredCosts, TheFlowsReadTheHeightsOnce) {
  Waves waves(700, 900, without_values);
  waves.push_flows();
  EXPECT_TRUE(costs_at_most({waves.down.array, waves.across.array}, {1, 5.01}));
}

TEST(StaggeredCosts, AWholeStepCopiesNoField) {
  Waves waves(700, 900, without_values);
  waves.push_flows();
  waves.move_heights();
  EXPECT_TRUE(costs_at_most(waves.arrays(), {2, 9.02}));
}

SINTER_DEVICE_SUITE(Staggered);

TEST_P(Staggered, StepsAgreeWithPlainLoops) {
  for (const auto& [rows, columns] : {std::pair(5, 7), {411, 803}}) {
    Waves waves(rows, columns, with_values);
    for (int step = 0; step < 2; ++step) {
      waves.push_flows();
      if (step == 1) eval(waves.down.array, waves.across.array);
      waves.move_heights();
      eval(waves.arrays());
    }
    EXPECT_TRUE(agrees(waves.height));
    EXPECT_TRUE(agrees(waves.down));
    EXPECT_TRUE(agrees(waves.across));
  }
}

}  // namespace
}  // namespace sinter::testing
