#pragma once

#include <string>

namespace sinter::cuda {

/// One of NVIDIA's libraries, opened when first needed, so that programs start without it. It is
/// never closed, since its objects live until the process ends.
class SharedLibrary {
 public:
  /// Looks on the loader's path, and then in the toolkit that Sinter was built with.
  explicit SharedLibrary(std::string file);

  bool is_open() const { return handle_ != nullptr; }

  /// Throws `DeviceError` if the library or the function is missing.
  void* function(const char* name) const;

 private:
  std::string file_;
  void* handle_;
  std::string problem_;
};

// The second macro lets a header's own renaming, such as to a `_v2` function, happen first.
#define SINTER_QUOTE(name) #name
/// Declares a member that points to the function of that name in the member `library`.
#define SINTER_IMPORT(name)      \
  decltype(&::name) const name = \
      reinterpret_cast<decltype(&::name)>(library.function(SINTER_QUOTE(name)))

}  // namespace sinter::cuda
