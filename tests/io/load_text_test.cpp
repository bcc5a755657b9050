// How `load_text` reads lines, fields and values, and what its options do.
#include <cmath>

#include "tests/io/capped.hpp"
#include "tests/io/text_checks.hpp"

namespace {

using namespace sinter::testing;
using namespace sinter::testing::texts;

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) bytes += field(big_endian ? __builtin_bswap16(unit) : unit, 2);
  return bytes;
}

TEST(LoadText, ReadsEveryKindOfLineEnd) {
  for (const std::string end : {"\r\n", "\r", "\r\r\n"}) {
    expect_table(("1.5,-2" + end).append("30,0.25").append(end), usual);
  }
  expect_refused("1,2\r\n\r\n3,x\r\n", "line 3, column 2", "");
  expect_refused("1,2\r\r3,x\r", "line 3, column 2", "");
}

TEST(LoadText, ReadsByteOrderMarksAndNamesInAnyEncoding) {
  expect_table("\ufeff1.5,-2\n30,0.25\n", usual);
  expect_table("Temp \xb0,L\xe4nge\n1.5,-2\n30,0.25\n", usual);
  for (const bool big_endian : {false, true})
    expect_table(utf16(u"\ufeff重み\t🔥\r\n1.5\t-2\r\n30\t0.25\r\n", big_endian), usual);
}

TEST(LoadText, RefusesWhatIsNotText) {
  expect_refused(utf16(u"1,2\n", false), "line 1 has a null character", "export it as CSV");
  expect_refused(contents_of("tests/io/data/pair.npz"), "null character", "");
  expect_refused(utf16(u"\ufeff1,2", false) + "3", "UTF-16 is damaged at byte 8", "");
  expect_refused("Dear reader,\nhello\n", "no numbers", ".skip_rows");
  EXPECT_THAT([] { sn::load_text("absent"); }, throws_file_error("load_text", "absent", "No such"));
}

TEST(LoadText, PassesOverBlankLinesCommentsAndTrailingDelimiters) {
  expect_table("\n# a, b\n1.5,-2 # first\n  \n  # 7,8\n30,0.25#last\n\n", usual);
  expect_table(",,\n1.5,-2,\n30,0.25,\n,,\n# end\n", usual);
  expect_table("Results,\n,\n# x,y\n1.5,-2\n30,0.25\n", usual, {.missing = 0});
  expect_table("Results,\n,\n1.5,-2\n30,0.25\n", usual);
  expect_table("x;y;\n1.5;-2;\n30;0.25\n", usual);
  expect_table("// 7 8\n1.5 -2 // first\n30 0.25\n", usual, {.comments = "//"});
  expect_table("; 7 8\n1.5 -2 ; first\n30 0.25\n", usual, {.comments = ";"});
  expect_refused("1,2\n#3,4\n", "line 2, column 1: '#3'", "", {.comments = ""});
}

TEST(LoadText, DoesNotTakeAValueForAComment) {
  expect_refused("1,2\n#DIV/0!,4\n", "line 2, column 1: '#DIV/0!'", "");
  expect_refused("#REF!\n1\n2\n", "line 1, column 1: '#REF!'", "");
  expect_refused("1,2\n#N/A,4\n", "line 2, column 1: '#N/A'", ".missing");
  expect_refused("1,2\n3,1.#INF\n", "line 2, column 2: '1.#INF'", "");
}

TEST(LoadText, SkipsExactlyTheLinesAndReadsTheRowsThatItIsTold) {
  expect_table("# note\n\n7,8\n1.5,-2\n30,0.25\n", usual, {.skip_rows = 3});
  expect_table("1.5,-2\n\n# note\n30,0.25\nTotal\n", usual, {.max_rows = 2});
  expect_refused("x,y\n1,2\n", "line 1, column 1: 'x'", ".skip_rows", {.skip_rows = 0});
  expect_refused("1,2\n3,4\nTotal,6\n", "line 3, column 1: 'Total'", ".max_rows");
}

TEST(LoadText, ReadsQuotedFields) {
  expect_table("\"1.5\", \"-2\"\n\" 30\" ,0.25\n", usual);
  expect_table("\"a, #b\",1.5,-2\n\"c\n\"\"d\"\"\",30,0.25\n", usual, {.columns = {1, 2}});
  expect_refused("\"a\nb\",1\nc,x\n", "line 3, column 2", "", {.columns = {1}});
  expect_refused("1,2\n\"3,4\n5,6\n", "line 2, column 1: '\"3'", "");
  expect_refused("1,2\n\"3\"4,5\n", "line 2, column 1", "");
}

TEST(LoadText, ReadsSpecialValues) {
  expect_table("NaN,-nan,Inf,-Infinity,+inf\n", {{not_a_number, not_a_number, inf, -inf, inf}});
  expect_table("1e999,-1e999,1e-999,5e-324,\u22121\n", {{inf, -inf, 0, 5e-324, -1}});
  EXPECT_TRUE(std::signbit(loaded("-0").item<double>()));
  for (const std::string text : {"+-1", "--1", "0x10", "1e", "1 2", "1_000"})
    expect_refused("1,2\n3," + text, "line 2, column 2: '" + text + "' is not a number", "");
}

TEST(LoadText, RefusesRaggedRows) {
  expect_refused("1,2,3\n4,5\n", "line 2, column 3: the row has 2 fields", "line 1 have 3");
  expect_refused("1 2\n\n3 4 5\n", "line 3, column 3: the row has 3 fields", ".delimiter");
  expect_refused("1,2,3\n4,5\n", "line 2", "", {.columns = {0}});
  expect_refused("x,y\n1,5,2,5\n", "line 1: it has 2 names, but line 2 has 4", ".skip_rows = 1");
}

