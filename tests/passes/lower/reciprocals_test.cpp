// A GPU divides integers by a positive number with a multiplication.
#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

// The ends of the range, the neighbours of powers of two, and some others.
template <class T>
std::vector<T> extremes() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> all;
  const auto add_around = [&](std::uint64_t middle) {
    for (const std::uint64_t bits : {middle - 1, middle, middle + 1}) {
      all.push_back(static_cast<T>(bits));
      all.push_back(static_cast<T>(0 - bits));
    }
  };
  for (const int bit : {0, 1, 3, Limits::digits / 2, Limits::digits - 1}) add_around(1ULL << bit);
  add_around(Limits::max());
  add_around(Limits::max() / 7 * 7);
  std::mt19937_64 random(1);
  for (int i = 0; i < 8; ++i) all.push_back(static_cast<T>(random()));
  return all;
}

// One evaluation takes every dtype, so that the emulator has few kernels to build.
class Divisions {
 public:
  template <class T>
  void add(std::size_t choice) {
    const std::vector<T> numbers = extremes<T>();
    const T most = std::numeric_limits<T>::max();
    const T divisors[] = {1, 2, 3, 7, 10, T(most / 2), T(most / 2 + 1), T(most / 2 + 2), most};
    const T divisor = divisors[choice];
    std::vector<T> quotients, remainders;
    for (const T number : numbers) {
      const auto rest = static_cast<T>(number % divisor);
      const bool rounds_down = std::cmp_less(+rest, 0);
      quotients.push_back(static_cast<T>(number / divisor - T{rounds_down}));
      remainders.push_back(rounds_down ? static_cast<T>(rest + divisor) : rest);
    }
    const Array a = from_host(numbers, {std::ssize(numbers)});
    const Array quotient = floor_divide(a, divisor), rest = remainder(a, divisor);
    results_.insert(results_.end(), {quotient, rest});
    checks_.emplace_back([=] {
      EXPECT_EQ(quotient.to_vector<T>(), quotients) << quotient.dtype() << " by " << +divisor;
      EXPECT_EQ(rest.to_vector<T>(), remainders) << rest.dtype() << " by " << +divisor;
    });
  }

  void check() const {
    eval(results_);
    for (const auto& compare : checks_) compare();
  }

 private:
  std::vector<Array> results_;
  std::vector<std::function<void()>> checks_;
};

template <class... T>
void check_dtypes() {
  for (std::size_t choice = 0; choice < 9; ++choice) {
    Divisions divisions;
    (divisions.add<T>(choice), ...);
    divisions.check();
  }
}

void check_every_dtype() {
  check_dtypes<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
               std::uint32_t, std::uint64_t>();
}

SINTER_DEVICE_SUITE(Reciprocals);

TEST_P(Reciprocals, AreExactAtTheExtremes) { check_every_dtype(); }

TEST_P(Reciprocals, APlanForAPositiveDivisorServesNoOther) {
  const Array a = array({7, -7});
  for (const auto& [divisor, expected] :
       {std::pair(2, std::vector{3, -4}), {-2, {-4, 3}}, {0, {0, 0}}, {3, {2, -3}}})
    EXPECT_EQ(floor_divide(a, divisor).to_vector<int>(), expected);
}

SINTER_EMULATED_SUITE(EmulatedReciprocals, sm_90);

TEST_P(EmulatedReciprocals, AreExactAtTheExtremes) {
  check_every_dtype();
  EXPECT_THAT(emulator::launched_kernels().back().function, ::testing::HasSubstr("_inverse"));
}

}  // namespace
}  // namespace sinter::testing
