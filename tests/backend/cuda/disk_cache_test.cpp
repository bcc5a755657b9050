#include "backend/cuda/jit/disk_cache.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/cuda/jit/binaries.hpp"
#include "tests/io/scratch_folder.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

namespace fs = std::filesystem;
using cuda::DiskCache;

class KernelCache : public ::testing::Test {
 protected:
  std::vector<fs::path> entries() const { return {fs::directory_iterator(folder), {}}; }

  const ScratchFolder scratch;
  const fs::path folder = scratch / "made/on/demand";
  DiskCache cache{folder};
};

// Whether `body` is true in each of `count` processes that run at once.
bool holds_in_processes(int count, const std::function<bool()>& body) {
  std::vector<pid_t> children;
  for (int i = 0; i < count; ++i) {
    children.push_back(fork());
    if (children.back() == 0) _exit(body() ? 0 : 1);
  }
  return std::ranges::count_if(children, [](pid_t child) {
           int status = -1;
           return waitpid(child, &status, 0) == child && status == 0;
         }) == count;
}

TEST_F(KernelCache, KeepsValuesForLaterAndToItself) {
  const std::string value("a\0b", 3);
  EXPECT_EQ(cache.read("key"), std::nullopt);
  cache.write("key", value);
  EXPECT_EQ(DiskCache(folder).read("key"), value);
  EXPECT_EQ(cache.read("ke"), std::nullopt);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(entries().at(0)).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(KernelCache, AnyDamageMakesAnEntryAbsentUntilItIsWrittenAgain) {
  cache.write("key", "value");
  const fs::path path = entries().at(0);
  const std::string whole = contents_of(path);
  const auto read_as = [&](const std::string& contents) {
    std::ofstream(path, std::ios::binary) << contents;
    return cache.read("key");
  };
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 1;
    EXPECT_EQ(read_as(flipped), std::nullopt) << at;
    EXPECT_EQ(read_as(whole.substr(0, at)), std::nullopt) << at;
  }
  EXPECT_EQ(read_as(whole + "x"), std::nullopt);
  cache.write("key", "value");
  EXPECT_EQ(cache.read("key"), "value");
}

TEST_F(KernelCache, AnEntryAnswersOnlyToItsOwnKey) {
  cache.write("one", "first");
  const std::string first = contents_of(entries().at(0));
  fs::remove(entries().at(0));
  cache.write("two", "second");
  std::ofstream(entries().at(0), std::ios::binary) << first;
  EXPECT_EQ(cache.read("two"), std::nullopt);
}

