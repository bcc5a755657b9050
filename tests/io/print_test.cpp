// The expected texts are NumPy's: make_data.py writes them to data/printed*.txt.
#include <climits>
#include <cmath>
#include <fstream>
#include <sstream>
#include <thread>

#include <fmt/ranges.h>

#include <sinter/fmt.hpp>

#include "tests/graph/expect_error.hpp"
#include "tests/io/german_locale.hpp"
#include "tests/support/on_device.hpp"

namespace {

struct PrintCase {
  std::string description;  // A dtype, the bytes of some values in hexadecimal, and the extents.
  std::string printed;
};

std::vector<PrintCase> read_cases(const std::string& name) {
  std::vector<PrintCase> cases;
  std::ifstream file("tests/io/data/" + name);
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

// They follow a bar.
sn::PrintOptions options_described(const std::string& description) {
  std::istringstream words(description.substr(description.find('|') + 1));
  sn::PrintOptions options = sn::print_options();
  words >> *options.precision >> *options.threshold >> *options.edge_items >> *options.line_width >>
      *options.suppress >> *options.format;
  return options;
}

struct RestoredOptions {
  ~RestoredOptions() { sn::set_print_options(before); }
  sn::PrintOptions before = sn::print_options();
};

using Texts = std::vector<std::string>;

SINTER_DEVICE_SUITE(Print);

TEST_P(Print, MatchesNumPy) {
  const std::vector<PrintCase> cases = read_cases("printed.txt");
  ASSERT_GT(cases.size(), 200U);
  for (const auto& [description, printed] : cases)
    EXPECT_EQ(to_string(array_described(description)) + '\n', printed) << description;
}

// Text is made on the host, and each shape that is summarised would cost a GPU a kernel.
TEST(PrintOptions, MatchNumPy) {
  const std::vector<PrintCase> cases = read_cases("printed_with_options.txt");
  ASSERT_GT(cases.size(), 200U);
  for (const auto& [description, printed] : cases) {
    EXPECT_EQ(to_string(array_described(description), options_described(description)) + '\n',
              printed)
        << description;
  }
}

TEST_P(Print, AppliesOptionsToBfloat16) {
  EXPECT_EQ(to_string(sn::array({3.14159}, sn::bfloat16), {.precision = 2}), "[3.14]");
  EXPECT_EQ(to_string(sn::array({1e-5, -2.5}, sn::bfloat16), {.suppress = true}),
            "[ 0.00001001 -2.5       ]");
}

TEST(PrintOptions, ThatAreLeftOutKeepTheirSettings) {
  const RestoredOptions restored;
  const sn::Array a = sn::arange(5) / 3;
  sn::set_print_options({.precision = 2});
  sn::set_print_options({.threshold = 4, .edge_items = 1});
  EXPECT_EQ(to_string(a), "[0.   ... 1.33]");
  EXPECT_EQ(to_string(a, {.edge_items = 2}), "[0.   0.33 ... 1.   1.33]");
  sn::set_print_options({.format = "{:.1e}"});
  EXPECT_EQ((std::ostringstream() << a).str(), "[0.0e+00 ... 1.3e+00]");
  EXPECT_EQ(to_string(a, {.format = ""}), "[0.   ... 1.33]");
  sn::set_print_options(restored.before);
  EXPECT_EQ(to_string(a), "[0.         0.33333333 0.66666667 1.         1.33333333]");
}

TEST(PrintOptions, AreCheckedBeforeAnyChanges) {
  const sn::Array a = sn::array({0.125});
  EXPECT_ERROR(to_string(a, {.precision = -1}), sn::ValueError, "to_string", "precision is -1");
  EXPECT_ERROR(to_string(a, {.threshold = -1}), sn::ValueError, "to_string", "threshold");
  EXPECT_ERROR(to_string(a, {.line_width = 0}), sn::ValueError, "to_string", "line_width");
  EXPECT_ERROR(sn::set_print_options({.precision = 1, .edge_items = 0}), sn::ValueError,
               "set_print_options", "edge_items");
  EXPECT_ERROR(sn::set_print_options({.precision = 1, .format = "{"}), sn::ValueError,
               "set_print_options", "invalid");
  EXPECT_EQ(to_string(a), "[0.125]");
  EXPECT_EQ(to_string(sn::array({0.125, 1e9}), {INT_MAX, 0, INT64_MAX, INT64_MAX}),
            "[1.25e-01 1.00e+09]");
}

TEST(PrintOptions, ChangeWholeForOtherThreads) {
  const RestoredOptions restored;
  const sn::Array a = sn::array({0.125, 0.25, 0.5});
  const std::jthread changer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      sn::set_print_options({.threshold = 0, .edge_items = 1, .format = "{:.1f} and a long tail"});
      sn::set_print_options(restored.before);
    }
  });
  for (int i = 0; i < 300; ++i) {
    const std::string text = to_string(a);
    ASSERT_TRUE(text == "[0.125 0.25  0.5  ]" ||
                text == "[0.1 and a long tail ... 0.5 and a long tail]")
        << text;
  }
}

