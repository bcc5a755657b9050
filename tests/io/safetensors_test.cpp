// The files under data/ are those of the `safetensors` package: make_data.py writes them.
#include <thread>

#include <sys/stat.h>

#include "tests/io/capped.hpp"
#include "tests/io/file_checks.hpp"
#include "tests/io/scratch_folder.hpp"
#include "tests/support/on_device.hpp"

namespace {

namespace fs = std::filesystem;
using namespace sinter::testing;

fs::path package_file(std::string_view name) {
  return "tests/io/data/" + std::string(name) + ".safetensors";
}

std::string saved(const Arrays& arrays) {
  const ScratchFolder folder;
  sn::save_safetensors(folder / "a", arrays);
  return contents_of(folder / "a");
}

Arrays loaded(const std::string& bytes) {
  return sn::load_safetensors(ScratchFolder().write("a", bytes));
}

std::string with_header(const std::string& json, const std::string& data = "") {
  return field(json.size(), 8) + json + data;
}

// An entry of the header, for bytes.
std::string entry(const std::string& name, const std::string& shape, const std::string& offsets) {
  return '"' + name + R"(":{"dtype":"U8","shape":)" + shape + R"(,"data_offsets":)" + offsets + "}";
}

std::string with_tensor(const std::string& shape, const std::string& offsets) {
  return with_header("{" + entry("a", shape, offsets) + "}", "1234");
}

void expect_unreadable(const fs::path& path, const std::string& cause) {
  EXPECT_THAT([&] { sn::load_safetensors(path); },
              throws_file_error("load_safetensors", path, cause));
}

void expect_refused(const std::string& bytes, const std::string& cause) {
  expect_unreadable(ScratchFolder().write("a", bytes), cause);
}

void expect_unwritable(const Arrays& arrays, const std::string& cause) {
  const ScratchFolder folder;
  const fs::path path = folder.write("a", "old");
  EXPECT_THAT([&] { save_safetensors(path, arrays); },
              throws_file_error("save_safetensors", path, cause));
  EXPECT_EQ(contents_of(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

SINTER_DEVICE_SUITE(Safetensors);

TEST_P(Safetensors, ReadsEveryDType) {
  expect_every_dtype(sn::load_safetensors(package_file("every_dtype")), sn::complex64);
}

TEST_P(Safetensors, KeepsOddNamesAndShapes) {
  expect_odd_names(sn::load_safetensors(package_file("odd_names")));
  expect_odd_shapes(sn::load_safetensors(package_file("odd_shapes")));
  EXPECT_TRUE(sn::load_safetensors(package_file("nothing")).empty());
}

TEST_P(Safetensors, KeepsMetadata) {
  using Metadata = std::map<std::string, std::string>;
  const ScratchFolder folder;
  const Arrays arrays = sn::load_safetensors(package_file("metadata"));
  ASSERT_EQ(arrays.size(), 1);
  expect_counting(arrays.at("a"), sn::int8);
  const Metadata metadata = sn::load_safetensors_metadata(package_file("metadata"));
  EXPECT_EQ(metadata, (Metadata{{"dtype", "not a tensor's"}}));
  save_safetensors(folder / "a", arrays, {.metadata = metadata});
  EXPECT_EQ(contents_of(folder / "a"), contents_of(package_file("metadata")));

  const Metadata odd = {{"", "\"größe\"\n"}, {"format", "pt"}, {"shape", ""}};
  sn::save_safetensors(folder / "a", {}, {.metadata = odd});
  EXPECT_THAT([&] { save_safetensors(folder / "a", arrays, {.metadata = {{"by", "caf\xe9"}}}); },
              throws_file_error("save_safetensors", folder / "a", "value 'caf?' is not UTF-8"));
  EXPECT_EQ(sn::load_safetensors_metadata(folder / "a"), odd);
  EXPECT_TRUE(sn::load_safetensors_metadata(package_file("every_dtype")).empty());
  EXPECT_TRUE(loaded(with_header(R"({"__metadata__":null})")).empty());
}

TEST_P(Safetensors, ReadsTheOtherTensorsBesideOneThatItCannotHold) {
  const std::string bytes = with_header(
      R"({"a":{"dtype":"F8_E4M3","shape":[2],"data_offsets":[0,2]},)" + entry("b", "[]", "[2,3]") +
          "," + entry("c", "[1,1,1,1,1,1,1,1,1,1,1,1,1]", "[3,4]") + "}",
      {1, 2, 3, 4});
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { folder.write("pipe", bytes); });
  for (const Arrays& arrays : {sn::load_safetensors(folder / "pipe"), loaded(bytes)}) {
    expect_unusable(arrays.at("a"), "tensor 'a': dtype 'F8_E4M3' is not supported");
    EXPECT_EQ(arrays.at("b").item<int>(), 3);
    expect_unusable(arrays.at("c"), "tensor 'c': its shape has more than the 12 axes");
  }
  expect_unusable(sn::load_safetensors(package_file("float8")).at("a"), "dtype 'F8_E5M2'");
}

TEST_P(Safetensors, ReadsHeadersSpeltOtherwiseAndUnalignedData) {
  const Arrays arrays = loaded(with_header(
      R"( { "\u00e9" : {"data_offsets": [1, 5], "new": [{"shape": -1.5}, null, true],
                        "shape": [2], "dtype": "I16"},)" +
          entry("empty", "[0]", "[1,1]") + "," + entry("first", "[]", "[0,1]") + "}\n",
      {7, 1, 0, 0, 1}));
  ASSERT_EQ(arrays.size(), 3);
  EXPECT_EQ(arrays.at("first").item<int>(), 7);
  EXPECT_EQ(arrays.at("é").to_vector<int>(), (std::vector{1, 256}));
}

