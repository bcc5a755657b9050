// Loops that random programs have shown to go wrong.
#include <gmock/gmock.h>

#include "tests/support/loops.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using namespace indexing;

SINTER_DEVICE_SUITE(LoopsFoundByChance);

TEST_P(LoopsFoundByChance, DrawIntoPartOfAnArray) {
  random::Generator generator(7);
  const auto body = [&](Arrays s, const Array&) {
    s[0].at(Slice{5, 7}) = s[0](Slice{4, 6}) + generator.uniform({2});
    return s;
  };
  const Arrays found = iterate(2, {noise({8})}, body);
  generator = random::Generator(7);
  EXPECT_TRUE(same_bits(found, step_by_step(2, {noise({8})}, body)));
}

}  // namespace
}  // namespace sinter::testing
