// A call that the library has never heard of, written as a new one would be.
#include <gmock/gmock.h>

#include "backend/cpu/routine.hpp"
#include "backend/cuda/codegen/call_kernel.hpp"
#include "backend/cuda/codegen/routine.hpp"
#include "calls/vocabulary.hpp"
#include "tests/support/callers_memory.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

using namespace calls;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Verdict accept_floats(const CallSite& site) {
  if (graph::compute_dtype(site.value.dtype) != float32) return Refusal{"it takes only floats"};
  return Needs{.operands = {passes::is_dense}, .lacks_half_types = true};
}

struct OnCpu final : cpu::Routine {
  Verdict accept(const CallSite& site) const override { return accept_floats(site); }
  CallStep plan(const CallSite& /*site*/) const override {
    return {StepKind::kernel, {}, "a loop"};
  }
  backend::Command prepare(const CallSite& site, const passes::Step& /*step*/) const override;
};

struct OnGpu final : cuda::Routine {
  Verdict accept(const CallSite& site) const override { return accept_floats(site); }
  CallStep plan(const CallSite& /*site*/) const override {
    return {StepKind::kernel, {}, "a block an element"};
  }
  std::vector<cuda::Generated> kernels(const CallSite& site,
                                       const passes::Step& /*step*/) const override;
};

constexpr OnCpu on_cpu;
constexpr OnGpu on_gpu;

// x, 2x, 3x and so on, and then an empty array.
struct Multiples final : CallWithRoutines {
  Multiples(std::size_t how_many, bool decomposes) : count(how_many), has_formula(decomposes) {}

  std::string_view name() const override { return "multiples"; }
  Types results(const Types& operands) const override {
    Types all(count, operands[0]);
    all.push_back({operands[0].dtype, {0}});
    return all;
  }
  void write_key(KeyWriter& key) const override { key.put(count, has_formula); }
  std::vector<const Routine*> routines() const override { return {&on_cpu, &on_gpu}; }

  std::optional<std::vector<Array>> decompose(const std::vector<Array>& operands) const override {
    if (!has_formula) return std::nullopt;
    std::vector<Array> all{operands[0]};
    while (all.size() < count) all.push_back(all.back() + operands[0]);
    all.push_back(zeros({0}, operands[0].dtype()));
    return all;
  }

  std::size_t count;
  bool has_formula;
};

backend::Command OnCpu::prepare(const CallSite& site, const passes::Step& /*step*/) const {
  return [arrays = site.arrays(), size = site.value.size()](const backend::Bindings& memory) {
    const auto* x = reinterpret_cast<const float*>(memory.at(arrays[0]));
    for (std::size_t times = 1; times + 1 < arrays.size(); ++times) {
      auto* y = reinterpret_cast<float*>(memory.at(arrays[times]));
      for (std::int64_t i = 0; i < size; ++i) y[i] = static_cast<float>(times) * x[i];
    }
  };
}

std::vector<cuda::Generated> OnGpu::kernels(const CallSite& site,
                                            const passes::Step& /*step*/) const {
  const std::vector<Alias> arrays = site.arrays();
  cuda::Signature signature(false);
  cuda::SourceWriter out;
  const std::string x = signature.pointer("const f32", "x", cuda::address(arrays[0]));
  for (std::size_t times = 1; times + 1 < arrays.size(); ++times) {
    out.line("{}[blockIdx.x] = {} * {}[blockIdx.x];",
             signature.pointer("f32", fmt::format("y{}", times), cuda::address(arrays[times])),
             times, x);
  }
  return {call_kernel("multiples", {}, cuda::Grid::of(site.value.size(), 1), out, signature)};
}

std::vector<Array> multiples(const Array& x, std::size_t count, bool has_formula = true) {
  const graph::ApiScope scope("multiples");
  return graph::make_call(Multiples(count, has_formula), {x});
}

::testing::AssertionResult is_multiple(const Array& y, const Sample& x, double times) {
  return matches(y, tabulate(y.size(), [&](auto i) { return times * x[i]; }));
}

SINTER_DEVICE_SUITE(OpenCalls);

TEST_P(OpenCalls, GiveAnyNumberOfResults) {
  for (const DType dtype : {float32, float16, float64}) {
    const Sample x = sample({6, 5}, dtype);
    for (const std::size_t count : {1U, 2U, 7U}) {
      const std::vector results = multiples(x.array, count);
      for (std::size_t i = count; i-- > 0;) {
        EXPECT_EQ(results[i].dtype(), dtype);
        EXPECT_TRUE(is_multiple(results[i], x, static_cast<double>(i + 1))) << dtype << count;
      }
      EXPECT_EQ(results.back().shape(), Shape{0});
    }
  }
}

