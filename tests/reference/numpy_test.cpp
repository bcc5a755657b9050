// Each group of cases is a test on each device, and one more that needs NVRTC but no GPU.
#include <gtest/gtest.h>

#include "tests/reference/device_test.hpp"
#include "tests/reference/group.hpp"

#if SINTER_HAS_CUDA
#include "backend/cuda/jit/nvrtc.hpp"
#endif

namespace sinter::reference {
namespace {

class MatchesNumPy : public DeviceTest {
 public:
  MatchesNumPy(GroupLocation location, Device device)
      : DeviceTest(device), location_(std::move(location)) {}

  void TestBody() override {
    const Group group = load_group(location_);
    ASSERT_GT(group.call_cases.size() + group.value_cases.size(), 0U);
    for (const auto& [label, outcome, expected] : group.call_cases) {
      if (outcome != expected)
        ADD_FAILURE() << label << " gave " << outcome << ", not " << expected;
    }
    for (const Options& options : group.options) expect_values(load_group(location_), options);
  }

 private:
  // One eval for the whole group lets its results share kernels, which are slow to compile.
  static void expect_values(const Group& group, const Options& options) {
    eval(group.results(), options);
    for (const auto& [label, result, expected, tolerance] : group.value_cases) {
      const std::string report = differences(download(result), expected, tolerance);
      if (report.empty()) continue;
      ADD_FAILURE() << label << (options.fuse ? "" : ", unfused")
                    << (options.decompose_batch_norm ? ", decomposed" : "") << report;
    }
  }

  GroupLocation location_;
};

template <class Fixture, class... Arguments>
void register_test(const char* suite, const std::string& name, const GroupLocation& location,
                   Arguments... arguments) {
  ::testing::RegisterTest(suite, name.c_str(), nullptr, nullptr, location.path.c_str(),
                          location.line, [=] { return new Fixture(location, arguments...); });
}

#if SINTER_HAS_CUDA
class CompilesForCuda : public ::testing::Test {
 public:
  explicit CompilesForCuda(GroupLocation location) : location_(std::move(location)) {}

  void TestBody() override {
    int kernels = 0;
    for (const Step& step : plan(load_group(location_).results(), {}, Target::cuda(90)).steps()) {
      if (step.kind != StepKind::kernel) continue;
      EXPECT_FALSE(cuda::compile({step.source, 90}).empty()) << step.name;
      ++kernels;
    }
    EXPECT_GT(kernels, 0);
  }

 private:
  GroupLocation location_;
};

// These reach every op, cast and combiner on every dtype. Scans take seconds, so one stands for
// all.
bool is_compiled_without_gpu(const std::string& group) {
  for (const char* prefix : {"unary_", "binary_", "astype_", "reduce_", "scatter_", "math_float",
                             "math_complex", "order_float32", "scan_float32", "special_float"}) {
    if (group.starts_with(prefix)) return true;
  }
  return false;
}
#endif

std::size_t register_groups() {
  const std::vector<GroupLocation> groups = find_groups();
  for (const GroupLocation& group : groups) {
    register_test<MatchesNumPy>("MatchesNumPy", group.name + "/cpu", group, Device::cpu());
    register_test<MatchesNumPy>("MatchesNumPy", group.name + "/cuda", group, Device::cuda(0));
#if SINTER_HAS_CUDA
    if (is_compiled_without_gpu(group.name)) {
      register_test<CompilesForCuda>("CompilesForCuda", group.name, group);
    }
#endif
  }
  return groups.size();
}

const std::size_t group_count = register_groups();

TEST(ReferenceCases, AreFound) {
  EXPECT_GT(group_count, 0U) << "run the tests from the repository's root";
}

}  // namespace
}  // namespace sinter::reference
