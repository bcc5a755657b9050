// The files under data/ are NumPy's: make_data.py writes them.
#include <numeric>
#include <thread>

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/io/capped.hpp"
#include "tests/io/file_checks.hpp"
#include "tests/io/scratch_folder.hpp"
#include "tests/support/on_device.hpp"

namespace {

namespace fs = std::filesystem;
using sinter::testing::contents_of;
using sinter::testing::expect_refused_cheaply;
using sinter::testing::field;
using sinter::testing::ScratchFolder;
using sinter::testing::throws_file_error;
using sinter::testing::with_tiny_files;

fs::path numpy_file(std::string_view name) { return "tests/io/data/" + std::string(name) + ".npy"; }

void expect_counting(const fs::path& path, sn::DType dtype) {
  SCOPED_TRACE(path);
  sn::testing::expect_counting(sn::load_npy(path), dtype);
}

void expect_saved_as(const sn::Array& a, std::string_view numpy_name) {
  const ScratchFolder folder;
  save_npy(folder / "a", a);
  EXPECT_EQ(contents_of(folder / "a"), contents_of(numpy_file(numpy_name))) << numpy_name;
}

void expect_unreadable(const fs::path& path, const std::string& cause) {
  EXPECT_THAT([&] { sn::load_npy(path); }, throws_file_error("load_npy", path, cause));
}

void expect_unwritable(const fs::path& path, const std::string& cause) {
  EXPECT_THAT([&] { save_npy(path, sn::zeros({1000})); },
              throws_file_error("save_npy", path, cause));
}

std::string with_header(const std::string& dictionary) {
  return "\x93NUMPY" + std::string{1, 0, static_cast<char>(dictionary.size()), 0} + dictionary;
}

std::string with_shape(const std::string& shape) {
  return with_header("{'descr': '<f8', 'fortran_order': False, 'shape': " + shape + "}");
}

SINTER_DEVICE_SUITE(Npy);

TEST_P(Npy, ReadsAndWritesEveryDTypeAsNumPyDoes) {
  for (int code = 0; code <= static_cast<int>(sn::complex128); ++code) {
    const auto dtype = static_cast<sn::DType>(code);
    expect_counting(numpy_file(to_string(dtype)), dtype);
    expect_saved_as(sn::load_npy(numpy_file(to_string(dtype))), to_string(dtype));
  }
}

TEST_P(Npy, KeepsZeroDEmptyAndRank12Shapes) {
  EXPECT_EQ(sn::load_npy(numpy_file("zero_d")).shape(), sn::Shape{});
  EXPECT_EQ(sn::load_npy(numpy_file("zero_d")).item<double>(), 2.5);
  EXPECT_EQ(sn::load_npy(numpy_file("empty")).shape(), sn::Shape{0});
  EXPECT_EQ(sn::load_npy(numpy_file("rank_12")).ndim(), 12);
  expect_saved_as(sn::array(2.5), "zero_d");
  expect_saved_as(sn::zeros({0}), "empty");
  expect_saved_as(sn::zeros(std::vector(12, 1)), "rank_12");
}

TEST_P(Npy, ReadsLaterVersionsAndBigEndianData) {
  expect_counting(numpy_file("version_2"), sn::int64);
  expect_counting(numpy_file("version_3"), sn::int64);
  expect_counting(numpy_file("big_endian_int16"), sn::int16);
  expect_counting(numpy_file("big_endian_float64"), sn::float64);
  expect_counting(numpy_file("big_endian_complex64"), sn::complex64);
}

TEST_P(Npy, ReadsFortranOrder) {
  std::vector<int> expected(24);
  std::iota(expected.begin(), expected.end(), 0);
  const sn::Array a = sn::load_npy(numpy_file("fortran"));
  EXPECT_EQ(a.shape(), (sn::Shape{2, 3, 4}));
  EXPECT_EQ(a.to_vector<int>(), expected);
}

TEST_P(Npy, ReadsEveryDTypeBigEndianInFortranOrder) {
  const ScratchFolder folder;
  for (int code = 0; code <= static_cast<int>(sn::complex128); ++code) {
    const auto dtype = static_cast<sn::DType>(code);
    const auto size = static_cast<std::size_t>(itemsize(dtype));
    const std::size_t part = dtype == sn::complex64 || dtype == sn::complex128 ? size / 2 : size;
    const std::string usual = contents_of(numpy_file(to_string(dtype)));
    const std::size_t start = usual.size() - 6 * size;

    std::string bytes = usual.substr(0, start);
    bytes[bytes.find_first_of("<|")] = '>';
    bytes.replace(bytes.find("False"), 5, "True ");
    for (const std::size_t element : {0U, 3U, 1U, 4U, 2U, 5U}) {
      for (std::size_t offset = 0; offset < size; offset += part) {
        const std::string number = usual.substr(start + element * size + offset, part);
        bytes.append(number.rbegin(), number.rend());
      }
    }
    expect_counting(folder.write("a", bytes), dtype);
  }
}

TEST_P(Npy, ReadsAnyNonzeroByteAsTrue) {
  std::string bytes = contents_of(numpy_file("bool"));
  bytes.back() = 7;
  const sn::Array a = sn::load_npy(ScratchFolder().write("a", bytes));
  EXPECT_EQ(sum(a).item<int>(), 5);
  expect_saved_as(a, "bool");
}

TEST_P(Npy, SavesPendingViewsInRowMajorOrder) {
  expect_saved_as(transpose(sn::array({{1, 4}, {2, 5}, {3, 6}})) - 1, "int64");
}

TEST(LoadNpy, ReadsOpaquePairsAsBfloat16) {
  const ScratchFolder folder;
  std::string bytes = contents_of(numpy_file("bfloat16"));
  bytes.replace(bytes.find("<V2"), 1, "|");
  expect_counting(folder.write("a", bytes), sn::bfloat16);
}

TEST(LoadNpy, ReadsHeadersSpeltOtherwise) {
  const ScratchFolder folder;
  const std::string header = R"({"shape":(2L,3L,) ,"fortran_order":False,"descr":"u1"})";
  expect_counting(folder.write("a", with_header(header) + std::string{0, 1, 2, 3, 4, 5}),
                  sn::uint8);
}

TEST(LoadNpy, ReadsDTypesByLetterAndByName) {
  const std::map<std::string, std::string> names = {{"?", "bool"},
                                                    {"|b", "int8"},
                                                    {"<h", "int16"},
                                                    {"i", "int32"},
                                                    {"<l", "int64"},
                                                    {"=q", "int64"},
                                                    {"B", "uint8"},
                                                    {"<H", "uint16"},
                                                    {"<I", "uint32"},
                                                    {"<L", "uint64"},
                                                    {"Q", "uint64"},
                                                    {"<e", "float16"},
                                                    {"<f", "float32"},
                                                    {"<d", "float64"},
                                                    {"<F", "complex64"},
                                                    {"D", "complex128"},
                                                    {">d", "big_endian_float64"},
                                                    {"float32", "float32"}};
  const ScratchFolder folder;
  for (const auto& [descr, name] : names) {
    const std::string usual = contents_of(numpy_file(name));
    const std::string header =
        with_header("{'descr': '" + descr + "', 'fortran_order': False, 'shape': (2, 3)}");
    expect_counting(folder.write("a", header + usual.substr(usual.find('\n') + 1)),
                    sn::load_npy(numpy_file(name)).dtype());
  }
  for (const std::string descr : {"<g", "<", "O", "lq"})
    expect_unreadable(folder.write("a", with_header("{'descr': '" + descr + "'}")),
                      "not supported");
}

TEST(LoadNpy, RefusesShapesThatTheFileCannotHold) {
  const ScratchFolder folder;
  expect_unreadable(folder.write("a", with_shape("(4294967296, 4294967296)")), "no file can hold");
  expect_unreadable(folder.write("a", with_shape("(1000000, 1000000)")), "truncated");
  expect_unreadable(folder.write("a", with_shape("(0, 4294967296, 4294967296)")), "limit");
  expect_unreadable(folder.write("a", with_shape("(99999999999999999999,)")), "an extent");
  expect_unreadable(folder.write("a", with_shape("(-1,)")), "an extent");
}

TEST(LoadNpy, RefusesLiesAndWhatPassesALimitCheaply) {
  const auto load = [](const std::string& bytes) {
    return sn::load_npy(ScratchFolder().write("a", bytes));
  };
  expect_refused_cheaply(load, with_shape("(100000000,)"), "takes 800000000 bytes");
  expect_refused_cheaply(load, with_shape("(72057594037927937,)"), "truncated");
  expect_refused_cheaply(load, with_shape("(0, 72057594037927937)"), "limit");
  expect_refused_cheaply(load, contents_of(numpy_file("rank_13")), "12 axes");

  const std::string version_2 = "\x93NUMPY" + std::string{2, 0};
  std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': (0,)}";
  header.resize(1 << 20, ' ');
  EXPECT_EQ(load(version_2 + field(header.size(), 4) + header).shape(), sn::Shape{0});
  expect_refused_cheaply(load, version_2 + field(header.size() + 1, 4) + header + " ", "1 MiB");
  expect_refused_cheaply(load, version_2 + field(0xffff'ffff, 4), "1 MiB");
}

TEST(LoadNpy, RefusesAFileCutAnywhere) {
  const ScratchFolder folder;
  const std::string whole = contents_of(numpy_file("int16"));
  for (std::size_t length = 0; length < whole.size(); ++length)
    expect_unreadable(folder.write("a", whole.substr(0, length)), "truncated");
}

TEST(LoadNpy, RefusesMalformedHeaders) {
  const ScratchFolder folder;
  expect_unreadable(folder.write("a", "1.0, 2.0, 3.0\n"), "not a .npy file");
  expect_unreadable(folder.write("a", "\x93NUMPY" + std::string{4, 0}), "version 4.0");
  expect_unreadable(folder.write("a", "\x93NUMPY" + std::string{2, 0} + "zzzz"), "1 MiB");
  expect_unreadable(folder.write("a", with_header("{'descr': '<f8'}")), "lacks 'fortran_order'");
  expect_unreadable(folder.write("a", with_header("{'colour': 1}")), "unknown key 'colour'");
  expect_unreadable(folder.write("a", with_header("{'fortran_order': 1}")), "True or False");
  expect_unreadable(folder.write("a", with_header("{'descr")), "malformed");
  expect_unreadable(folder.write("a", with_shape("(2 3)")), "expected ','");
}

TEST(LoadNpy, RefusesWhatAnArrayCannotBe) {
  expect_unreadable(numpy_file("strings"), "dtype '<U2' is not supported");
  expect_unreadable(numpy_file("structured"), "structured dtypes");
  expect_unreadable(numpy_file("rank_13"), "12 axes");
}

TEST(LoadNpy, RefusesAMissingFileAndAFolder) {
  const ScratchFolder folder;
  expect_unreadable(folder / "missing.npy", "No such file");
  expect_unreadable(folder.path(), "Is a directory");
}

TEST(LoadNpy, DoesNotTrustAHeaderFromAPipe) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { folder.write("pipe", with_shape("(1000000, 1000000)")); });
  expect_unreadable(folder / "pipe", "truncated");
}

TEST(SaveNpy, WritesIntoAPipe) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const std::vector<double> values(300'000, 1.5);
  const std::jthread writer([&] { save_npy(folder / "pipe", sn::from_host(values)); });
  EXPECT_EQ(sn::load_npy(folder / "pipe").to_vector<double>(), values);
  EXPECT_TRUE(fs::is_fifo(folder / "pipe"));
}

TEST(SaveNpy, RefusesAMissingFolderAFolderAndALoopOfLinks) {
  const ScratchFolder folder;
  fs::create_symlink("loop", folder / "loop");
  expect_unwritable(folder / "missing" / "a.npy", "No such file");
  expect_unwritable(folder.path(), "Is a directory");
  expect_unwritable(folder / "loop", "symbolic links");
}

TEST(SaveNpy, RefusesAReadOnlyFile) {
  const ScratchFolder folder;
  fs::permissions(folder.path(), fs::perms::all);
  fs::permissions(folder.write("a", "old"), fs::perms::owner_read);
  const uid_t user = geteuid(), nobody = 65534;
  ASSERT_EQ(seteuid(user == 0 ? nobody : user), 0);  // Root may write any file.
  expect_unwritable(folder / "a", "Permission denied");
  ASSERT_EQ(seteuid(user), 0);
  EXPECT_EQ(contents_of(folder / "a"), "old");
}

TEST(SaveNpy, LeavesTheOldFileWholeWhenWritingFails) {
  const ScratchFolder folder;
  const fs::path path = folder.write("a", "old");
  with_tiny_files([&] { expect_unwritable(path, "too large"); });
  EXPECT_EQ(contents_of(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(SaveNpy, FollowsLinksAndKeepsPermissions) {
  const ScratchFolder folder;
  fs::create_symlink("target", folder / "link");
  save_npy(folder / "link", sn::zeros({0}));
  EXPECT_EQ(contents_of(folder / "target"), contents_of(numpy_file("empty")));

  constexpr fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder / "target", owner_only);
  save_npy(folder / "link", sn::array(2.5));
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(contents_of(folder / "target"), contents_of(numpy_file("zero_d")));
  EXPECT_EQ(fs::status(folder / "target").permissions(), owner_only);
}

}  // namespace
