// Loops that once went wrong where they met other parts of the library.
#include <gmock/gmock.h>

#include "tests/emulator/on_emulated_gpu.hpp"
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

TEST(LoopsFoundByChanceOnTheCpu, FillTheCallersMemory) {
  const Array first = full({4}, 1.0).to(Device::cpu());
  const auto doubled = [](Arrays s) {
    for (Array& array : s) array *= 2;
    return s;
  };
  for (const Arrays& state : {Arrays{first}, Arrays{first, first}}) {
    std::vector<double> memory(4);
    eval_into(iterate(3, state, doubled).back(), memory.data());
    EXPECT_THAT(memory, ::testing::Each(8));
  }
}

SINTER_EMULATED_SUITE(EmulatedLoopsFoundByChance, sm_90);

// The wall makes the first of two results that no step reads come later, but only at the edges.
TEST_P(EmulatedLoopsFoundByChance, StoreEachResultInItsOwnArray) {
  const auto body = [](Arrays s, const Array&) {
    s[1] = s[0] * 2;
    s[1].at(0) = s[1](1);
    s[2] = s[0] * 3;
    s[0].at(Slice{1, -1}) = 0.5 * (s[0](Slice{_, -2}) + s[0](Slice{2, _}));
    return s;
  };
  const Array first = noise({6000});
  const Arrays found = iterate(4, {first, first, first}, body);
  EXPECT_THAT(plan(found).explain(), ::testing::HasSubstr(" to a pass"));
  const Array on_cpu = first.to(Device::cpu());
  EXPECT_TRUE(same_bits(found, step_by_step(4, {on_cpu, on_cpu, on_cpu}, body)));
}

}  // namespace
}  // namespace sinter::testing