TEST_P(Safetensors, WritesTheBytesThatThePackageDoes) {
  for (const std::string_view name : {"every_dtype", "odd_names", "odd_shapes", "nothing"}) {
    EXPECT_EQ(saved(sn::load_safetensors(package_file(name))), contents_of(package_file(name)))
        << name;
  }
}

TEST_P(Safetensors, SavesPendingViewsInRowMajorOrder) {
  const sn::Array view = transpose(sn::array({{1, 4}, {2, 5}, {3, 6}})) - 1;
  expect_counting(loaded(saved({{"a", view}})).at("a"), sn::int64);
}

TEST_P(Safetensors, EvaluatesPendingArraysTogether) { expect_evaluated_together(saved); }

TEST(LoadSafetensors, RefusesOtherFiles) {
  const ScratchFolder folder;
  expect_unreadable(folder / "missing", "No such file");
  expect_unreadable(folder.path(), "Is a directory");
  expect_unreadable("tests/io/data/pair.npz", "not a safetensors file");
  expect_refused(field(100'000'001, 8), "limit of 100 MB");
  expect_refused(field(100'000'000, 8), "truncated");
}

TEST(LoadSafetensors, RefusesAFileCutAnywhere) {
  const std::string whole = contents_of(package_file("metadata"));
  for (std::size_t length = 0; length < whole.size(); ++length)
    expect_refused(whole.substr(0, length), "truncated");
}