TEST_P(OpenCalls, AreGivenTheLayoutThatTheyAskFor) {
  const Sample x = sample({30});
  EXPECT_TRUE(is_multiple(flip(multiples(flip(x.array), 2)[1]), x, 2));
}

TEST_P(OpenCalls, RunOnceWhicheverResultIsReadFirst) {
  const Sample x = sample({30});
  for (const std::size_t first : {0U, 2U, 4U}) {
    const std::vector results = multiples(x.array, 5);
    reset_stats();
    EXPECT_TRUE(is_multiple(-results[first], x, -static_cast<double>(first + 1)));
    for (std::size_t i = 0; i < 5; ++i)
      EXPECT_TRUE(is_multiple(results[i], x, static_cast<double>(i + 1)));
    EXPECT_EQ(stats().launches, 2);
  }
}

TEST_P(OpenCalls, KeepOnlyTheResultsThatAreHeld) {
  const Sample x = sample({1000});
  const std::int64_t before = stats().bytes_in_use;
  std::vector results = multiples(x.array, 5);
  results = {results[3], results[1] + 1};
  eval(results[0]);
  EXPECT_EQ(stats().bytes_in_use - before, 2 * 4000);
  results.clear();
  EXPECT_EQ(stats().bytes_in_use, before);
}

TEST_P(OpenCalls, WriteOneResultToTheCallersMemory) {
  const Sample x = sample({32});
  const Array first = multiples(x.array, 3)[0];
  const CallersFloats memory(Values(32), GetParam());
  eval_into(first, memory.data());
  EXPECT_EQ(memory.values(), x.host);
}

TEST_P(OpenCalls, MergeAndSharePlansOnlyIfTheirSettingsAgree) {
  const Array x = input({30});
  EXPECT_EQ(step_count({multiples(x, 2)[0], multiples(x, 2)[1]}), 1);
  EXPECT_EQ(step_count({multiples(x, 2)[0], multiples(x, 3)[1]}), 2);
  eval(multiples(x, 2)[0]);
  reset_stats();
  eval(multiples(x, 2)[0]);
  eval(multiples(x, 2, false)[0]);
  EXPECT_EQ(stats().plan_hits, 1);
}

TEST_P(OpenCalls, AreExplainedAndDrawn) {
  const Array y = multiples(input({30}), 2)[1];
  EXPECT_THAT(plan({y}).explain(), HasSubstr("kernel multiples"));
  EXPECT_THAT(to_dot({y}), HasSubstr("multiples"));
  EXPECT_THAT(plan({multiples(input({30}, float64), 2)[1]}).explain(),
              HasSubstr("decomposed into ordinary operations because it takes only floats"));
}

TEST_P(OpenCalls, SayWhyTheyCannotRun) {
  const Array y = multiples(input({30}, float64), 2, false)[1];
  EXPECT_THAT([&] { eval(y); }, ThrowsMessage<DeviceError>(HasSubstr(
                                    "multiples giving float64 (30,) cannot run because it takes "
                                    "only floats")));
  EXPECT_FALSE(y.is_evaluated());
}

TEST(Decompositions, AreHeldToWhatTheirCallPromises) {
  struct Formula final : graph::Call {
    explicit Formula(Array (*of)(const Array&)) : function(of) {}
    std::string_view name() const override { return "formula"; }
    Types results(const Types& operands) const override { return operands; }
    void write_key(KeyWriter& key) const override {
      key.put(reinterpret_cast<std::uintptr_t>(function));
    }
    std::optional<std::vector<Array>> decompose(const std::vector<Array>& operands) const override {
      return std::vector{function(operands[0])};
    }

    Array (*function)(const Array&);
  };
  const auto run = [](Array (*function)(const Array&)) {
    eval(graph::make_call(Formula(function), {input({2})}));
  };
  EXPECT_NO_THROW(run([](const Array& x) { return x + 1; }));
  EXPECT_THROW(run([](const Array& x) { return x.astype(float64); }), std::logic_error);
  EXPECT_THROW(run([](const Array& x) { return x + input({2}); }), std::logic_error);
}

}  // namespace
}  // namespace sinter::testing
