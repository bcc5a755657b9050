#include "io/bytes/write_file.hpp"

#include <cerrno>
#include <iostream>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <sinter/error.hpp>

#include "io/bytes/permissions.hpp"

namespace sinter::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* own_descriptors = "/proc/self/fd";

fs::path folder_of(const fs::path& path) { return path.parent_path() / "."; }

// A link such as /proc/self/fd/1 stands for an open file, whatever name it shows.
bool is_descriptor(const fs::path& link) {
  struct statfs system{};
  return statfs(folder_of(link).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

// Unlike `fs::canonical`, this follows a link to a file that does not exist yet, and stops at a
// descriptor.
fs::path follow_links(fs::path path) {
  constexpr int longest_chain = 40;
  for (int links = 0; links <= longest_chain; ++links) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link || is_descriptor(path)) return path;
    path = path.parent_path() / target;
  }
  fail_with(ELOOP);
}

// Which of this process's descriptors `path` is, if any.
std::optional<int> own_descriptor(const fs::path& path) {
  for (const char* folder : {own_descriptors, "/proc/thread-self/fd"}) {
    std::error_code absent;
    if (fs::equivalent(folder_of(path), folder, absent) && fs::is_symlink(path, absent))
      return std::stoi(path.filename());
  }
  return std::nullopt;
}

Stream adopt(int descriptor) {
  check_system(descriptor >= 0);
  Stream stream(fdopen(descriptor, "wb"));
  if (stream) return stream;
  close(descriptor);
  throw std::bad_alloc();
}

void write_all(const Stream& stream, const Contents& contents) {
  OutputFile file(stream.get());
  contents(file);
  check_system(std::fflush(stream.get()) == 0);
}

// A copy of a descriptor shares its position, so the contents follow earlier output and precede
// later output. A pipe has no position, and opened anew it waits for room even if the first does
// not.
Stream open_in_place(const fs::path& path, const struct stat& status) {
  if (const std::optional<int> descriptor = own_descriptor(path)) {
    const int flags = fcntl(*descriptor, F_GETFL);
    if ((flags & O_ACCMODE) == O_RDONLY) throw FileError("it is open only for reading");
    const bool is_pipe = S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode);
    if (!is_pipe || !(flags & O_NONBLOCK)) return adopt(fcntl(*descriptor, F_DUPFD_CLOEXEC, 0));
  }
  const int append = S_ISREG(status.st_mode) ? O_APPEND : 0;
  return adopt(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY | append));
}

// `fflush(nullptr)` would wait for any thread that is reading a stream.
void flush_standard_streams() {
  for (std::ostream* stream : {&std::cout, &std::clog}) stream->flush();
  for (std::FILE* stream : {stdout, stderr}) std::fflush(stream);
}

// A new file that has no name until it is whole, so that a process which dies leaves nothing. A
// file system that cannot do that gives it its temporary name at once.
class Draft {
 public:
  Draft(const fs::path& path, mode_t mode)
      : path_(path),
        temporary_(folder_of(path) /
                   fmt::format(".sinter-{}-{:08x}.tmp", getpid(), std::random_device()())) {
    int file = access(own_descriptors, X_OK) == 0
                   ? open(folder_of(path).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
                   : -1;
    is_named_ = file < 0;
    if (is_named_) file = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    stream_ = adopt(file);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (is_named_) unlink(temporary_.c_str());
  }

  const Stream& stream() const { return stream_; }
  int descriptor() const { return fileno(stream_.get()); }

  // The contents reach the disk first, so one whole file takes the place of another.
  void publish() {
    check_system(fsync(descriptor()) == 0);
    if (!is_named_) {
      if (link_as(path_)) return;
      check_system(link_as(temporary_));  // Only a rename can take a name that is in use.
      is_named_ = true;
    }
    check_system(std::rename(temporary_.c_str(), path_.c_str()) == 0);
    is_named_ = false;
  }

 private:
  bool link_as(const fs::path& name) const {
    const std::string self = fmt::format("{}/{}", own_descriptors, descriptor());
    return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }

  fs::path path_, temporary_;
  Stream stream_;
  bool is_named_ = false;
};

}  // namespace

void write_file(const fs::path& path, const Contents& contents) {
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  check_system(exists || errno == ENOENT);
  const fs::path target = follow_links(path);
  if (exists && (!S_ISREG(status.st_mode) || is_descriptor(target))) {
    flush_standard_streams();
    write_all(open_in_place(target, status), contents);
    return;
  }

  // A rename would ignore that the file is read-only.
  check_system(!exists || faccessat(AT_FDCWD, target.c_str(), W_OK, AT_EACCESS) == 0);
  Draft draft(target, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE);
  if (exists) copy_permissions(target, status, draft.descriptor());
  write_all(draft.stream(), contents);
  draft.publish();
}

}  // namespace sinter::io
