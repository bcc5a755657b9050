// The kernels of sorts and draws, on an emulated GPU.
#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/orders.hpp"
#include "tests/support/philox.hpp"

namespace sinter::testing {
namespace {

SINTER_EMULATED_SUITE(EmulatedOrder, sm_90);

TEST_P(EmulatedOrder, ShortLinesShareATile) { expect_sorts(jumbled(70, 100, float32), true); }

TEST_P(EmulatedOrder, LongLinesMergeThroughMemory) {
  expect_sorts(jumbled(2, 13100, float32), false);
}

TEST_P(EmulatedOrder, NeighboursShareABlockOfRandomBits) {
  const Array bits = random::Generator(7).bits({37, 1001});
  const auto word = [](std::int64_t position) { return philox_word(7, 0, position); };
  EXPECT_TRUE(matches(bits.flat(Slice{3, 30003}) + 0,
                      tabulate(30000, [&](auto i) { return word(i + 3); })));
  EXPECT_TRUE(matches(max(bits, 1), tabulate(37, [&](auto row) {
                        std::uint32_t most = 0;
                        for (int i = 0; i < 1001; ++i) most = std::max(most, word(row * 1001 + i));
                        return most;
                      })));
}

}  // namespace
}  // namespace sinter::testing
