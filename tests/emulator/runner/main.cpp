// usage: sinter_kernel_runner KERNEL.so LAUNCH_FILE
// Runs one launch under the sanitizers. With no arguments it only shows that they can start.
#include <algorithm>
#include <cstring>
#include <fstream>
#include <vector>

#include <dlfcn.h>
#include <sys/resource.h>

#include "tests/emulator/launch_file.hpp"
#include "tests/emulator/runner/allocation.hpp"
#include "tests/emulator/runner/failure.hpp"
#include "tests/emulator/runner/runtime.hpp"
#include "tests/emulator/runner/scheduler.hpp"

namespace sinter::emulator {
namespace {

constexpr std::size_t buffer_alignment = 256;
constexpr rlimit processor_seconds = {120, 130};  // Ends a loop that never naps.

using Entry = void (*)(const Slot* parameters);

Entry load_kernel(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  void* entry = library ? dlsym(library, "emulated_entry") : nullptr;
  if (!entry) fail(dlerror());
  return reinterpret_cast<Entry>(entry);
}

Allocation read_buffer(std::istream& file) {
  BufferRecord record{};
  read_raw(file, &record);
  Allocation buffer(record.size, buffer_alignment, record.lead);
  read_raw(file, buffer.bytes().data(), record.size);
  return buffer;
}

void relocate(std::byte* parameters, const PointerRecord& record,
              const std::vector<Allocation>& buffers) {
  std::uintptr_t address = 0;
  std::memcpy(&address, parameters + record.place, sizeof address);
  address +=
      reinterpret_cast<std::uintptr_t>(buffers.at(record.buffer).bytes().data()) - record.old_start;
  std::memcpy(parameters + record.place, &address, sizeof address);
}

void run(Entry kernel, const char* launch_path) {
  std::ifstream in(launch_path, std::ios::binary);
  in.exceptions(std::ios::failbit);
  LaunchHeader header{};
  read_raw(in, &header);
  std::vector<Slot> parameters(header.parameter_bytes / sizeof(Slot) + 1);
  auto* parameter_bytes = reinterpret_cast<std::byte*>(parameters.data());
  read_raw(in, parameter_bytes, header.parameter_bytes);
  std::vector<PointerRecord> records(header.pointers);
  read_raw(in, records.data(), records.size());
  std::vector<Allocation> buffers;
  while (buffers.size() < header.buffers) buffers.push_back(read_buffer(in));
  for (const PointerRecord& record : records) relocate(parameter_bytes, record, buffers);

  run_grid(header, [&] { kernel(parameters.data()); });
  if (std::ranges::any_of(buffers, &Allocation::was_written_before))
    fail("the kernel wrote just before a buffer");

  std::ofstream out(launch_path, std::ios::binary);
  for (const Allocation& buffer : buffers)
    write_raw(out, buffer.bytes().data(), buffer.bytes().size());
}

}  // namespace
}  // namespace sinter::emulator

int main(int argc, char** argv) {
  using namespace sinter::emulator;
  setrlimit(RLIMIT_CPU, &processor_seconds);
  if (argc == 3) run(load_kernel(argv[1]), argv[2]);
}
