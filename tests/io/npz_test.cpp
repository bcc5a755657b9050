// The files under data/ are NumPy's and Python's: make_data.py writes them.
#include <random>
#include <thread>

#include <fmt/format.h>
#include <sys/stat.h>

#include "tests/io/capped.hpp"
#include "tests/io/file_checks.hpp"
#include "tests/io/scratch_folder.hpp"
#include "tests/support/on_device.hpp"

namespace {

namespace fs = std::filesystem;
using namespace sinter::testing;

fs::path numpy_file(std::string_view name) { return "tests/io/data/" + std::string(name) + ".npz"; }
std::string numpy_bytes(std::string_view name) { return contents_of(numpy_file(name)); }

std::string saved(const Arrays& arrays, sn::NpzOptions options = {}) {
  const ScratchFolder folder;
  sn::save_npz(folder / "a", arrays, options);
  return contents_of(folder / "a");
}

Arrays loaded(const std::string& bytes) { return sn::load_npz(ScratchFolder().write("a", bytes)); }

void expect_pair(const Arrays& arrays) {
  ASSERT_EQ(arrays.size(), 2);
  expect_counting(arrays.at("a"), sn::int8);
  expect_counting(arrays.at("b"), sn::int16);
}

void expect_unreadable(const fs::path& path, const std::string& cause) {
  EXPECT_THAT([&] { sn::load_npz(path); }, throws_file_error("load_npz", path, cause));
}

void expect_refused(const std::string& bytes, const std::string& cause) {
  expect_unreadable(ScratchFolder().write("a", bytes), cause);
}

// A field of the last record that has this signature.
struct Place {
  std::string_view signature;
  std::size_t offset;
  std::size_t width;
};
constexpr Place entry_flags{"PK\1\2", 8, 2};
constexpr Place entry_method{"PK\1\2", 10, 2};
constexpr Place entry_crc{"PK\1\2", 16, 4};
constexpr Place entry_packed_size{"PK\1\2", 20, 4};
constexpr Place entry_size{"PK\1\2", 24, 4};
constexpr Place entry_offset{"PK\1\2", 42, 4};
constexpr Place entry_initial{"PK\1\2", 46, 1};
constexpr Place end_disk{"PK\5\6", 4, 2};
constexpr Place end_count{"PK\5\6", 10, 2};
constexpr Place end_directory_size{"PK\5\6", 12, 4};
constexpr Place end_directory_offset{"PK\5\6", 16, 4};
constexpr Place end64_count{"PK\6\6", 32, 8};
constexpr Place end64_directory_size{"PK\6\6", 40, 8};

std::string with(std::string bytes, Place place, std::uint64_t value) {
  const std::size_t start = bytes.rfind(place.signature) + place.offset;
  return bytes.replace(start, place.width, field(value, place.width));
}

SINTER_DEVICE_SUITE(Npz);

TEST_P(Npz, ReadsEveryDTypeStoredAndDeflated) {
  expect_every_dtype(sn::load_npz(numpy_file("every_dtype")));
  expect_every_dtype(sn::load_npz(numpy_file("every_dtype_deflated")));
}

TEST_P(Npz, KeepsOddNamesAndShapes) {
  expect_odd_names(sn::load_npz(numpy_file("odd_names")));
  expect_odd_shapes(sn::load_npz(numpy_file("odd_shapes")));
  EXPECT_TRUE(sn::load_npz(numpy_file("nothing")).empty());
}

TEST_P(Npz, ReadsFortranOrderAndBigEndianData) {
  const Arrays arrays = sn::load_npz(numpy_file("other_orders"));
  expect_counting(arrays.at("fortran"), sn::int16);
  expect_counting(arrays.at("big_endian"), sn::complex64);
}

TEST_P(Npz, ReadsZip64Records) { expect_pair(sn::load_npz(numpy_file("pair_zip64"))); }

TEST_P(Npz, PassesOverDescriptorsCommentsAndOtherMembers) {
  const Arrays arrays = sn::load_npz(numpy_file("streamed"));
  ASSERT_EQ(arrays.size(), 2);
  expect_counting(arrays.at("a"), sn::int64);
  expect_counting(arrays.at("b"), sn::int64);
}

TEST_P(Npz, PassesOverWhatMacOSAddsButNoArray) {
  expect_pair(sn::load_npz(numpy_file("macos")));
  const sn::Array one = sn::array({1});
  EXPECT_EQ(loaded(saved({{"._a", one}, {"__MACOSX/._a", one}})).size(), 2);
}

TEST_P(Npz, ReadsTheOtherArraysBesideOneThatItCannotHold) {
  Arrays arrays = sn::load_npz(numpy_file("foreign"));
  for (const auto& [name, cause] : {std::pair<std::string, std::string>{"a_strings", "dtype '<U2'"},
                                    {"dates", "dtype '<M8[D]'"},
                                    {"rank_13", "its shape has more than the 12 axes"},
                                    {"structured", "structured dtypes"}}) {
    expect_unusable(arrays.at(name), fmt::format("member '{}.npy': {}", name, cause));
    arrays.erase(name);
  }
  expect_pair(arrays);
  expect_unusable(sn::load_npz(numpy_file("objects")).at("a"), "member 'a.npy': dtype '|O'");
}

TEST_P(Npz, WritesTheBytesThatNumPyDoes) {
  for (const std::string_view name : {"every_dtype", "odd_names", "odd_shapes", "nothing"})
    EXPECT_EQ(saved(sn::load_npz(numpy_file(name))), numpy_bytes(name)) << name;
}

TEST_P(Npz, SavesPendingViewsInRowMajorOrder) {
  const sn::Array view = transpose(sn::array({{1, 4}, {2, 5}, {3, 6}})) - 1;
  EXPECT_EQ(saved({{"a", view.astype(sn::int8)}, {"b", view.astype(sn::int16)}}),
            numpy_bytes("pair"));
}

TEST_P(Npz, EvaluatesPendingArraysTogether) {
  expect_evaluated_together([](const Arrays& arrays) { saved(arrays); });
}

// The bytes depend on the version of zlib, so these are not compared with NumPy's.
TEST_P(Npz, DeflatesRepeatably) {
  const Arrays arrays = sn::load_npz(numpy_file("every_dtype"));
  const std::string bytes = saved(arrays, {.compress = true});
  EXPECT_LT(bytes.size(), numpy_bytes("every_dtype").size());
  EXPECT_EQ(saved(arrays, {.compress = true}), bytes);
  expect_every_dtype(loaded(bytes));
  expect_odd_shapes(loaded(saved(sn::load_npz(numpy_file("odd_shapes")), {.compress = true})));
}

TEST_P(Npz, DeflatesNoiseAndLongRuns) {
  std::vector<std::uint64_t> noise(100'000);
  std::ranges::generate(noise, std::mt19937_64());
  const std::vector<double> run(2'200'000, 1.5);  // Enough to need a trial run.
  const Arrays arrays = loaded(
      saved({{"noise", sn::from_host(noise)}, {"run", sn::from_host(run)}}, {.compress = true}));
  EXPECT_TRUE(arrays.at("noise").to_vector<std::uint64_t>() == noise);
  EXPECT_TRUE(arrays.at("run").to_vector<double>() == run);
}

TEST(SaveNpz, CountsMoreMembersThan16BitsCan) {
  const sn::Array one = sn::array({1});
  Arrays arrays;
  while (arrays.size() < 65'537) arrays[std::to_string(arrays.size())] = one;
  const std::string bytes = saved(arrays);
  EXPECT_TRUE(with(with(bytes, end_count, 0xffff), end64_count, 65'537) == bytes);
  EXPECT_EQ(loaded(bytes).size(), 65'537);
}

TEST(LoadNpz, RefusesWhatIsNotAnArchiveOfArrays) {
  const ScratchFolder folder;
  expect_unreadable(folder / "missing.npz", "No such file");
  expect_unreadable(folder.path(), "Is a directory");
  expect_unreadable("/dev/null", "must be a regular file");
  expect_unreadable("tests/io/data/int8.npy", "not a zip archive");
  expect_refused("", "not a zip archive");
  expect_unreadable(numpy_file("no_arrays"), "none of its members is a .npy file");
  expect_unreadable(numpy_file("same_name"), "member 'a.npy': its name appears twice");
}

TEST(LoadNpz, RefusesWhatNumPyNeverWrites) {
  expect_unreadable(numpy_file("bzip2"), "compression method 12");
  expect_refused(with(numpy_bytes("pair"), entry_flags, 1), "member 'b.npy': it is encrypted");
  expect_refused(with(numpy_bytes("pair"), end_disk, 1), "split into parts");
}

TEST(LoadNpz, RefusesAFileCutAnywhere) {
  const std::string whole = numpy_bytes("pair_zip64");
  for (std::size_t length = 4; length < whole.size(); ++length)
    expect_refused(whole.substr(0, length), "truncated");
}

TEST(LoadNpz, ChecksCrcs) {
  std::string bytes = numpy_bytes("pair");
  ++bytes[bytes.find("PK\1\2") - 1];
  expect_refused(bytes, "member 'b.npy': it is damaged: its CRC");
  expect_refused(with(numpy_bytes("pair_deflated"), entry_crc, 7), "should be 00000007");
  bytes = numpy_bytes("pair");
  expect_refused(bytes.replace(bytes.find("<i2"), 3, "<U2"), "member 'b.npy': it is damaged");
}

TEST(LoadNpz, NoticesAnyDamagedByteThatMatters) {
  for (const std::string_view name : {"pair", "pair_zip64"}) {
    std::string bytes = numpy_bytes(name);
    for (char& byte : bytes) {
      byte = static_cast<char>(~byte);
      try {
        expect_pair(loaded(bytes));
      } catch (const sn::FileError& error) {
        EXPECT_THAT(error.what(), testing::StartsWith("load_npz: "));
      }
      byte = static_cast<char>(~byte);
    }
  }
}

TEST(LoadNpz, RefusesADirectoryThatLies) {
  const std::string pair = numpy_bytes("pair"), zip64 = numpy_bytes("pair_zip64");
  expect_refused(with(pair, end_count, 3), "claims 3 members, but lists 2");
  expect_refused(with(zip64, end64_count, 1ULL << 60), "but lists 2");
  expect_refused(with(pair, end_directory_size, 1 << 30), "directory is not where it claims");
  expect_refused(with(zip64, end64_directory_size, ~0ULL), "directory is not where it claims");
  expect_refused(with(pair, entry_offset, 0), "overlaps");
  expect_refused(with(pair, entry_offset, 1 << 30), "member 'b.npy' is out of range");
  expect_refused(with(pair, entry_packed_size, 1 << 30), "member 'b.npy' overlaps");
  expect_refused(with(pair, entry_initial, 'c'), "another name");
}

TEST(LoadNpz, RefusesSizesThatLie) {
  const std::string pair = numpy_bytes("pair_deflated");
  expect_refused(with(numpy_bytes("pair"), entry_size, 141), "claims 141 bytes");
  expect_refused(with(pair, entry_size, 1 << 30), "claims 1073741824 bytes");
  expect_refused(with(pair, entry_size, 150), "10 bytes after its int16 data of shape (2, 3)");
  expect_refused(with(pair, entry_size, 128), "expands beyond the 128 bytes");
  expect_refused(with(pair, entry_packed_size, 40), "deflated data is truncated");
}

TEST(LoadNpz, RefusesABombThatEndsEarly) {
  // A stored member becomes a deflated one that claims 4 GB, but has one raw block of 200 bytes.
  std::string bytes = saved({{"a", sn::zeros({4'000'000}, sn::uint8)}});
  bytes.replace(bytes.find("(4000000,), }   "), 16, "(4000000000,), }");
  const std::size_t data = bytes.find("\x93NUMPY");
  bytes.replace(data, 5 + 200, "\1" + field(200, 2) + field(~200U, 2) + bytes.substr(data, 200));
  bytes = with(with(bytes, entry_method, 8), entry_size, 4'000'000'128);
  expect_refused_cheaply(loaded, bytes, "takes 4000000128 bytes, but only 200 are there");
}

TEST(LoadNpz, RefusesAValidArchiveThatExpandsAbsurdly) {
  // Copies of one member under other names, so that none is large by itself.
  const std::string one = saved({{"1000", sn::zeros({1'000'000})}}, {.compress = true});
  const std::size_t entry = one.rfind("PK\1\2"), end = one.rfind("PK\5\6");
  const auto copies = [&](std::size_t count) {
    std::string members, directory;
    for (std::size_t i = 0; i < count; ++i) {
      const auto renamed = [&](std::string record) {
        return record.replace(record.find("1000.npy"), 4, std::to_string(1000 + i));
      };
      directory += with(renamed(one.substr(entry, end - entry)), entry_offset, members.size());
      members += renamed(one.substr(0, entry));
    }
    const std::string bytes = with(members + directory + one.substr(end), end_count, count);
    return with(with(bytes, end_directory_size, directory.size()), end_directory_offset,
                members.size());
  };
  EXPECT_EQ(loaded(copies(2)).size(), 2);
  expect_refused_cheaply(loaded, copies(537),
                         "expand to 4296068736, beyond the limit of 4294967296");
}

TEST(LoadNpz, TakesAnotherLimitOnExpansion) {
  const fs::path path = numpy_file("pair_deflated");
  constexpr std::int64_t size = 128 + 6 + 128 + 12;
  expect_pair(sn::load_npz(path, {.max_bytes = size}));
  EXPECT_THAT([&] { sn::load_npz(path, {.max_bytes = size - 1}); },
              throws_file_error("load_npz", path, "raise .max_bytes"));
  EXPECT_THROW(sn::load_npz(path, {.max_bytes = -1}), sn::ValueError);
}

TEST(LoadNpz, RefusesHugeClaimsCheaply) {
  const std::string pair = numpy_bytes("pair_deflated"), zip64 = numpy_bytes("pair_zip64");
  expect_refused_cheaply(loaded, with(pair, entry_size, 1 << 30), "cannot give");
  expect_refused_cheaply(loaded, with(zip64, end64_count, 1ULL << 40), "but lists 2");
  expect_refused_cheaply(loaded, with(zip64, end64_directory_size, 1ULL << 32), "not where");

  std::string lying = numpy_bytes("pair");
  lying.replace(lying.find("(2, 3), }       "), 16, "(2000000000,), }");
  expect_refused_cheaply(loaded, lying, "takes 2000000000 bytes");
}

TEST(SaveNpz, RefusesNamesThatNumPyWouldMisread) {
  const ScratchFolder folder;
  const auto expect_bad_name = [&](const std::string& name, const std::string& cause) {
    const Arrays arrays = {{name, sn::zeros({1})}};
    EXPECT_THAT([&] { sn::save_npz(folder / "a", arrays); },
                throws_file_error("save_npz", folder / "a", cause));
  };
  expect_bad_name({'a', '\0', 'b'}, "'a?b.npy' has a null character");
  expect_bad_name(std::string(65'532, 'a'), "limit of 65535");
  for (const char* name : {"\xe9", "\x80", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"})
    expect_bad_name(name, "not UTF-8");
  EXPECT_TRUE(fs::is_empty(folder.path()));

  const std::string longest(65'531, 'a');
  EXPECT_TRUE(loaded(saved({{longest, sn::zeros({1})}})).contains(longest));
}

TEST(SaveNpz, WritesIntoAPipe) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { save_npz(folder / "pipe", sn::load_npz(numpy_file("pair"))); });
  EXPECT_EQ(contents_of(folder / "pipe"), numpy_bytes("pair"));
}

TEST(SaveNpz, LeavesTheOldFileWholeWhenWritingFails) {
  const ScratchFolder folder;
  const fs::path path = folder.write("a", "old");
  const Arrays arrays = sn::load_npz(numpy_file("pair"));
  with_tiny_files([&] {
    EXPECT_THAT([&] { save_npz(path, arrays); }, throws_file_error("save_npz", path, "too large"));
  });
  EXPECT_EQ(contents_of(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
