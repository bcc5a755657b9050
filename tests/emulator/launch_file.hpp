// How a launch reaches the runner: a header, the parameters, then each buffer's size and bytes. The
// runner replaces the file with the buffers' bytes alone.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <ostream>

namespace sinter::emulator {

/// What memory holds before it is written: NaN in every floating type, and -1 in the signed ones.
inline constexpr int junk = 0xff;

struct LaunchHeader {
  unsigned blocks, threads, cluster;
  std::size_t parameters, buffers;
};

struct ParameterRecord {
  std::array<std::uint64_t, 2> bits;
  std::int64_t buffer;  ///< Unless it is negative, the bits are an offset from this buffer's start.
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