TEST_F(KernelCache, TrustsNothingThatOthersCanWrite) {
  cache.write("key", "value");
  fs::permissions(folder, fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(DiskCache(folder).read("key"), std::nullopt);
  fs::permissions(entries().at(0), fs::perms::group_write, fs::perm_options::add);
  EXPECT_EQ(cache.read("key"), std::nullopt);
}

TEST_F(KernelCache, DoesWithoutAFolderOrRoom) {
  for (const fs::path& bad : {fs::path(), scratch.write("file", "") / "below"}) {
    DiskCache off(bad);
    off.write("key", "value");
    EXPECT_EQ(off.read("key"), std::nullopt);
  }
  EXPECT_TRUE(holds_in_processes(1, [&] {
    const rlimit nearly_full{10, 10};
    setrlimit(RLIMIT_FSIZE, &nearly_full);
    cache.write("key", "value");
    return !cache.read("key") && entries().empty();
  }));
  fs::remove(folder);
  cache.write("key", "value");
  EXPECT_EQ(cache.read("key"), std::nullopt);
}

TEST_F(KernelCache, AReadOnlyFolderIsStillRead) {
  fs::permissions(scratch.path(), fs::perms::all);
  EXPECT_TRUE(holds_in_processes(1, [&] {
    // Permissions do not bind root.
    if (geteuid() == 0 && seteuid(65534) != 0) return false;
    DiskCache own(scratch / "own");
    own.write("old", "value");
    chmod((scratch / "own").c_str(), S_IRUSR | S_IXUSR);
    own.write("new", "value");
    const bool as_expected = own.read("old") == "value" && !own.read("new");
    chmod((scratch / "own").c_str(), S_IRWXU);
    return as_expected;
  }));
}

TEST_F(KernelCache, StaysWithinItsCapacityAndKeepsWhatIsRead) {
  std::ofstream(folder / "notes.txt") << "not an entry";
  DiskCache small(folder, 20000);
  for (int i = 0; i < 100; ++i) {
    // The clock of a file system may tick only every few milliseconds.
    std::uintmax_t total = 0;
    for (const fs::path& entry : entries()) {
      fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::seconds(1));
      total += fs::file_size(entry);
    }
    ASSERT_LE(total, 20000);
    ASSERT_TRUE(i == 0 || small.read("0"));
    small.write(std::to_string(i), std::string(900, 'x'));
  }
  EXPECT_TRUE(small.read("99"));
  EXPECT_FALSE(small.read("1"));
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

TEST_F(KernelCache, SixteenProcessesAtOnceReadOnlyWholeValues) {
  EXPECT_TRUE(holds_in_processes(16, [&] {
    DiskCache shared(scratch / "cold", 400000);
    for (std::size_t round = 0; round < 100; ++round) {
      const std::string key = std::to_string(round % 13), value(50000 + round % 13, key.back());
      shared.write(key, value);
      if (shared.read(key).value_or(value) != value) return false;
    }
    return true;
  }));
}

TEST_F(KernelCache, TheEnvironmentChoosesItsFolder) {
  EXPECT_TRUE(holds_in_processes(1, [] {
    const auto with = [](const char* name, const char* value) {
      setenv(name, value, 1);
      return DiskCache::configured_folder();
    };
    clearenv();
    return DiskCache::configured_folder().empty() &&
           with("HOME", "/h") == "/h/.cache/sinter/kernels" &&
           with("XDG_CACHE_HOME", "relative") == "/h/.cache/sinter/kernels" &&
           with("XDG_CACHE_HOME", "/x") == "/x/sinter/kernels" &&
           with("SINTER_CACHE_DIR", "/s") == "/s/kernels" &&
           with("SINTER_CACHE_DIR", "off").empty() && with("SINTER_CACHE_DIR", "").empty();
  }));
}

#if SINTER_HAS_CUDA
TEST_F(KernelCache, SparesCompilingOnlyTheSameSourceOptionsAndArchitecture) {
  const auto source_of = [](const Array& result) {
    return plan({result}, {}, Target::cuda(90)).steps().at(0).source;
  };
  const std::string first = source_of(exp(input({8}))), second = source_of(log(input({8})));
  const std::vector<cuda::Source> sources{
      {first, 90}, {second, 90}, {first, 80}, {first, 90, true}};
  reset_stats();
  const std::vector<std::string> built = binaries_of(sources, cache);
  EXPECT_EQ(stats().compilations, 4);
  EXPECT_THAT(built[0], ::testing::HasSubstr("sinter_exp"));
  EXPECT_THAT(built[1], ::testing::HasSubstr("sinter_log"));
  EXPECT_THAT(contents_of(entries().at(0)), ::testing::HasSubstr("libnvrtc.so"));

  fs::resize_file(entries().at(0), 1000);
  reset_stats();
  EXPECT_EQ(binaries_of(sources, cache), built);
  EXPECT_EQ(stats().disk_hits, 3);
  EXPECT_EQ(stats().compilations, 1);
}

TEST_F(KernelCache, ACompileErrorOnAnyThreadReachesTheCaller) {
  const std::vector<cuda::Source> sources{{"__global__ void k() {}", 90}, {"nonsense", 90}};
  EXPECT_THROW(binaries_of(sources, cache), DeviceError);
}
#endif

}  // namespace
}  // namespace sinter::testing
