// How `load_text` finds a file's delimiter, headings and decimal mark, and when it will not guess.
#include "tests/io/capped.hpp"
#include "tests/io/text_checks.hpp"

namespace {

using namespace sinter::testing;
using namespace sinter::testing::texts;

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

TEST(LoadText, LooksForDataInAThousandRows) {
  std::string titles;
  for (int row = 0; row < 999; ++row) titles += "title\n";
  expect_table(titles + "1;2\n", {{1, 2}});
  expect_table(titles + "title\n1;2\n", {{1, 2}}, {.skip_rows = 1000});
  expect_refused_cheaply([](const std::string& text) { loaded(text); }, titles + "title\n1;2\n",
                         "no numbers in its first 1000 rows");
}

}  // namespace
