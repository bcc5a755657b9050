// Walls, fluxes and stencils of stencils, in every order and direction.
#include <algorithm>
#include <numeric>

#include "tests/support/costs.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/twin.hpp"

namespace sinter::testing {
namespace {

// Sides of an array. Those at the start and the end of axis 0 are 0 and 1, and so on.
using Order = std::vector<std::size_t>;

// Every order of up to four sides, and a sample of the orders of six.
std::vector<Order> orders_of(std::size_t rank) {
  Order order(2 * rank);
  std::iota(order.begin(), order.end(), 0);
  std::vector<Order> all;
  int count = 0;
  do {
    if (rank < 3 || count++ % 101 == 0) all.push_back(order);
  } while (std::ranges::next_permutation(order).found);
  return all;
}

enum class Wall : std::uint8_t { constant, mirrored, periodic };
constexpr Wall kinds_of_wall[] = {Wall::constant, Wall::mirrored, Wall::periodic};

void write_walls(Twin& a, const Order& order, Wall kind) {
  for (const std::size_t side : order) {
    const auto layer = [&](std::int64_t place) { return along(a.rank(), side / 2, place); };
    const bool is_far = side % 2 == 1;
    if (kind == Wall::constant) {
      a.write(layer(is_far ? -1 : 0), static_cast<int>(side) + 5);
    } else {
      a.write(layer(is_far ? -1 : 0), a(layer(is_far == (kind == Wall::mirrored) ? -2 : 1)));
    }
  }
}

void relax(Twin& target, const Twin& source) {
  target.write(Cuts(target.rank(), in), neighbours(source));
}

void take_fluxes(Twin& q, const Twin& p, const Order& order) {
  for (const std::size_t side : order) {
    q.take_away(along(q.rank(), side / 2, side % 2 == 0 ? tail : head),
                p(along(q.rank(), side / 2, side % 2 == 0 ? head : tail)));
  }
}

Twin periodic_neighbours(const Twin& a) {
  std::vector<std::int64_t> shifts;
  Twin total = a;
  while (shifts.size() < a.rank()) {
    for (shifts.push_back(-1); shifts.back() <= 1; shifts.back() += 2)
      total = total + roll(a, shifts);
    shifts.back() = 0;
  }
  return total;
}

std::string described(const Order& order, Wall kind) {
  return ::testing::PrintToString(order) + " of kind " + std::to_string(static_cast<int>(kind));
}

const Shape small_and_large[] = {{100},      {400'000},    {40, 50},
                                 {600, 700}, {20, 18, 22}, {70, 80, 90}};

TEST(UpdateCosts, WallsOfAnEvaluatedArrayAreOneLaunchThatMovesLittle) {
  for (const Shape& shape : small_and_large) {
    for (const Wall kind : kinds_of_wall) {
      for (const Order& order : orders_of(shape.size())) {
        Twin a = counted(shape);
        write_walls(a, order, kind);
        EXPECT_TRUE(costs_at_most({a.array}, {1, 0.7})) << described(order, kind);
      }
    }
  }
}

TEST(UpdateCosts, WallsJoinTheStencilBeforeThem) {
  for (const Shape& shape : small_and_large) {
    for (const Wall kind : kinds_of_wall) {
      for (const Order& order : orders_of(shape.size())) {
        Twin a = counted(shape);
        relax(a, a);
        write_walls(a, order, kind);
        // Six walls that read a stencil, with their edges and corners, may not fit its kernel.
        const std::size_t launches = a.rank() == 3 && kind != Wall::constant ? 2 : 1;
        EXPECT_TRUE(costs_at_most({a.array}, {launches, 2.7})) << described(order, kind);
      }
    }
  }
}

TEST(UpdateCosts, WallsThatDoNotFitAStencilsKernelStoreNoPartOfIt) {
  Twin a = counted({600, 700});
  relax(a, a);
  for (const std::size_t axis : {0U, 1U}) {
    const auto layer = [&](std::int64_t place) { return along(2, axis, place); };
    a.write(layer(0), 2 * a(layer(1)) - a(layer(2)));
    a.write(layer(-1), 2 * a(layer(-2)) - a(layer(-3)));
  }
  EXPECT_TRUE(costs_at_most({a.array}, {2, 2.1}));
}

TEST(UpdateCosts, FluxesInAnyDirectionsWriteOnce) {
  for (const Shape& shape : small_and_large) {
    const Twin p = counted(shape);
    for (const bool is_pending : {false, true}) {
      for (const Order& order : orders_of(shape.size())) {
        Twin q = is_pending ? 4 * p : counted(shape);
        take_fluxes(q, p, order);
        EXPECT_TRUE(costs_at_most({q.array}, {1, is_pending ? 2.0 : 3.0}))
            << ::testing::PrintToString(order);
      }
    }
  }
}

TEST(UpdateCosts, AStencilOfAStencilStoresNoMiddle) {
  for (const Shape& shape : small_and_large) {
    for (const DType dtype : {int8, float32, float64}) {
      const Twin a = counted(shape, dtype), c = counted(shape, dtype);
      Twin out = counted(shape, dtype);
      out.write(Cuts(a.rank(), {2, -2}), neighbours(c(Cuts(a.rank(), in)) * neighbours(a)));
      EXPECT_TRUE(costs_at_most({out.array}, {1, 3}));
      EXPECT_TRUE(costs_at_most({periodic_neighbours(c * periodic_neighbours(a)).array}, {1, 3}));
    }
  }
}

TEST(UpdateCosts, TwoHalfStepsAreOneLaunch) {
  for (const Shape& shape : small_and_large) {
    Twin a = counted(shape), b = counted(shape);
    relax(b, a);
    relax(a, b);
    EXPECT_TRUE(costs_at_most({a.array, b.array}, {1, 4}));
  }
}

SINTER_DEVICE_SUITE(Updates);

// A GPU compiles a kernel for each order.
std::vector<Order> orders_on(Device device, std::size_t rank) {
  std::vector<Order> all = orders_of(rank);
  return device.is_cpu() ? all : std::vector<Order>{all[all.size() / 2]};
}

TEST_P(Updates, WallsMeetAtTheCornersInTheOrderWritten) {
  for (const Shape& shape : {Shape{19}, Shape{17, 18}, Shape{5, 4, 6}}) {
    for (const Wall kind : kinds_of_wall) {
      for (const Order& order : orders_on(GetParam(), shape.size())) {
        Twin a = twin(shape);
        write_walls(a, order, kind);
        EXPECT_TRUE(agrees(a)) << described(order, kind);
        relax(a, a);
        write_walls(a, order, kind);
        EXPECT_TRUE(agrees(a)) << "after a stencil, " << described(order, kind);
      }
    }
  }
}

TEST_P(Updates, FluxesReadTheArrayAsItWas) {
  for (const Shape& shape : {Shape{19}, Shape{17, 18}, Shape{9, 8, 10}}) {
    for (const Order& order : orders_on(GetParam(), shape.size())) {
      Twin q = twin(shape, int16);
      take_fluxes(q, twin(shape, int16, 2), order);
      EXPECT_TRUE(agrees(q));
      take_fluxes(q, Twin(q), order);
      EXPECT_TRUE(agrees(q));
    }
  }
}

TEST_P(Updates, HalfStepsKeepTheEdgesOfEachArray) {
  for (const Shape& shape : {Shape{19}, Shape{37, 40}, Shape{25, 26, 27}}) {
    Twin a = twin(shape), b = twin(shape, float32, 2);
    for (int step = 0; step < 2; ++step) {
      relax(b, a);
      relax(a, b);
      eval(a.array, b.array);
    }
    EXPECT_TRUE(agrees(a));
    EXPECT_TRUE(agrees(b));
  }
}

}  // namespace
}  // namespace sinter::testing
