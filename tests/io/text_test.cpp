#include <algorithm>
#include <clocale>
#include <cmath>
#include <limits>
#include <random>
#include <thread>

#include <sys/stat.h>

#include "tests/io/capped.hpp"
#include "tests/io/file_checks.hpp"
#include "tests/io/german_locale.hpp"
#include "tests/io/scratch_folder.hpp"
#include "tests/support/on_device.hpp"

namespace {

namespace fs = std::filesystem;
using namespace sinter::testing;
using Options = sn::LoadTextOptions;
using Table = std::vector<std::vector<double>>;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
const Table usual = {{1.5, -2}, {30, 0.25}};

sn::Array loaded(const std::string& text, const Options& options = {}) {
  return sn::load_text(ScratchFolder().write("a", text), options);
}

std::string saved(const sn::Array& a, const sn::SaveTextOptions& options = {}) {
  const ScratchFolder folder;
  save_text(folder / "a", a, options);
  return contents_of(folder / "a");
}

void expect_table(const std::string& text, const Table& rows, Options options = {}) {
  SCOPED_TRACE(text);
  options.ndmin = 2;
  sn::Array a;
  ASSERT_NO_THROW(a = loaded(text, options));
  std::vector<double> elements;
  for (const auto& row : rows) elements.insert(elements.end(), row.begin(), row.end());
  EXPECT_EQ(a.shape(), (sn::Shape{rows.size(), rows[0].size()}));
  EXPECT_THAT(a.to_vector<double>(), testing::Pointwise(testing::NanSensitiveDoubleEq(), elements));
}

void expect_refused(const std::string& text, const std::string& cause, const std::string& remedy,
                    const Options& options = {}) {
  const ScratchFolder folder;
  const fs::path path = folder.write("a", text);
  EXPECT_THAT([&] { sn::load_text(path, options); },
              testing::AllOf(throws_file_error("load_text", path, cause),
                             throws_file_error("load_text", path, remedy)))
      << text;
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) bytes += field(big_endian ? __builtin_bswap16(unit) : unit, 2);
  return bytes;
}

TEST(LoadText, FindsTheDelimiter) {
  for (const char* text : {"1.5,-2\n30,0.25\n", "1.5, -2\n30 ,\t0.25", "1.5;-2\n30;.25\n",
                           "1.5\t-2\n30\t0.25\n", "  1.5   -2 \n +3e1\t2.5E-1\n"})
    expect_table(text, usual);
  expect_table("1.5|-2\n30|0.25\n", usual);
  expect_table("1.5:-2\n30:0.25\n", usual, {.delimiter = ':'});
}

