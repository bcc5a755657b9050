#pragma once

#include <optional>
#include <string>

namespace sinter::cuda {

/// CUDA C++, and how to compile it.
struct Source {
  std::string text;
  int architecture;  ///< Such as 90.
  bool fast_math = false;
};

/// Throws `DeviceError` unless NVRTC can be loaded.
void require_nvrtc();

/// A cubin, or PTX for a GPU newer than NVRTC knows. It needs no GPU, and threads may call it at
/// once.
std::string compile(const Source& source);

/// NVRTC's message, if `text` does not compile. There is none where NVRTC is absent.
std::optional<std::string> compile_errors(const std::string& text, const std::string& file_name);

/// All but the text that decides what `compile` gives: NVRTC's version and its options.
std::string describe_compiler(const Source& source);

}  // namespace sinter::cuda
