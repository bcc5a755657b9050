// The expected matrices are those that scipy.io.mmread gives.
#include <thread>

#include <sys/stat.h>
#include <zlib.h>

#include "tests/io/capped.hpp"
#include "tests/io/file_checks.hpp"
#include "tests/io/scratch_folder.hpp"
#include "tests/support/on_device.hpp"

namespace {

using namespace sinter::testing;
using namespace std::complex_literals;
using sn::sparse::load_matrix_market;
using sn::sparse::Matrix;
using Options = sn::sparse::MatrixMarketOptions;
using Elements = std::vector<std::complex<double>>;

const std::string banner = "%%MatrixMarket matrix ", general = banner + "coordinate real general\n";
const std::string usual = general + "2 2 2\n1 2 1.5\n2 1 -20\n";

Matrix loaded(const std::string& text, Options options = {}) {
  return load_matrix_market(ScratchFolder().write("a", text), options);
}

void expect_matrix(const Matrix& a, sn::DType dtype, const sn::Shape& shape,
                   const Elements& elements) {
  EXPECT_EQ(a.dtype(), dtype);
  EXPECT_EQ(a.shape(), shape);
  EXPECT_EQ(a.device(), sn::default_device());
  EXPECT_EQ(to_dense(a).to_vector<std::complex<double>>(), elements);
}

void expect_usual(const std::string& text) {
  SCOPED_TRACE(text);
  expect_matrix(loaded(text), sn::float64, {2, 2}, {0, 1.5, -20, 0});
}

void expect_refused(const std::string& text, const std::string& cause, Options options = {}) {
  const ScratchFolder folder;
  const auto path = folder.write("a.mtx", text);
  EXPECT_THAT([&] { load_matrix_market(path, options); },
              throws_file_error("load_matrix_market", path, cause));
}

std::string gzipped(const std::string& text) {
  const ScratchFolder folder;
  gzFile file = gzopen((folder / "a.gz").c_str(), "wb");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return contents_of(folder / "a.gz");
}

SINTER_DEVICE_SUITE(MatrixMarket);

TEST_P(MatrixMarket, LoadsFiles) {
  const auto sample = [](const std::string& name) {
    return load_matrix_market("tests/io/data/" + name + ".mtx");
  };
  expect_matrix(sample("general"), sn::float64, {2, 3}, {-0.2, 30, 0, 0, 0, 1.75});
  expect_matrix(sample("symmetric_pattern"), sn::float64, {3, 3}, {1, 0, 1, 0, 0, 1, 1, 1, 0});
  expect_matrix(sample("hermitian"), sn::complex128, {2, 2}, {3, 1.0 + 2i, 1.0 - 2i, 0});
  expect_matrix(sample("skew_array"), sn::int64, {3, 3}, {0, -1, 0, 1, 0, 3, 0, -3, 0});
  EXPECT_EQ(sample("skew_array").nnz(), 4);
}

TEST(MatrixMarketFiles, HaveEachFormatAndSymmetry) {
  expect_matrix(loaded(banner + "array real general\n2 3\n1\n2\n3\n0\n5\n6\n"), sn::float64, {2, 3},
                {1, 3, 5, 2, 0, 6});
  expect_matrix(loaded(banner + "array double symmetric\n3 3\n1\n2\n3\n4\n5\n6\n"), sn::float64,
                {3, 3}, {1, 2, 3, 2, 4, 5, 3, 5, 6});
  expect_matrix(loaded(banner + "array complex hermitian\n2 2\n1 0\n2 3\n4 0\n"), sn::complex128,
                {2, 2}, {1, 2.0 - 3i, 2.0 + 3i, 4});
  expect_matrix(loaded(banner + "coordinate complex symmetric\n2 2 1\n2 1 2 3\n"), sn::complex128,
                {2, 2}, {0, 2.0 + 3i, 2.0 + 3i, 0});
  expect_matrix(loaded(banner + "coordinate real skew-symmetric\n3 3 2\n1 2 5\n3 2 7\n"),
                sn::float64, {3, 3}, {0, 5, 0, -5, 0, -7, 0, 7, 0});
  expect_matrix(loaded(general + "2 1 0\n"), sn::float64, {2, 1}, {0, 0});
  expect_matrix(loaded(banner + "array real general\n0 3\n"), sn::float64, {0, 3}, {});
}

TEST(MatrixMarketFiles, KeepNumbersExactly) {
  const auto only = [](const std::string& field, const std::string& value) {
    return loaded(banner + "coordinate " + field + " general\n1 1 1\n1 1 " + value).values();
  };
  EXPECT_EQ(only("integer", "-9007199254740993").item<std::int64_t>(), -9007199254740993);
  EXPECT_EQ(only("unsigned-integer", "18446744073709551615").item<std::uint64_t>(), ~0ULL);
  EXPECT_EQ(only("real", "0.30000000000000004").item<double>(), 0.1 + 0.2);
  EXPECT_EQ(only("real", "-1e999").item<double>(), -std::numeric_limits<double>::infinity());
  EXPECT_THAT(only("real", "NaN").item<double>(), ::testing::IsNan());
}

TEST(MatrixMarketFiles, LoadAsPeopleSaveThem) {
  expect_usual("\xef\xbb\xbf" + usual);
  expect_usual(banner + "coordinate real general\r\n2 2 2\r\n1 2 1.5\r2 1 -20");
  expect_usual(
      "\n%MATRIXMARKET MATRIX Coordinate\tREAL GENERAL \n%\n\n  % 1 1 1\n 2\t2  2\n\n"
      "1\t2\t1.5 % one\n% two\n2 1 -20\t\n\n% end");
  expect_usual(general + "2 2 2\n+1 2.0 +.15D+01\n2 1 -2.d1\n");
  std::string utf16 = "\xff\xfe";
  for (const char c : usual) utf16 += {c, '\0'};
  expect_usual(utf16);
  expect_usual(gzipped(usual));
  expect_usual(gzipped(usual.substr(0, usual.size() - 2)) + gzipped("0\n"));
}

TEST(MatrixMarketFiles, MayBePipes) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { folder.write("pipe", gzipped(usual)); });
  expect_matrix(load_matrix_market(folder / "pipe"), sn::float64, {2, 2}, {0, 1.5, -20, 0});
}