TEST(LoadText, TellsTabsThatLineNumbersUpFromEmptyFields) {
  for (const std::string above : {"", "x\ty\n", "x\t\ty\n", "Time (s)\t\tMass (kg)\n"}) {
    for (const char* data : {"1.5\t\t-2\n30\t\t0.25\n", "1.5\t\t-2\n30\t0.25\n",
                             "1.5\t-2\n30\t\t0.25\n", "1.5\t-2\n30 0.25\n"})
      expect_table(above + data, usual);
  }
  expect_table("\t1.5\t-2\n\t30\t0.25\n", usual);
  expect_table("\t0\t1\n\t2\t3\n", {{0, 1}, {2, 3}});
  expect_table("1\t\t2\t\t3\n", {{3}}, {.columns = {2}});
  expect_refused("1\t\t3\n\t5\t6\n", "line 1, column 2: the field is empty", ".missing");
  expect_refused("x\ty\tz\n1\t\t3\n", "line 2, column 2: the field is empty", ".missing");
  expect_refused("x\ty\tz\n1\t\t3\n", "line 2, column 2", ".missing", {.skip_rows = 1});
  expect_refused("x\ty\tz\n1\t\t3\n4\t5\n", "line 3, column 3: the row has 2 fields", "");
  expect_refused("1\t\t3\n", "line 1, column 2", ".missing", {.delimiter = '\t'});
  expect_table("1\t\t3\n", {{1, 0, 3}}, {.missing = 0});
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

TEST(LoadText, PassesOverTitlesAndAHeader) {
  for (const std::string above :
       {"x,y\n", "x1,x2\n", ",y\n", "Results\n\nx,y\n", "Results for 2024,\n,\nx,y\n",
        "2024 results\nx,y\n", "sep=,\nx,y\n", "\"Speed, mean\",\"Mass\n(\"\"kg\"\")\"\n"})
    expect_table(above + "1.5,-2\n30,0.25\n", usual);
  for (const std::string above :
       {"x y\n", "Time (s)  Mass (kg)\n", "Results for 2024\n", "Some results\n\nx y\n"})
    expect_table(above + "1.5 -2\n30 0.25\n", usual);
  for (const std::string above : {"value\n", "sep=,\nvalue\n", "Results\n\"\"\nvalue\n"})
    expect_table(above + "1\n2\n", {{1}, {2}});
}

TEST(LoadText, TakesAnyLineWithoutANumberForAHeading) {
  for (const std::string above :
       {"θ1,θ2\n", "Id,1stFlrSF\n", "Run #,y\n", "x,# of runs\n", "x,y # in m, s\n", "10%,90%\n",
        "true,predicted\n", "NA,EU\n", "x,y\nm,-\n", "Rate,100\nx,y\n", "One, two, three\n"})
    expect_table(above + "1.5,-2\n30,0.25\n", usual);
  for (const std::string above : {"t,θ1,θ2\n", "x,Run #,y\n", "Results\n", "x,y,z\n(in metres)\n"})
    expect_table(above + "1,2,3\n", {{1, 2, 3}});
  expect_table("2024 annual results\nx y z\n1 2 3\n", {{1, 2, 3}});
  expect_table("1stFlrSF\n1\n2\n", {{1}, {2}});
  expect_table(",x\n0,1.5\n1,30\n", {{0}, {1}}, {.columns = {0}});
}

TEST(LoadText, DoesNotTakeAHeaderOfNumbersForData) {
  const std::string remedy = "set .skip_rows = 1";
  for (const char* text : {",0,1\n0,1.5,-2\n1,30,0.25\n", "\t0\t1\n7\t1.5\t-2\n9\t30\t0.25\n",
                           "id,0,1\n7,1.5,-2\n9,30,0.25\n", ",2023,2024\n0,1.5,-2\n1,30,0.25\n",
                           ",2023,2024\nAnn,1.5,-2\nBob,30,0.25\n"}) {
    expect_refused(text, "line 1", remedy, {.columns = {1, 2}});
    expect_refused(text, "line 1", remedy, {.missing = 0});
    expect_table(text, usual, {.skip_rows = 1, .columns = {1, 2}});
  }
  expect_refused(",0\n0,1.5\n", "line 1: it could be a heading or data", remedy, {.missing = 0});
  expect_table(",0\n0,1.5\n", {{7, 0}, {0, 1.5}}, {.skip_rows = 0, .missing = 7});
  expect_table("x,y\n,0\n0,1.5\n", {{7, 0}, {0, 1.5}}, {.missing = 7});
  expect_table(",2\n3,4\n", {{7, 2}, {3, 4}}, {.missing = 7});
}

TEST(LoadText, DropsNoRowOfMissingValues) {
  for (const char delimiter : {',', ';', '\t'}) {
    const auto with_delimiter = [&](std::string text) {
      std::ranges::replace(text, '|', delimiter);
      return text;
    };
    const std::string between = with_delimiter("x|y\n1|2\n|\n3|4\n");
    expect_refused(between, "line 3, column 1: every field of the row is empty", ".missing");
    expect_refused(between, "line 3", ".missing", {.max_rows = 2});
    expect_table(between, {{1, 2}}, {.max_rows = 1});
    expect_table(between, {{1, 2}, {not_a_number, not_a_number}, {3, 4}},
                 {.missing = not_a_number});
    expect_refused(with_delimiter("x|y\n|\n3|4\n"), "line 2", ".missing");
    expect_table(with_delimiter("x|y\n|\n3|4\n|\n"), {{0, 0}, {3, 4}, {0, 0}}, {.missing = 0});
  }
  expect_table("name,age\nAnn,\nBob,4\n", {{0}, {4}}, {.columns = {1}, .missing = 0});
}

TEST(LoadText, DoesNotTakeADamagedRowForAHeader) {
  const std::string remedy = "set .skip_rows = 1";
  expect_refused("1.5,oops\n3,4\n", "line 1, column 2: 'oops'", remedy);
  expect_refused("oops,2\n3,4\n", "line 1, column 1: 'oops'", remedy);
  expect_refused("x,y,3\n3,4,5\n", "line 1, column 1", remedy);
  expect_refused("0.5 sensor not ready\n3 4\n", "line 1, column 2: 'sensor'", remedy);
  expect_refused("1;2\n3,4\n", "line 2", "");
  expect_refused("x2,3\n4,5,6\n", "line 1, column 1: 'x2'", remedy);
  expect_refused("1 234;2 345\n1;2\n", "line 1, column 1: '1 234'", ".thousands");
  expect_refused("1,oops\nx,y\n3,4\n", "line 1, column 2: 'oops'", ".skip_rows = 2");
  expect_refused("x\nabout 1\n2\n", "line 2, column 1: 'about'", ".skip_rows = 2");
  expect_refused("mass\n1kg\n2kg\n", "line 2, column 1: '1kg' is not a number", "");
  expect_refused("Ann Lee 1\nBob 2\n", "line 1, column 2: 'Lee'", remedy, {.columns = {1}});
  expect_refused("NA,NA\n3,4\n", "line 1, column 1: 'NA'", ".missing");
  expect_refused("Ann,\nBob,4\n", "line 1", remedy, {.columns = {1}});
  expect_refused("name,age\nAnn,\nBob,4\n", "line 2", "", {.columns = {1}});
  expect_table("nan,inf\n3,4\n", {{not_a_number, inf}, {3, 4}});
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

TEST(LoadText, FindsDecimalCommas) {
  for (const char* text : {"x;y\n1,5;-2\n30;0,25\n", "1,5\t-2\n30\t0,25\n", "1,5 -2\n30 2,5e-1\n",
                           "\"1,5\",-2\n30,\"0,25\"\n", "1,500;-2\n30;0,250\n"})
    expect_table(text, usual);
  expect_table("1\u00a0234,5;2\u202f000\n", {{1234.5, 2000}});
  expect_table("1.234;2\n1.234,5;0,5\n", {{1234, 2}, {1234.5, 0.5}});
  expect_table("\"1,234\",\"1,234,567.5\"\n", {{1234, 1234567.5}});
  expect_table("\"1,234\",5.5\n", {{1234, 5.5}});
  expect_table("5.5\t1,234\n", {{5.5, 1234}});
  expect_refused("1.234\t1,234\n", "line 1, column 2: '1,234' could", ".decimal");
  expect_refused("1,5;2\n3.5;4\n", "line 2, column 1: '3.5'", ".decimal");
  expect_refused("1,5;2\n1.234;4\n", "line 2, column 1: '1.234'", ".thousands");
}

TEST(LoadText, DoesNotGuessWhatAMarkBeforeThreeDigitsMeans) {
  for (const std::string text : {"7;1,234\n", "7\t1,234\n", "7 1,234\n", "7,\"1,234\"\n"}) {
    expect_refused(text, "line 1, column 2: '1,234' could", ".decimal or .thousands to ','");
    expect_table(text, {{7, 1.234}}, {.decimal = ','});
    expect_table(text, {{7, 1234}}, {.thousands = ','});
  }
  expect_refused("7;1.234\n", "line 1, column 2: '1.234' could", ".decimal or .thousands to '.'");
  expect_table("7;1.234\n", {{7, 1.234}}, {.decimal = '.'});
  expect_table("7;1.234\n", {{7, 1234}}, {.thousands = '.'});
  expect_table("7,1.234\n", {{7, 1.234}});
  expect_table("1 234,5;2\u00a0000\n", {{1234.5, 2000}}, {.thousands = ' '});
  expect_refused("1;2\n12,34;5\n", "line 2, column 1: '12,34'", "", {.thousands = ','});
}

TEST(LoadText, DoesNotGuessWhetherCommasDelimit) {
  const std::string text = "1,234\n56,789\n";
  expect_refused(text, "line 1, column 1: '1,234' could be one number or several", ".delimiter");
  expect_table(text, {{1, 234}, {56, 789}}, {.delimiter = ','});
  expect_table(text, {{1.234}, {56.789}}, {.decimal = ','});
  expect_table(text, {{1234}, {56789}}, {.thousands = ','});
  expect_table("x,y\n" + text, {{1, 234}, {56, 789}});
  expect_table("1,2\n3,0\n", {{1, 2}, {3, 0}});
  expect_refused("value\n1,5\n2,25\n", "line 2, column 1: '1,5' could", ".decimal");
  expect_refused("1,5\n2,05\n", "line 1, column 1: '1,5' could", ".decimal");
  expect_refused("1\n2,5\n", "line 2, column 1: '2,5'", ".decimal");
  expect_refused("1,234\n56\n", "line 2", ".thousands");
}

TEST(LoadText, DoesNotTakeDamagedValuesForMoreHeadings) {
  expect_refused("depth\n<0.1\n<0.1\n2\n3\n", "line 2", "'<0.1' is not a number");
  expect_refused("x,y\n5%,6%\n0,0\n", "line 2", "'5%' is not a number");
  expect_table("25%,50%\n1,2\n", {{1, 2}});
  expect_table("x,y\n[1/s],%\n1,2\n", {{1, 2}});
}

TEST(LoadText, DoesNotCutNumbersAtTheirSpaces) {
  const Options french = {.decimal = ',', .thousands = ' '};
  for (const std::string above : {"amount\n", "Amount (EUR)\n", "Monthly totals\namount\n"}) {
    const std::string text = above + "1 234,50\n2 345,75\n";
    expect_refused(text, "'1 234,50' could be one number or several", ".thousands");
    expect_refused(text, "'1 234,50' could be", ".thousands", {.decimal = ','});
    expect_table(text, {{1234.5}, {2345.75}}, french);
  }
  expect_refused("amount\n1 234.5\n999\n", "line 3", ".thousands");
  expect_refused("amount\n999,50\n1 234,50\n", "'999,50' could be", ".decimal");
  expect_refused("1 000\n2 500\n", "'1 000' could be", ".thousands");
  expect_refused("x\ty\n1 234,50\t2 345,75\n", "line 2, column 1: '1 234,50'", ".thousands");
  expect_refused("x y\n1 234 2 345\n", "line 1: it has 2 names, but line 2 has 4", "");
  expect_table("x y\n1 234,5\n", {{1, 234.5}});
}

TEST(LoadText, ReadsWhatSaveTextWritesThoughItCouldBeInThousands) {
  const Table rows = {{1, 100}, {2, 250}};
  const sn::Array a = sn::array({{1, 100}, {2, 250}});
  for (const char* header : {"x,y", "Run 7\nx,y", "x,y\nin metres", "0,1"})
    expect_table(saved(a, {.delimiter = ',', .header = header}), rows);
  expect_table("x,y\n1,100\n2,250\n", rows, {.skip_rows = 1});
  for (const char* header : {"", "Results", "x y", "(m)"})
    expect_table(saved(a, {.header = header}), rows);
  expect_table(saved(sn::array({{1.0, 234.5}}), {.decimal = ','}), {{1, 234.5}});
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

TEST(LoadText, LooksForDataInAThousandRows) {
  std::string titles;
  for (int row = 0; row < 999; ++row) titles += "title\n";
  expect_table(titles + "1;2\n", {{1, 2}});
  expect_table(titles + "title\n1;2\n", {{1, 2}}, {.skip_rows = 1000});
  expect_refused_cheaply([](const std::string& text) { loaded(text); }, titles + "title\n1;2\n",
                         "no numbers in its first 1000 rows");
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