TEST(LoadSafetensors, RefusesMalformedHeaders) {
  for (const char* json : {"", "{", "{} x", "{\"\xff\":{}}", R"({"\ud800":{}})"})
    expect_refused(with_header(json), "not JSON");
  expect_refused(with_header(std::string(100'000, '[')), "header is not a JSON object");
  expect_refused(with_header(R"({"a":[]})"), "tensor 'a': it is not a JSON object");
  expect_refused(with_header(R"({"a":{"dtype":"U8","shape":[]}})"), "lacks 'data_offsets'");
  expect_refused(with_header(R"({"a":{"shape":[],"shape":[]}})"), "'shape' twice");
  expect_refused(with_header(R"({"a":{"dtype":8}})"), "dtype is not a string");
  expect_refused(with_header(R"({"\u001b[2J":0})"), "tensor '?[2J'");
  for (const std::string metadata : {"[]", R"({"a":1})", R"({"a":{}})"})
    expect_refused(with_header(R"({"__metadata__":)" + metadata + "}"), "not a map of strings");
}

TEST(LoadSafetensors, RefusesARepeatedName) {
  const std::string twice = entry("a", "[2]", "[0,2]") + "," + entry("\\u0061", "[2]", "[2,4]");
  expect_refused(with_header("{" + twice + "}", "1234"), "tensor 'a': its name appears twice");
}

TEST(LoadSafetensors, RefusesWhatAnArrayCannotBe) {
  for (const char* shape : {"4", "[-4]", "[4.0]", "[[4]]", "[\"4\"]", "[9223372036854775808]"})
    expect_refused(with_tensor(shape, "[0,4]"), "not a list of extents");
  expect_refused(with_tensor("[4294967296,4294967296]", "[0,0]"), "no file can hold");
  expect_refused(with_header("{" + entry("a", "[0,4294967296,4294967296]", "[0,0]") + "}"),
                 "limit");
}

TEST(LoadSafetensors, RefusesOffsetsThatLie) {
  for (const char* offsets : {"[]", "[4]", "[0,4,4]", "[4,0]", "[-4,0]", "{}"})
    expect_refused(with_tensor("[4]", offsets), "not a start and an end");
  expect_refused(with_tensor("[5]", "[0,4]"), "takes 5 bytes, but its offsets span 4");
  expect_refused(with_tensor("[3]", "[1,4]"), "gap of 1 bytes");
  expect_refused(with_tensor("[2]", "[0,2]"), "2 bytes that no tensor claims");
  expect_refused(with_tensor("[1000000000000]", "[0,1000000000000]"), "truncated");
  const std::string overlapping = entry("a", "[3]", "[0,3]") + "," + entry("b", "[2]", "[2,4]");
  expect_refused(with_header("{" + overlapping + "}", "1234"), "tensor 'b': its data overlaps");
}

TEST(LoadSafetensors, RefusesLiesAndWhatPassesALimitCheaply) {
  const auto load = [](const std::string& bytes) {
    sn::load_safetensors(ScratchFolder().write("a", bytes));
  };
  expect_refused_cheaply(load, field(100'000'000, 8) + "{}", "truncated");
  expect_refused_cheaply(load, field(100'000'001, 8) + "{}", "limit of 100 MB");
  expect_refused_cheaply(load, with_tensor("[1000000000]", "[0,1000000000]"), "truncated");
  expect_refused_cheaply(
      load, with_header("{" + entry("a", "[0,72057594037927937]", "[0,0]") + "}"), "limit");
  expect_refused_cheaply(load, with_header(R"({"a":{"b":)" + std::string(1'000'000, '[')),
                         "not JSON");
}

TEST(LoadSafetensors, DoesNotTrustAHeaderFromAPipe) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const std::jthread writer(
      [&] { folder.write("pipe", with_tensor("[1000000000000]", "[0,1000000000000]")); });
  expect_unreadable(folder / "pipe", "truncated");
}

TEST(SaveSafetensors, WritesIntoAPipe) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const Arrays arrays = sn::load_safetensors(package_file("odd_names"));
  const std::jthread writer([&] { save_safetensors(folder / "pipe", arrays); });
  expect_odd_names(sn::load_safetensors(folder / "pipe"));
}

TEST(SaveSafetensors, RefusesWhatTheFormatCannotHoldBeforeAnyWork) {
  const sn::Array pending = sn::arange(3) + 1;
  expect_unwritable({{"a", pending}, {"z", sn::zeros({1}, sn::complex128)}},
                    "tensor 'z': the format has no complex128");
  expect_unwritable({{"__metadata__", pending}}, "is reserved");
  expect_unwritable({{"caf\xe9", pending}}, "'caf?' is not UTF-8");
  EXPECT_FALSE(pending.is_evaluated());
}

TEST(SaveSafetensors, LeavesTheOldFileWholeWhenWritingFails) {
  with_tiny_files([] { expect_unwritable({{"a", sn::zeros({1000})}}, "too large"); });
}

}  // namespace
