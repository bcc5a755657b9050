// How a launch reaches the runner: a header, the parameters, the pointers among them, then each
// buffer's record and bytes. The runner replaces the file with the buffers' bytes alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <ostream>

namespace sinter::emulator {

/// What memory holds before it is written: NaN in every floating type, and -1 in the signed ones.
inline constexpr int junk = 0xff;

struct LaunchHeader {
  unsigned blocks, threads, cluster;
  std::size_t parameter_bytes, pointers, buffers;
};

struct PointerRecord {
  std::size_t place, buffer;
  std::uintptr_t old_start;  ///< Where the buffer was.
};

struct BufferRecord {
  std::size_t size, lead;
};

/// Writes the bytes of `count` objects.
template <class T>
void write_raw(std::ostream& file, const T* objects, std::size_t count = 1) {
  file.write(reinterpret_cast<const char*>(objects), std::streamsize(count * sizeof(T)));
}

/// Reads the bytes of `count` objects.
template <class T>
void read_raw(std::istream& file, T* objects, std::size_t count = 1) {
  file.read(reinterpret_cast<char*>(objects), std::streamsize(count * sizeof(T)));
}

}  // namespace sinter::emulator