TEST(LoadText, FillsMissingValuesOnlyWhenAsked) {
  expect_refused("1,,3\n4,5,6\n", "line 1, column 2: the field is empty", ".missing");
  expect_refused("1,2,\n4,5,6\n", "line 1, column 3: the field is empty", ".missing");
  expect_refused("x,y,z\n1,2,\n4,5,\n", "line 2, column 3: the field is empty", ".missing");
  expect_refused("1\n\"\"\n3\n", "line 2, column 1: the field is empty", ".missing");
  expect_refused("x\n\"\"\n3\n", "line 2, column 1: the field is empty", ".missing");
  expect_table("x,y\n,\n1,\nNA,4\n",
               {{not_a_number, not_a_number}, {1, not_a_number}, {not_a_number, 4}},
               {.missing = not_a_number});
  expect_table("1,\n3,4\n", {{1, -1}, {3, 4}}, {.dtype = sn::int8, .missing = -1});
}

TEST(LoadText, PicksColumns) {
  const std::string text = "day,name,y,x\n2024-01-30,Ann Lee,-2,1.5\n2024-01-31,Bob,0.25,30\n";
  expect_table(text, usual, {.columns = {-1, 2}});
  expect_refused(text, "line 2, column 1: '2024-01-30' is not a number", ".columns");
  expect_refused(text, "line 2: .columns is out of range for its 4", "", {.columns = {4}});
  expect_refused("1,2,\n", "line 1: .columns is out of range for its 2", "", {.columns = {2}});
  expect_table("x,y\n1,\n2,\n", {{0}, {0}}, {.columns = {1}, .missing = 0});
  expect_table("1,5 7,5\n30 8\n", {{1.5}, {30}}, {.columns = {0}});
}

TEST(LoadText, DropsAxesAsNumPyDoes) {
  EXPECT_EQ(loaded("1 2 3").shape(), sn::Shape{3});
  EXPECT_EQ(loaded("1\n2\n3").shape(), sn::Shape{3});
  EXPECT_EQ(loaded("1").shape(), sn::Shape{});
  EXPECT_EQ(loaded("1", {.ndmin = 1}).shape(), sn::Shape{1});
  EXPECT_EQ(loaded("").shape(), sn::Shape{0});
  EXPECT_EQ(loaded("# note\n", {.ndmin = 2}).shape(), (sn::Shape{0, 1}));
  EXPECT_EQ(loaded("x,y\n", {.skip_rows = 1}).shape(), sn::Shape{0});
}

TEST(LoadText, ReadsIntegersExactly) {
  EXPECT_EQ(loaded("9007199254740993,-9223372036854775808,+7.00", {.dtype = sn::int64})
                .to_vector<std::int64_t>(),
            (std::vector<std::int64_t>{9007199254740993, INT64_MIN, 7}));
  EXPECT_EQ(loaded("18446744073709551615", {.dtype = sn::uint64}).item<std::uint64_t>(),
            UINT64_MAX);
  EXPECT_EQ(loaded("1.000e+00 -1.5E2 1200e-2 .5e1 -0.0e+00 9.007199254740993000e+15",
                   {.dtype = sn::int64})
                .to_vector<std::int64_t>(),
            (std::vector<std::int64_t>{1, -150, 12, 5, 0, 9007199254740993}));
  expect_table("1.000e+00 0.000e+00\n", {{1, 0}}, {.dtype = sn::bool_});
  for (const std::string text : {"256", "-1", "1.5", "nan", "2.56e2", "1e-1", "1e300"}) {
    expect_refused("1 " + text, "column 2: '" + text + "' does not fit uint8", ".dtype",
                   {.dtype = sn::uint8});
  }
}

TEST(LoadText, ReadsBooleansAndComplexNumbers) {
  expect_table("TRUE,false\n0,2\n", {{1, 0}, {0, 1}}, {.dtype = sn::bool_});
  const std::string text = " (1.5e+00-2.0e-01j)  3j 4 -1+infj\n";
  EXPECT_EQ(loaded(text, {.dtype = sn::complex128}).to_vector<std::complex<double>>(),
            (std::vector<std::complex<double>>{{1.5, -0.2}, {0, 3}, {4, 0}, {-1, inf}}));
  expect_refused(text, "line 1, column 1", ".dtype");
}

TEST(LoadText, RefusesLongNonsenseCheaply) {
  const auto load = [](const std::string& text) { loaded(text); };
  for (const std::string_view piece : {"\"", "\"x\n", "\"\" ", "1-", ",", "1,2,3\n"}) {
    std::string text = "1,2\n";
    while (text.size() < 200'000) text += piece;
    expect_refused_cheaply(load, text + "x", "line 2");
  }
}

TEST(LoadText, RefusesOptionsThatMakeNoSense) {
  const std::vector<Options> bad = {{.delimiter = '-'},
                                    {.delimiter = '#'},
                                    {.decimal = ';'},
                                    {.thousands = '0'},
                                    {.decimal = ',', .thousands = ','},
                                    {.comments = " #"},
                                    {.skip_rows = -1},
                                    {.max_rows = -1},
                                    {.dtype = sn::int32, .missing = not_a_number},
                                    {.ndmin = 3}};
  for (const Options& options : bad) EXPECT_THROW(loaded("1", options), sn::ValueError);
}

}  // namespace
