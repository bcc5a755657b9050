// The expected texts are NumPy's: make_data.py writes them to data/printed.txt.
#include <fstream>
#include <locale>
#include <sstream>

#include "tests/support/on_device.hpp"

namespace {

struct PrintCase {
  std::string description;  // A dtype, the bytes of some values in hexadecimal, and the extents.
  std::string printed;
};

std::vector<PrintCase> read_cases() {
  std::vector<PrintCase> cases;
  std::ifstream file("tests/io/data/printed.txt");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("# ")) {
      cases.push_back({line.substr(2), ""});
    } else {
      cases.back().printed += line + '\n';
    }
  }
  return cases;
}

sn::DType dtype_named(const std::string& name) {
  for (int code = 0; code <= static_cast<int>(sn::complex128); ++code) {
    if (const auto dtype = static_cast<sn::DType>(code); to_string(dtype) == name) return dtype;
  }
  throw std::invalid_argument("no dtype is named " + name);
}

// The values repeat until they fill the shape.
sn::Array array_described(const std::string& description) {
  std::istringstream words(description);
  std::string name;
  std::string hex;
  words >> name >> hex;
  const sn::DType dtype = dtype_named(name);
  sn::Shape shape;
  std::int64_t size = itemsize(dtype);
  for (std::int64_t extent = 0; words >> extent; size *= extent) shape.push_back(extent);

  std::vector<std::byte> bytes(static_cast<std::size_t>(size));
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<std::byte>(std::stoi(hex.substr(2 * i % hex.size(), 2), nullptr, 16));
  return from_bytes(bytes, shape, dtype);
}

SINTER_DEVICE_SUITE(Print);

TEST_P(Print, MatchesNumPy) {
  const std::vector<PrintCase> cases = read_cases();
  ASSERT_GT(cases.size(), 200U);
  for (const auto& [description, printed] : cases)
    EXPECT_EQ(to_string(array_described(description)) + '\n', printed) << description;
}

TEST_P(Print, EvaluatesPendingViews) {
  EXPECT_EQ(to_string(transpose(reshape(sn::arange(6), {2, 3})) * 0.5),
            "[[0.  1.5]\n [0.5 2. ]\n [1.  2.5]]");
  EXPECT_EQ(to_string(flip(sn::arange(2000))), "[1999 1998 1997 ...    2    1    0]");
}

TEST_P(Print, IgnoresTheLocale) {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale(), new German));
  std::ostringstream out;
  out << sn::array({1234.5, 2.25}) << sn::array({1234567});
  std::locale::global(before);
  EXPECT_EQ(out.str(), "[1234.5     2.25][1234567]");
}

}  // namespace
