// Printing and files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// How arrays print. An option that is left out keeps its process-wide setting.
struct PrintOptions {
  std::optional<int> precision = {};            ///< The most digits after the point; at first 8.
  std::optional<std::int64_t> threshold = {};   ///< Larger arrays are summarised; at first 1,000.
  std::optional<std::int64_t> edge_items = {};  ///< Entries at each end of a summary; at first 3.
  std::optional<std::int64_t> line_width = {};  ///< Where lines break; at first 75.
  std::optional<bool> suppress = {};       ///< Small numbers bring no exponents; at first false.
  std::optional<std::string> format = {};  ///< Such as "{:.2f}"; at first "", for NumPy's notation.
};

/// Changes the options that are given, for all threads.
void set_print_options(const PrintOptions& options);

/// The process-wide settings, with none left out.
PrintOptions print_options();

/// The elements as NumPy's `str` shows them, summarised if they are many. Evaluates and waits.
std::string to_string(const Array& a);
/// The same, with options for this call alone.
std::string to_string(const Array& a, const PrintOptions& options);

/// Each element in row-major order, put through a format string such as "{:.2f} m", in the syntax
/// of `std::format`. Evaluates and waits.
std::vector<std::string> format_elements(const Array& a, std::string_view format);

/// Writes `to_string(a)`.
std::ostream& operator<<(std::ostream& out, const Array& a);

/// Reads a NumPy `.npy` file onto the default device.
Array load_npy(const std::filesystem::path& path);

/// Writes a NumPy `.npy` file at exactly `path`. If that fails, what was there stays whole.
void save_npy(const std::filesystem::path& path, const Array& a);

/// Reads the arrays of a NumPy `.npz` file, stored or deflated, onto the default device. A key is
/// a member's name without `.npy`; members that lack that suffix are passed over. An array that
/// Sinter cannot hold, such as one of strings, throws a `FileError` when it is used.
std::map<std::string, Array> load_npz(const std::filesystem::path& path);

/// Options of `load_npz`.
struct LoadNpzOptions {
  /// The most that the arrays may take, with their headers. If left out, this is 4 GiB or 100 times
  /// their size in the archive, whichever is more.
  std::optional<std::int64_t> max_bytes = {};
};

/// `load_npz` with another limit on how far the archive may expand.
std::map<std::string, Array> load_npz(const std::filesystem::path& path, LoadNpzOptions options);

/// Options of `save_npz`.
struct NpzOptions {
  bool compress = false;  ///< Deflate the arrays, as `np.savez_compressed` does.
};

/// Writes a NumPy `.npz` file at exactly `path`. If that fails, what was there stays whole.
void save_npz(const std::filesystem::path& path, const std::map<std::string, Array>& arrays,
              NpzOptions options = {});

/// Reads the tensors of a safetensors file onto the default device. One that Sinter cannot hold,
/// such as one of 8-bit floats, throws a `FileError` when it is used.
std::map<std::string, Array> load_safetensors(const std::filesystem::path& path);

/// Options of `load_safetensors`.
struct LoadSafetensorsOptions {
  /// Is told the bytes of the tensors that are loaded, and those of them all, on the caller's
  /// thread. That happens after each tensor and each 64 MiB. It may stop the load by throwing.
  std::function<void(std::int64_t done, std::int64_t total)> progress = {};
};

/// `load_safetensors` that shows its progress.
std::map<std::string, Array> load_safetensors(const std::filesystem::path& path,
                                              const LoadSafetensorsOptions& options);

/// The `__metadata__` of a safetensors file, which is empty if it has none. Reads no tensor.
std::map<std::string, std::string> load_safetensors_metadata(const std::filesystem::path& path);

/// Options of `save_safetensors`.
struct SafetensorsOptions {
  std::map<std::string, std::string> metadata = {};  ///< Such as `{{"format", "pt"}}`, in UTF-8.
};

/// Writes a safetensors file at exactly `path`. If that fails, what was there stays whole. The
/// format has no complex128.
void save_safetensors(const std::filesystem::path& path, const std::map<std::string, Array>& arrays,
                      const SafetensorsOptions& options = {});

/// Options of `load_text`. A delimiter, decimal mark or header that is left out is found.
struct LoadTextOptions {
  DType dtype = float64;
  std::optional<char> delimiter = {};          ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal = {};            ///< '.' or ','.
  std::optional<char> thousands = {};          ///< What parts groups of three digits.
  std::string comments = "#";                  ///< What starts a comment, if not empty.
  std::optional<std::int64_t> skip_rows = {};  ///< How many lines come before the data.
  std::optional<std::int64_t> max_rows = {};   ///< The most rows of data to read.
  std::vector<std::int64_t> columns = {};      ///< From 0, or back from -1; if empty, all.
  std::optional<double> missing = {};          ///< The value of an empty field, or one like "NA".
  int ndmin = 0;  ///< Axes of extent 1 are dropped, down to this many axes.
};

/// Reads a table of numbers, such as a CSV file, onto the default device. A file that is ragged,
/// damaged or ambiguous is a `FileError` that gives the place.
Array load_text(const std::filesystem::path& path, const LoadTextOptions& options = {});

/// Options of `save_text`.
struct SaveTextOptions {
  char delimiter = ' ';
  char decimal = '.';           ///< '.' or ','.
  std::string format = "{}";    ///< Such as "{:.2f}". The default reads back exactly.
  std::string header = {};      ///< Lines before the data.
  std::string footer = {};      ///< Lines after the data.
  std::string comments = "# ";  ///< What starts each line of the header and the footer.
  std::string newline = "\n";
};

/// Writes a line for each row of a matrix, or each element of a vector. If that fails, what was at
/// `path` stays whole.
void save_text(const std::filesystem::path& path, const Array& a,
               const SaveTextOptions& options = {});

}  // namespace sinter
#pragma GCC visibility pop
