#include <cerrno>
#include <cstring>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sinter/error.hpp>
#include <sinter/inspect.hpp>

#include "io/bytes/error_context.hpp"
#include "io/bytes/write_file.hpp"

namespace sinter {
namespace {

// A file in memory. Unlike a pipe it never fills, so a child needs no attention while it runs.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = "")
      : stream_(fdopen(memfd_create("sinter", MFD_CLOEXEC), "w+")) {
    io::check_system(stream_ != nullptr);
    io::OutputFile(stream_.get()).write(contents);
    io::check_system(std::fseek(stream_.get(), 0, SEEK_SET) == 0);
  }

  int descriptor() const { return fileno(stream_.get()); }

  std::string contents() const {
    const off_t size = lseek(descriptor(), 0, SEEK_END);
    std::string bytes(static_cast<std::size_t>(std::max<off_t>(size, 0)), '\0');
    io::check_system(pread(descriptor(), bytes.data(), bytes.size(), 0) == size);
    return bytes;
  }

 private:
  io::Stream stream_;
};

std::string run_graphviz(std::string_view format, std::string_view dot) {
  const MemoryFile standard_files[] = {MemoryFile(dot), MemoryFile(), MemoryFile()};
  const auto& [input, output, errors] = standard_files;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; const MemoryFile& file : standard_files)
    posix_spawn_file_actions_adddup2(&actions, file.descriptor(), number++);
  std::string program = "dot";
  std::string option = fmt::format("-T{}", format);
  char* const arguments[] = {program.data(), option.data(), nullptr};
  pid_t child = 0;
  const int failure = posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw FileError(fmt::format(
        "drawing needs Graphviz, whose dot does not start ({}); install graphviz, or save as .dot",
        std::strerror(failure)));
  }

  int status = 0;  // It stays so in a program that has its children reaped for it.
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  std::string drawing = output.contents();
  if (status != 0 || drawing.empty()) throw FileError("Graphviz failed: " + errors.contents());
  return drawing;
}

}  // namespace

void save_picture(const std::filesystem::path& path, std::string_view dot) {
  const std::string suffix = path.extension();
  const bool is_drawn = suffix == ".svg" || suffix == ".png" || suffix == ".pdf";
  if (!is_drawn && suffix != ".dot" && suffix != ".gv") {
    throw ValueError(fmt::format(
        "save_picture: {}: the name must end in .dot, .gv, .svg, .png or .pdf", path.string()));
  }
  io::on_file("save_picture: cannot write", path, [&] {
    const std::string bytes = is_drawn ? run_graphviz(suffix.substr(1), dot) : std::string(dot);
    io::write_file(path, [&](io::OutputFile& file) { file.write(bytes); });
  });
}

}  // namespace sinter
