// An executable outlives the nodes that it was made from, and runs on any buffers.
#include "backend/runtime/executable.hpp"

#include <thread>

#include <gmock/gmock.h>

#include "backend/api/devices.hpp"
#include "passes/capture/capture.hpp"
#include "passes/plan/make_plan.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

// `x(Slice{start, start + 16}) * factor`, for 64 floats.
backend::Executable scaled_slice(Device device) {
  auto guards = std::make_unique<graph::Guards>();
  const std::vector outputs{input({64})(Slice{16, 32}) * 2};
  backend::Backend& backend = backend::backend_for(device);
  passes::Plan plan = make_plan(passes::capture(graph::Walk(outputs), guards.get()).program, {},
                                backend.hardware());
  return {std::move(plan), std::move(guards), device, backend};
}

graph::Variables variables_for(std::int64_t start, double factor) {
  return {.numbers = {graph::make_literal(factor, float32)}, .offsets = {0, start}};
}

Array run_on(const backend::Executable& executable, const Array& x,
             const graph::Variables& variables) {
  graph::Buffer* const input = graph::Access::node(x)->buffer.get();
  backend::Run run(executable, {&input, 1}, variables);
  run.start();
  return graph::make_stored(run.take(0).buffer, float32, {16}, x.device());
}

SINTER_DEVICE_SUITE(Executables);

TEST_P(Executables, TakeOtherBuffersNumbersAndOffsets) {
  const backend::Executable executable = scaled_slice(GetParam());
  const Sample x = sample({64});
  for (const std::int64_t start : {16, 32, 48}) {
    const graph::Variables variables = variables_for(start, -0.25 * static_cast<double>(start));
    ASSERT_TRUE(executable.accepts(variables));
    EXPECT_TRUE(matches(run_on(executable, x.array, variables), tabulate(16, [&](auto i) {
                          return -0.25 * static_cast<double>(start) * x[start + i];
                        })));
  }
}

TEST_P(Executables, AreSharedByThreadsWithNoLockOfTheirs) {
  const backend::Executable executable = scaled_slice(GetParam());
  const Sample x = sample({64});
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int factor = 1; factor <= 4; ++factor) {
    threads.emplace_back([&, factor] {
      for (int round = 0; round < 50; ++round) {
        EXPECT_TRUE(matches(run_on(executable, x.array, variables_for(32, factor)),
                            tabulate(16, [&](auto i) { return factor * x[32 + i]; })));
      }
    });
  }
}

}  // namespace
}  // namespace sinter::testing
