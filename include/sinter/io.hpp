// Printing and files.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

#include <sinter/array.hpp>

namespace sinter {

/// The elements as NumPy's `str` shows them, summarised above 1,000. Evaluates and waits.
std::string to_string(const Array& a);

/// Writes `to_string(a)`.
std::ostream& operator<<(std::ostream& out, const Array& a);

/// Reads a NumPy `.npy` file onto the default device.
Array load_npy(const std::filesystem::path& path);

/// Writes a NumPy `.npy` file at exactly `path`. If that fails, what was there stays whole.
void save_npy(const std::filesystem::path& path, const Array& a);

}  // namespace sinter
