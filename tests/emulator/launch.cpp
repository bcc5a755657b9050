#include "tests/emulator/launch.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <sinter/error.hpp>

#include "tests/emulator/command.hpp"
#include "tests/emulator/compile.hpp"
#include "tests/emulator/launch_file.hpp"
#include "tests/io/scratch_folder.hpp"

namespace sinter::emulator {
namespace {

constexpr const char* runner = SINTER_EMULATOR_RUNNER;

// The first number in one of the kernel's attributes.
unsigned long attribute(const cuda::Generated& kernel, const std::string& name,
                        unsigned if_absent) {
  const std::size_t at = kernel.function.find(name + '(');
  return at == std::string::npos ? if_absent
                                 : std::stoul(kernel.function.substr(at + name.size() + 1));
}

// Refuses what the driver would.
void check_grid(const cuda::Generated& kernel) {
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds)
      throw DeviceError(fmt::format("{} cannot be launched: {}", kernel.entry_point, rule));
  };
  const cuda::Grid& grid = kernel.grid;
  require(grid.blocks > 0 && grid.threads > 0, "the grid is empty");
  require(grid.threads <= std::min(attribute(kernel, "__launch_bounds__", 1024), 1024UL),
          "a block has too many threads");
  require(grid.cluster == attribute(kernel, "__cluster_dims__", 1),
          "the grid's clusters differ from __cluster_dims__");
  require(grid.cluster <= 8, "a cluster has more than 8 blocks");
  require(grid.blocks % grid.cluster == 0, "the grid is not a whole number of clusters");
}

// Returns one pointer to each buffer, in the file's order.
std::vector<Pointer> write_launch(const std::filesystem::path& path, const cuda::Grid& grid,
                                  std::span<const std::byte> parameters,
                                  std::span<const Pointer> pointers) {
  std::vector<Pointer> buffers;
  std::vector<PointerRecord> records;
  const auto extent = [](const Pointer& to) {
    return std::pair(to.buffer.data(), to.buffer.size());
  };
  for (const Pointer& pointer : pointers) {
    const auto index =
        std::size_t(std::ranges::find(buffers, extent(pointer), extent) - buffers.begin());
    if (index == buffers.size()) buffers.push_back(pointer);
    records.push_back(
        {pointer.place, index, reinterpret_cast<std::uintptr_t>(pointer.buffer.data())});
  }
  const LaunchHeader header{grid.blocks,       grid.threads,   grid.cluster,
                            parameters.size(), records.size(), buffers.size()};
  std::ofstream file(path, std::ios::binary);
  write_raw(file, &header);
  write_raw(file, parameters.data(), parameters.size());
  write_raw(file, records.data(), records.size());
  for (const Pointer& to : buffers) {
    const BufferRecord record{to.buffer.size(), to.lead};
    write_raw(file, &record);
    write_raw(file, to.buffer.data(), record.size);
  }
  return buffers;
}

}  // namespace

std::optional<std::string> why_unavailable() {
  if (*runner == '\0') return "the compiler has no AddressSanitizer";
  return std::nullopt;
}

void launch(const cuda::Generated& kernel, std::span<const std::byte> parameters,
            std::span<const Pointer> pointers) {
  check_grid(kernel);
  const CompiledKernel compiled = compile(kernel);
  const testing::ScratchFolder folder;
  const std::filesystem::path path = folder / "launch";
  const std::vector<Pointer> buffers = write_launch(path, kernel.grid, parameters, pointers);

  const Outcome outcome = run_command({runner, compiled.library, path});
  if (!outcome.succeeded) {
    const std::string report = outcome.output.substr(0, outcome.output.find("Shadow bytes around"));
    throw DeviceError(fmt::format("{} failed; its source is {}\n{}", kernel.entry_point,
                                  compiled.source.string(), report));
  }
  std::ifstream results(path, std::ios::binary);
  results.exceptions(std::ios::failbit);
  for (const Pointer& to : buffers) read_raw(results, to.buffer.data(), to.buffer.size());
}

}  // namespace sinter::emulator
