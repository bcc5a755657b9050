// Random reads and writes agree with NumPy. The cases are dealt to many tests, to run side by side.
#include <fstream>

#include "tests/reference/device_test.hpp"
#include "tests/reference/subscript_case.hpp"

namespace sinter::reference {
namespace {

constexpr const char* path = "tests/reference/cases/subscripts.txt";
constexpr int shard_count = 30;

class RandomSubscripts : public DeviceTest {
 public:
  RandomSubscripts(int shard, Device device) : DeviceTest(device), shard_(shard) {}

  void TestBody() override {
    std::ifstream file(path);
    std::string line;
    int cases = 0;
    for (int number = 1; std::getline(file, line); ++number) {
      if (number % shard_count != shard_ || line.starts_with('#')) continue;
      const std::string report = run_subscript_case(line);
      if (!report.empty()) ADD_FAILURE_AT(path, number) << line << report;
      ++cases;
    }
    EXPECT_GT(cases, 0) << "run the tests from the repository's root";
  }

 private:
  int shard_;
};

bool register_shards() {
  for (int shard = 0; shard < shard_count; ++shard) {
    for (const Device device : {Device::cpu(), Device::cuda(0)}) {
      const std::string name =
          "shard_" + std::to_string(shard) + (device.is_cpu() ? "/cpu" : "/cuda");
      ::testing::RegisterTest("RandomSubscripts", name.c_str(), nullptr, nullptr, __FILE__,
                              __LINE__, [=] { return new RandomSubscripts(shard, device); });
    }
  }
  return true;
}

[[maybe_unused]] const bool registered = register_shards();

}  // namespace
}  // namespace sinter::reference