TEST_P(Print, FormatsEachElement) {
  using namespace std::complex_literals;
  const sn::Array grid = transpose(sn::array({{1, 2}, {3, 255}}));
  EXPECT_EQ(format_elements(grid, "{:#04x}"), (Texts{"0x01", "0x03", "0x02", "0xff"}));
  EXPECT_EQ(format_elements(sn::array(3), "{{{:.1f}}} m"), Texts{"{3.0} m"});
  EXPECT_EQ(format_elements(sn::array({UINT64_MAX}), "{}"), Texts{"18446744073709551615"});
  EXPECT_EQ(format_elements(sn::array({true, false}), "{:>5}"), (Texts{" true", "false"}));
  EXPECT_EQ(format_elements(sn::array({0.1f, -INFINITY, NAN}), "{}"),
            (Texts{"0.1", "-inf", "nan"}));
  EXPECT_EQ(format_elements(sn::array({1.5}, sn::bfloat16), "{:.2f}"), Texts{"1.50"});
  EXPECT_EQ(format_elements(sn::array({1.0 + 2i, 0.5 - 1i}), "{:5.1f};"),
            (Texts{"  1.0 +2.0j;", "  0.5 -1.0j;"}));
  EXPECT_EQ(format_elements(sn::zeros({0, 2}), "{}"), Texts{});
}

TEST(Format, ThatIsInvalidIsAValueError) {
  for (const char* format : {"{", "}", "{:q}", "{} {}", "{name}", "%.2f", "{{}}", "", "{:.{}f}"}) {
    for (const sn::Array& a : {sn::arange(2), sn::zeros({0}), sn::ones({}, sn::complex64)}) {
      EXPECT_ERROR(format_elements(a, format), sn::ValueError, "format_elements", format);
    }
  }
  EXPECT_ERROR(to_string(sn::ones({2}), {.format = "{:x}"}), sn::ValueError, "to_string",
               "float64");
  EXPECT_ERROR(format_elements(sn::array({-1}), "{0:{0}}"), sn::ValueError, "format_elements",
               "an element");
}

TEST(Format, WorksThroughFmt) {
  const sn::Array a = sn::array({{0.5, 1.0}, {2.25, 3.0}});
  EXPECT_EQ(fmt::format("{}", a), "[[0.5  1.  ]\n [2.25 3.  ]]");
  EXPECT_EQ(fmt::format("{:5.1f}|{:.3f}", a(0), sum(a)), "[  0.5   1.0]|6.750");
  EXPECT_EQ(fmt::format("{} {:>8} {:<4}|", a.shape(), a.dtype(), a.device()),
            "(2, 2)  float64 cpu |");
  EXPECT_EQ(fmt::format("{:.0f}", fmt::join(unstack(a), ", ")), "[0 1], [2 3]");
  EXPECT_THROW(static_cast<void>(fmt::format("{:q}", a)), sn::ValueError);
}

TEST_P(Print, EvaluatesPendingViews) {
  EXPECT_EQ(to_string(transpose(reshape(sn::arange(6), {2, 3})) * 0.5),
            "[[0.  1.5]\n [0.5 2. ]\n [1.  2.5]]");
  EXPECT_EQ(to_string(flip(sn::arange(2000))), "[1999 1998 1997 ...    2    1    0]");
}

TEST_P(Print, IgnoresTheLocale) {
  const sinter::testing::GermanLocale german;
  std::ostringstream out;
  out << sn::array({1234.5, 2.25}) << sn::array({1234567});
  EXPECT_EQ(out.str(), "[1234.5     2.25][1234567]");
}

}  // namespace
