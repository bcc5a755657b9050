// The tables of docs/from-numpy-and-cumo.md show only code that the tests in this folder run.
#include <fstream>
#include <sstream>
#include <vector>

#include <gtest/gtest.h>

#include "tests/io/scratch_folder.hpp"

namespace {

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

// The code in the last cell of each row, in the tables whose last column is Sinter's.
std::vector<std::string> sinter_entries(std::istream& page) {
  std::vector<std::string> entries;
  bool in_table = false;
  for (std::string line; std::getline(page, line);) {
    in_table = line.ends_with("| Sinter |") || (in_table && line.starts_with('|'));
    if (!in_table) continue;
    std::istringstream cell(line.substr(line.rfind('|', line.size() - 2)));
    for (std::string text; std::getline(cell, text, '`') && std::getline(cell, text, '`');)
      entries.push_back(text);
  }
  return entries;
}

TEST(MigrationPage, ShowsOnlyWhatIsTestedHere) {
  std::ifstream page("docs/from-numpy-and-cumo.md");
  const std::filesystem::path folder = "tests/ops/migration";
  std::string source;
  for (const char* file : {"examples.hpp", "from_numpy_test.cpp", "from_cumo_test.cpp"})
    source += without_spaces(sinter::testing::contents_of(folder / file));
  const std::vector<std::string> entries = sinter_entries(page);
  ASSERT_GT(entries.size(), 150U);
  for (const std::string& entry : entries)
    EXPECT_NE(source.find(without_spaces(entry)), std::string::npos) << entry;
}

}  // namespace
