// What every save does to the path that it is given.
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <thread>

#include <fcntl.h>
#include <grp.h>
#include <linux/posix_acl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/io/file_checks.hpp"
#include "tests/io/scratch_folder.hpp"
#include "tests/support/on_device.hpp"

namespace {

namespace fs = std::filesystem;
using namespace sinter::testing;
using testing::ExitedWithCode;

const std::function<void(const fs::path&)> savers[] = {
    [](const fs::path& path) { save_text(path, sn::array({1, 2})); },
    [](const fs::path& path) { save_npy(path, sn::array({1, 2})); },
    [](const fs::path& path) { sn::save_npz(path, {{"a", sn::array({1, 2})}}); },
    [](const fs::path& path) { sn::save_safetensors(path, {{"a", sn::array({1, 2})}}); },
    [](const fs::path& path) { sn::save_picture(path, "digraph {}"); }};

void save_pair(const fs::path& path) { savers[0](path); }

std::string named(const std::string& folder, int descriptor) {
  return folder + "/" + std::to_string(descriptor);
}

std::ptrdiff_t count_files(const ScratchFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

// A child that saves must not inherit a GPU.
class Save : public testing::Test {
  sn::DeviceScope on_cpu_{sn::Device::cpu()};
};

TEST_F(Save, WritesThroughADescriptor) {
  for (const auto& save : savers) {
    for (const std::string& descriptors :
         {std::string("/dev/fd"), std::string("/proc/thread-self/fd"),
          named("/proc", getpid()) + "/fd"}) {
      const ScratchFolder folder;
      const int log = creat((folder / "log").c_str(), 0600);
      fs::create_symlink(named(descriptors, log), folder / "link.dot");
      ASSERT_EQ(write(log, "before\n", 7), 7);
      save(folder / "link.dot");
      ASSERT_EQ(write(log, "after\n", 6), 6);
      close(log);
      save(folder / "plain.dot");
      EXPECT_EQ(contents_of(folder / "log"),
                "before\n" + contents_of(folder / "plain.dot") + "after\n");
    }
  }
}

TEST_F(Save, FollowsWhatTheProgramHasPrinted) {
  const ScratchFolder folder;
  const auto child = [&] {
    if (!std::freopen((folder / "log").c_str(), "w", stdout)) _exit(1);
    std::printf("printf ");
    std::cout << "cout\n";
    save_pair("/dev/stdout");
    std::cout << "after" << std::flush;
    _exit(0);
  };
  EXPECT_EXIT(child(), ExitedWithCode(0), "");
  EXPECT_EQ(contents_of(folder / "log"), "printf cout\n1\n2\nafter");
}

TEST_F(Save, AppendsToTheDescriptorOfAnotherProcess) {
  const ScratchFolder folder;
  const int log = open(folder.write("log", "before\n").c_str(), O_WRONLY);
  const std::string path = named(named("/proc", getpid()) + "/fd", log);
  EXPECT_EXIT((save_pair(path), _exit(0)), ExitedWithCode(0), "");
  close(log);
  EXPECT_EQ(contents_of(folder / "log"), "before\n1\n2\n");
}

TEST_F(Save, WritesToASocketPair) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  save_pair(named("/dev/fd", ends[0]));
  std::string text(4, ' ');
  EXPECT_EQ(read(ends[1], text.data(), text.size()), 4);
  EXPECT_EQ(text, "1\n2\n");
  for (const int end : ends) close(end);
}

TEST_F(Save, WaitsForRoomInAPipeThatDoesNotBlock) {
  int ends[2];
  ASSERT_EQ(pipe2(ends, O_NONBLOCK), 0);
  const std::vector<double> values(100'000, 1.5);
  std::jthread writer([&, a = sn::from_host(values)] { save_npy(named("/dev/fd", ends[1]), a); });
  EXPECT_EQ(sn::load_npy(named("/dev/fd", ends[0])).to_vector<double>(), values);
  writer.join();
  for (const int end : ends) close(end);
}

TEST_F(Save, RefusesADescriptorThatIsForReadingOrClosed) {
  const ScratchFolder folder;
  const int input = open(folder.write("input", "old").c_str(), O_RDONLY);
  const fs::path path = named("/dev/fd", input);
  EXPECT_THAT([&] { save_pair(path); }, throws_file_error("save_text", path, "only for reading"));
  close(input);
  EXPECT_THROW(save_pair(path), sn::FileError);
  EXPECT_EQ(contents_of(folder / "input"), "old");
}

TEST_F(Save, AndLoadRefuseAPathWithANullCharacter) {
  const ScratchFolder folder;
  const fs::path path = folder.write("a", "7").string() + '\0' + ".dot";
  const auto refuses = testing::ThrowsMessage<sn::FileError>(
      testing::HasSubstr("a?.dot\": the path has a null character"));
  for (const auto& save : savers) EXPECT_THAT([&] { save(path); }, refuses);
  EXPECT_THAT([&] { sn::load_text(path); }, refuses);
  EXPECT_EQ(contents_of(folder / "a"), "7");
}

TEST_F(Save, LeavesNothingWhenItIsKilled) {
  const ScratchFolder folder;
  const int unnamed = open(folder.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
  if (unnamed < 0 && errno == ENOTSUP) GTEST_SKIP() << "the file system has no unnamed files";
  ASSERT_EQ(close(unnamed), 0);
  const auto child = [](const fs::path& path) {
    with_tiny_files([&] {
      std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
      save_npy(path, sn::from_host(std::vector<double>(1000)));
    });
  };
  for (const fs::path& path : {folder.write("old", "old"), folder / "new"})
    EXPECT_EXIT(child(path), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(contents_of(folder / "old"), "old");
  EXPECT_EQ(count_files(folder), 1);
}

constexpr const char* access_list = "system.posix_acl_access";
constexpr id_t ann = 1001, bob = 1002, staff = 2001;

// The owner may read and write, and Bob may read.
std::string list_with(unsigned group_rights, unsigned others_rights) {
  const auto entry = [](unsigned tag, unsigned rights, id_t id = ~0U) {
    return field(tag, 2) + field(rights, 2) + field(id, 4);
  };
  return field(2, 4) + entry(ACL_USER_OBJ, 6) + entry(ACL_USER, 4, bob) +
         entry(ACL_GROUP_OBJ, group_rights) + entry(ACL_MASK, 6) + entry(ACL_OTHER, others_rights);
}

// False if the file system has no such attributes. Any other error fails the test.
bool set_attribute(const fs::path& path, const char* name, const std::string& value) {
  const int error = setxattr(path.c_str(), name, value.data(), value.size(), 0) == 0 ? 0 : errno;
  EXPECT_TRUE(error == 0 || error == ENOTSUP) << std::strerror(error);
  return error == 0;
}

std::string attribute(const fs::path& path, const char* name) {
  char value[100];
  const ssize_t size = getxattr(path.c_str(), name, value, sizeof value);
  return {value, size < 0 ? 0 : static_cast<std::size_t>(size)};
}

using Permissions = std::tuple<uid_t, gid_t, mode_t>;

Permissions permissions_of(const fs::path& path) {
  struct stat status{};
  EXPECT_EQ(stat(path.c_str(), &status), 0);
  return {status.st_uid, status.st_gid, status.st_mode & ACCESSPERMS};
}

TEST_F(Save, KeepsTheAccessListAndAttributes) {
  const ScratchFolder folder;
  const fs::path path = folder.write("a", "old");
  if (!set_attribute(path, access_list, list_with(0, 0)) || !set_attribute(path, "user.by", "Ann"))
    GTEST_SKIP() << "the file system has no access lists or attributes";
  save_pair(path);
  EXPECT_EQ(attribute(path, access_list), list_with(0, 0));
  EXPECT_EQ(attribute(path, "user.by"), "Ann");
}

TEST_F(Save, GivesOnlyANewFileTheListOfItsFolder) {
  const ScratchFolder folder;
  const fs::path old = folder.write("old", "old");
  const Permissions before = permissions_of(old);
  if (!set_attribute(folder.path(), "system.posix_acl_default", list_with(4, 0)))
    GTEST_SKIP() << "the file system has no access lists";
  save_pair(old);
  save_pair(folder / "new");
  EXPECT_EQ(attribute(old, access_list), "");
  EXPECT_EQ(permissions_of(old), before);
  EXPECT_EQ(attribute(folder / "new", access_list), list_with(4, 0));
}

TEST_F(Save, KeepsTheOwnerAndGroupAsFarAsItMayAndNeverWidens) {
  const ScratchFolder folder;
  const fs::path path = folder.write("a", "old");
  fs::permissions(folder.path(), fs::perms::all);
  if (geteuid() != 0) GTEST_SKIP() << "only root can act as other users";
  const auto after_save = [&](mode_t mode, uid_t user, gid_t group) {
    EXPECT_EQ(chown(path.c_str(), ann, staff) + chmod(path.c_str(), mode), 0);
    const auto child = [&] {
      if (setgroups(1, &group) != 0 || setgid(user) != 0 || setuid(user) != 0) _exit(1);
      save_pair(path);
      _exit(0);
    };
    EXPECT_EXIT(child(), ExitedWithCode(0), "");
    return permissions_of(path);
  };
  EXPECT_EQ(after_save(0640, 0, 0), Permissions(ann, staff, 0640));
  EXPECT_EQ(after_save(0660, bob, staff), Permissions(bob, staff, 0660));
  EXPECT_EQ(after_save(0664, ann, ann), Permissions(ann, ann, 0644));
  EXPECT_EQ(after_save(0604, ann, ann), Permissions(ann, ann, 0600));
  if (!set_attribute(path, access_list, list_with(6, 4))) return;
  after_save(0664, ann, ann);
  EXPECT_EQ(attribute(path, access_list), list_with(4, 4));
}

}  // namespace
