#include "tests/emulator/command.hpp"

#include <cstring>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/io/scratch_folder.hpp"

namespace sinter::emulator {

Outcome run_command(const std::vector<std::string>& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  const testing::ScratchFolder folder;
  const std::filesystem::path log = folder / "output";
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &streams, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) return {false, words[0] + ": " + std::strerror(error)};

  int status = 0;
  const bool ended = waitpid(child, &status, 0) == child;
  std::string output = testing::contents_of(log);
  if (WIFSIGNALED(status)) output += strsignal(WTERMSIG(status));
  return {ended && status == 0, output};
}

}  // namespace sinter::emulator
