// Safetensors files: a header, and then the elements of each tensor.
#include <exception>

#include <fmt/format.h>

#include <sinter/creation.hpp>
#include <sinter/io.hpp>

#include "graph/base/filler.hpp"
#include "graph/unreadable.hpp"
#include "io/bytes/elements.hpp"
#include "io/bytes/error_context.hpp"
#include "io/bytes/write_file.hpp"
#include "io/safetensors/safetensors_header.hpp"

namespace sinter {
namespace {

constexpr std::string_view loading = "load_safetensors: cannot read";
constexpr std::size_t least_streamed_bytes = 1 << 20;

// Carries the caller's own exception past those who would blame the file for it.
struct Stopped : std::exception, std::nested_exception {};

// A file of the wrong length fails before any tensor is read. A pipe's length is unknown.
void check_data_length(const io::InputFile& file, const io::TensorLayout& layout) {
  const std::size_t needed = layout.empty() ? 0 : layout.back().end;
  const std::size_t found = file.remaining().value_or(needed);
  if (found < needed) io::fail_truncated("the tensors' data", needed, found);
  if (found > needed)
    throw FileError(fmt::format("it ends with {} bytes that no tensor claims", found - needed));
}

// A pipe may not have the bytes that its header claims, so the device's memory waits for them.
Array read_tensor(io::InputFile& file, const io::TensorEntry& tensor,
                  const std::function<void(std::size_t)>& progress) {
  const std::size_t bytes = tensor.end - tensor.begin;
  if (!file.remaining() || bytes < least_streamed_bytes) {
    Array whole =
        from_bytes(io::read_data(file, tensor.dtype, tensor.shape), tensor.shape, tensor.dtype);
    progress(bytes);
    return whole;
  }
  const std::size_t start = file.position();
  file.skip(bytes, "its data");
  const auto fill = [&](std::span<std::byte> piece, std::size_t offset) {
    file.read_at(start + offset, piece, "a piece of its data");
  };
  return graph::from_pieces(tensor.shape, tensor.dtype, fill, progress);
}

io::NamedArrays read_tensors(const std::filesystem::path& path,
                             const LoadSafetensorsOptions& options) {
  io::InputFile file(path);
  const io::TensorLayout layout = io::read_safetensors_header(file).tensors;
  check_data_length(file, layout);
  io::NamedArrays arrays;
  for (const io::TensorEntry& tensor : layout) {
    const auto progress = [&](std::size_t done) {
      if (!options.progress) return;
      try {
        options.progress(static_cast<std::int64_t>(tensor.begin + done),
                         static_cast<std::int64_t>(layout.back().end));
      } catch (...) {
        throw Stopped();
      }
    };
    const std::string context = io::describe_tensor(tensor.name);
    arrays[tensor.name] = io::in_context(context, [&] {
      if (tensor.obstacle.empty()) return read_tensor(file, tensor, progress);
      file.skip(tensor.end - tensor.begin, "its data");
      progress(tensor.end - tensor.begin);
      return graph::make_unreadable(
          fmt::format("{}: {}: {}", io::file_context(loading, path), context, tensor.obstacle));
    });
  }
  return arrays;
}

}  // namespace

std::map<std::string, Array> load_safetensors(const std::filesystem::path& path) {
  return load_safetensors(path, {});
}

std::map<std::string, Array> load_safetensors(const std::filesystem::path& path,
                                              const LoadSafetensorsOptions& options) {
  try {
    return io::on_file(loading, path, [&] { return read_tensors(path, options); });
  } catch (const Stopped& stopped) {
    stopped.rethrow_nested();
  }
}

std::map<std::string, std::string> load_safetensors_metadata(const std::filesystem::path& path) {
  return io::on_file("load_safetensors_metadata: cannot read", path, [&] {
    io::InputFile file(path);
    return io::read_safetensors_header(file).metadata;
  });
}

void save_safetensors(const std::filesystem::path& path, const std::map<std::string, Array>& arrays,
                      const SafetensorsOptions& options) {
  io::on_file("save_safetensors: cannot write", path, [&] {
    const io::TensorLayout layout = io::lay_out_tensors(arrays);
    const std::string header = io::safetensors_header_bytes({layout, options.metadata});
    io::eval_together(arrays);
    io::write_file(path, [&](io::OutputFile& file) {
      file.write(header);
      for (const io::TensorEntry& tensor : layout) file.write(arrays.at(tensor.name).to_bytes());
    });
  });
}

}  // namespace sinter
