// What `save_text` writes, and that `load_text` reads it back.
#include <algorithm>
#include <clocale>
#include <random>
#include <thread>

#include <sys/stat.h>

#include "tests/io/capped.hpp"
#include "tests/io/german_locale.hpp"
#include "tests/io/text_checks.hpp"

namespace {

namespace fs = std::filesystem;
using namespace sinter::testing;
using namespace sinter::testing::texts;

SINTER_DEVICE_SUITE(TextFile);

TEST_P(TextFile, KeepsEveryBitOfEveryDType) {
  std::vector<std::uint64_t> noise(2400);
  std::ranges::generate(noise, std::mt19937_64());
  for (int code = 0; code <= static_cast<int>(sn::complex128); ++code) {
    const auto dtype = static_cast<sn::DType>(code);
    const auto size = static_cast<std::size_t>(1200 * itemsize(dtype));
    sn::Array a = from_bytes(std::as_bytes(std::span(noise)).first(size), {400, 3}, dtype);
    a = dtype == sn::bool_ ? reshape(sn::arange(1200), {400, 3}) % 5 == 0
                           : where(a == a, a, sn::zeros({}, dtype));  // Text has only one NaN.
    for (const auto& [delimiter, decimal] : {std::pair{' ', '.'}, {',', '.'}, {';', ','}}) {
      const std::string text = saved(a, {.delimiter = delimiter, .decimal = decimal});
      const sn::Array back = loaded(text, {.dtype = dtype});
      EXPECT_EQ(back.dtype(), dtype);
      EXPECT_EQ(back.shape(), a.shape());
      EXPECT_EQ(back.device(), GetParam());
      EXPECT_TRUE(back.to_bytes() == a.to_bytes()) << dtype << " with '" << delimiter << "'";
    }
  }
}

// Read as a double and then rounded again, this number becomes its neighbour.
TEST_P(TextFile, RoundsFloat32Once) {
  EXPECT_EQ(loaded("7.038531e-26", {.dtype = sn::float32}).item<float>(), 7.038531e-26F);
}

TEST_P(TextFile, WritesRowsOfPendingViews) {
  const sn::Array a = transpose(sn::array({{3.0, 60.0}, {-4.0, 0.5}})) / 2;
  EXPECT_EQ(saved(a), "1.5 -2\n30 0.25\n");
  EXPECT_EQ(saved(a(0)), "1.5\n-2\n");
  EXPECT_EQ(saved(a > 1), "1 0\n1 0\n");
  EXPECT_EQ(saved(sn::array({inf, -inf, not_a_number, -0.0})), "inf\n-inf\nnan\n-0\n");
  EXPECT_EQ(saved(sn::zeros({0, 3})), "");
  EXPECT_EQ(saved(a, {.header = "Run\nx y", .footer = "end"}),
            "# Run\n# x y\n1.5 -2\n30 0.25\n# end\n");
  EXPECT_EQ(saved(a, {.delimiter = ';',
                      .decimal = ',',
                      .format = "{:.2f}",
                      .header = "x;y",
                      .comments = "",
                      .newline = "\r\n"}),
            "x;y\r\n1,50;-2,00\r\n30,00;0,25\r\n");
}

TEST_P(TextFile, LeavesUsersTextAsText) {
  const sn::Array a = sn::array({1.5});
  EXPECT_EQ(saved(a, {.header = "run\r7\r\n8", .footer = "end\r9"}),
            "# run\n# 7\n# 8\n1.5\n# end\n# 9\n");
  EXPECT_EQ(saved(a, {.decimal = ',', .format = "v1.2 {:.2f} Mio.", .header = "v1.2"}),
            "# v1.2\nv1.2 1,50 Mio.\n");
  EXPECT_EQ(saved(a, {.decimal = ',', .format = "{:.^9}"}), "...1,5...\n");
  EXPECT_EQ(saved(sn::array({7}), {.decimal = ',', .format = "No. {0} {0:#x}"}), "No. 7 0x7\n");
  EXPECT_EQ(saved(sn::array({std::complex(0.5, -1.5)}), {.decimal = ','}), "0,5-1,5j\n");
  EXPECT_THROW(saved(a, {.header = {'a', '\0'}}), sn::ValueError);
}

TEST_P(TextFile, PassesALargeTableThroughAPipe) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  std::vector<int> values(70'000);
  std::ranges::generate(values, std::minstd_rand());
  const sn::Array a = sn::from_host(values, {10'000, 7});
  const std::jthread writer([&] { save_text(folder / "pipe", a); });
  const sn::Array back = sn::load_text(folder / "pipe");
  EXPECT_EQ(back.shape(), a.shape());
  EXPECT_TRUE(back.to_vector<int>() == values);
}

void expect_points() {
  expect_table("1.5,-2\n30,0.25\n", usual);
  expect_table("1.5e999 1.5e-999", {{inf, 0}});
  EXPECT_EQ(saved(sn::array({1234.5})), "1234.5\n");
}

TEST(TextLocale, OfCppIsIgnored) {
  const sinter::testing::GermanLocale german;
  expect_points();
}

TEST(TextLocale, OfCIsIgnored) {
  if (!std::setlocale(LC_ALL, "de_DE.UTF-8")) GTEST_SKIP() << "de_DE.UTF-8 is not installed";
  expect_points();
  std::setlocale(LC_ALL, "C");
}

TEST(SaveText, RefusesWhatIsNoTable) {
  EXPECT_THROW(saved(sn::array(1.0)), sn::ShapeError);
  EXPECT_THROW(saved(sn::zeros({2, 2, 2})), sn::ShapeError);
  const std::vector<sn::SaveTextOptions> bad = {
      {.delimiter = '1'}, {.delimiter = ',', .decimal = ','}, {.decimal = ';'}, {.newline = ""}};
  for (const auto& options : bad) EXPECT_THROW(saved(sn::zeros({2}), options), sn::ValueError);
}

TEST(SaveText, LeavesTheOldFileWholeWhenItFails) {
  const ScratchFolder folder;
  const fs::path path = folder.write("a", "old");
  const sn::Array a = sn::zeros({1000});
  with_tiny_files([&] {
    EXPECT_THAT([&] { save_text(path, a); }, throws_file_error("save_text", path, "too large"));
  });
  EXPECT_THAT([&] { save_text(path, a, {.format = "%.2f"}); },
              testing::ThrowsMessage<sn::ValueError>(testing::StartsWith("save_text: ")));
  EXPECT_EQ(contents_of(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
