// The benchmark's programs give the checksums that bench/record_checksums.py got from NumPy.
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "bench/programs/rows.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

namespace programs = bench::programs;

std::map<std::string, std::vector<double>> recorded_checksums() {
  std::map<std::string, std::vector<double>> all;
  std::ifstream file("tests/bench/checksums.txt");
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string name;
    if (words >> name && name != "#") all[name].assign(std::istream_iterator<double>(words), {});
  }
  return all;
}

void expect_numpys_checksums(programs::Group group) {
  auto recorded = recorded_checksums();
  ASSERT_EQ(recorded.size(), programs::rows().size()) << "run bench/record_checksums.py";
  int checked = 0;
  for (const programs::Row& row : programs::rows()) {
    if (row.group != group) continue;
    SCOPED_TRACE(row.name);
    const programs::Arrays inputs = row.inputs(row.small.n);
    eval(inputs);
    const programs::Arrays results = row.run(inputs, row.small);
    eval(results);
    const std::vector<double>& expected = recorded[row.name];
    ASSERT_EQ(results.size(), expected.size());
    for (std::size_t i = 0; i < results.size(); ++i, ++checked) {
      const double tolerance = results[i].dtype() == bfloat16 ? 1e-3
                               : results[i].dtype() == float32 || results[i].dtype() == complex64
                                   ? 1e-5
                                   : 1e-10;
      EXPECT_NEAR(programs::checksum(results[i]), expected[i], tolerance * expected[i])
          << "result " << i;
    }
  }
  EXPECT_GT(checked, 0);
}

SINTER_DEVICE_SUITE(BenchPrograms);

TEST_P(BenchPrograms, WholeOnesAgreeWithNumPy) { expect_numpys_checksums(programs::Group::whole); }

TEST_P(BenchPrograms, IteratedOnesAgreeWithNumPy) {
  expect_numpys_checksums(programs::Group::iterated);
}

TEST_P(BenchPrograms, OneLinersAgreeWithNumPy) {
  expect_numpys_checksums(programs::Group::one_liners);
}

TEST_P(BenchPrograms, UntunedOnesAgreeWithNumPy) {
  expect_numpys_checksums(programs::Group::untuned);
}

TEST_P(BenchPrograms, SolversAndFlowsAgreeWithNumPy) {
  expect_numpys_checksums(programs::Group::solvers);
  expect_numpys_checksums(programs::Group::flows);
}

TEST_P(BenchPrograms, SparseOnesAgreeWithSciPy) {
  expect_numpys_checksums(programs::Group::sparse);
}

}  // namespace
}  // namespace sinter::testing
