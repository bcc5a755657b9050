#include "graphviz.hpp"

#include <fstream>
#include <stdexcept>
#include <vector>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

// No shell is involved, so the arguments may hold any character.
bool run_program(std::vector<std::string> words) {
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  pid_t child = 0;
  int status = 0;
  return posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

std::filesystem::path write_picture(const std::filesystem::path& stem, const std::string& dot) {
  const std::string source = absolute(stem).string() + ".dot";
  const std::string drawing = absolute(stem).string() + ".svg";
  if (!(std::ofstream(source) << dot << std::flush))
    throw std::runtime_error("cannot write " + source);
  return run_program({"dot", "-Tsvg", "-o", drawing, source}) ? drawing : source;
}
