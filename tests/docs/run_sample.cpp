// Runs one code sample of the docs, in an empty folder that it may write to.
#include <array>
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>
#include <string>

#include <sinter/device.hpp>

#include "sample.hpp"

namespace docs {
namespace {

constexpr int skipped = 77;

std::map<std::string, std::function<int()>>& samples() {
  static std::map<std::string, std::function<int()>> by_name;
  return by_name;
}

void enter_empty_folder(const std::filesystem::path& folder) {
  remove_all(folder);
  create_directories(folder);
  current_path(folder);
}

}  // namespace

Sample::Sample(const char* name, int (*main)()) { samples().emplace(name, main); }

Sample::Sample(const char* name, int (*main)(int, char**)) {
  samples().emplace(name, [main, program = std::string(name)]() mutable {
    std::array<char*, 2> arguments{program.data(), nullptr};
    return main(1, arguments.data());
  });
}

}  // namespace docs

int main(int argc, char** argv) try {
  const bool needs_gpu = argc == 3 && std::string(argv[2]) == "--needs-gpu";
  if (needs_gpu && !sinter::default_device().is_cuda()) return docs::skipped;
  if (argc != (needs_gpu ? 3 : 2) || !docs::samples().contains(argv[1])) {
    std::cerr << "usage: sinter_samples SAMPLE [--needs-gpu], where the samples are:\n";
    for (const auto& sample : docs::samples()) std::cerr << "  " << sample.first << '\n';
    return 2;
  }
  docs::enter_empty_folder(std::filesystem::path("scratch") / argv[1]);
  return docs::samples().at(argv[1])();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