TEST(MatrixMarketFiles, AreRefusedWithTheLineAndCause) {
  const std::string skew = banner + "coordinate integer skew-symmetric\n2 2 ";
  const std::string packed = gzipped(usual);
  const std::pair<std::string, std::string> cases[] = {
      {"", "it is empty"},
      {"2 2 1\n1 1 1\n", "line 1: a Matrix Market file starts with '%%MatrixMarket', not '2'"},
      {banner + "coordinate real\n", "line 1: it should have five words"},
      {"%%MatrixMarket vector array real general\n", "'vector' in place of matrix"},
      {banner + "sparse real general\n", "'sparse' in place of coordinate or array"},
      {banner + "array pattern general\n", "line 1: a pattern needs coordinates"},
      {general + "% No more.\n", "no line gives the matrix's size"},
      {general + "2 2\n", "line 2: it should have the numbers of rows, columns and entries"},
      {general + "2 -2 0\n", "line 2: a size is -2"},
      {banner + "array real symmetric\n2 3\n", "line 2: a matrix of 2 by 3 is not square"},
      {general + "2 2 2\n1 1 1\n", "it should have 2 entries, but has 1"},
      {usual + "\n2 2 1\n", "line 6: the file goes on after the 2 entries"},
      {general + "2 3 1\r\n\r\n0 1 1\r\n", "line 4: row 0 is not among the rows from 1 to 2"},
      {general + "2 3 1\n1 4 1\n", "line 3: column 4 is not among the columns from 1 to 3"},
      {general + "2 2 1\n1,1,1\n", "line 3: it should have a row, a column and a value"},
      {general + "2 2 1\n1 1 1 1\n", "but is '1 1 1 1'"},
      {general + "2 2 1\n1 1 1,5\n", "line 3: '1,5' is not a number with a decimal point"},
      {general + "2 2 1\n1 1 one\n", "line 3: 'one' is not a number"},
      {general + "2 2 1\n1.5 1 1\n", "line 3: '1.5' is not an integer"},
      {skew + "1\n2 1 9223372036854775808\n", "is not an integer that fits int64"},
      {skew + "1\n2 1 -9223372036854775808\n", "line 3: the negative of"},
      {skew + "1\n2 2 1\n", "line 3: a skew-symmetric matrix has only zeros on its diagonal"},
      {skew + "2\n2 1 1\n1 2 -1\n", "entries at both (2, 1) and (1, 2)"},
      {std::string("a.mtx\0\0\0", 8) + usual, "unpack it if it is an archive"},
      {packed.substr(0, packed.size() - 5), "its gzipped data is truncated"},
      {packed.substr(0, packed.size() - 8) + "12345678", "its gzipped data is damaged"}};
  for (const auto& [text, cause] : cases) expect_refused(text, cause);

  const ScratchFolder folder;
  EXPECT_THAT([&] { load_matrix_market(folder / "a"); },
              throws_file_error("load_matrix_market", folder / "a", "No such file"));
  EXPECT_THAT([&] { load_matrix_market(folder.path()); },
              throws_file_error("load_matrix_market", folder.path(), "Is a directory"));
}

TEST(MatrixMarketFiles, CannotClaimMemory) {
  const auto load = [](const std::string& text) { loaded(text); };
  expect_refused_cheaply(load, general + "9 9 1000000000000000\n1 1 1\n", "it is truncated");
  expect_refused_cheaply(load, general + "2000000000 9 1\n1 1 1\n", "line 2: 2000000000 rows");
  expect_refused_cheaply(load, general + "9 100000000000000000 0\n", "from 0 to 2^56");
  expect_refused_cheaply(load, banner + "array real general\n9999999 9999999\n1\n", "truncated");
  expect_refused_cheaply(load, banner + "array real general\n4294967296 4294967296\n", "2^56");
  EXPECT_EQ(
      loaded(general + "1 1000000000000 1\n1 999999999999 1\n").columns().item<std::int64_t>(),
      999999999998);
}

TEST(MatrixMarketFiles, HaveLimitsThatMayBeSet) {
  expect_refused(usual, "2 rows are over the limit of 1", {.max_rows = 1});
  expect_refused(gzipped(usual + std::string(9000, '\n')), "raise .max_bytes", {.max_bytes = 8000});
  EXPECT_EQ(loaded(usual, {.max_rows = 2, .max_bytes = std::ssize(usual)}).nnz(), 2);
  EXPECT_THROW(loaded(usual, {.max_rows = -1}), sn::ValueError);
}

}  // namespace
