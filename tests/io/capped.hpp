// Checks that a bad file is refused with little memory and time.
#pragma once

#include <cstdio>
#include <fstream>
#include <functional>
#include <string>

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <sinter/error.hpp>

namespace sinter::testing {

// These sanitizers reserve address space as they please. g++ defines a macro, and clang a feature.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool can_cap_memory = false;
#elif defined(__has_feature)
inline constexpr bool can_cap_memory =
    !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer);
#else
inline constexpr bool can_cap_memory = true;
#endif

/// Leaves this process 64 MiB more than it has, and ten seconds of processor time.
inline bool cap_resources() {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = pages * static_cast<rlim_t>(getpagesize()) + (64 << 20);
  const rlimit memory{bytes, bytes}, seconds{10, 10};
  return setrlimit(RLIMIT_CPU, &seconds) == 0 &&
         (!can_cap_memory || setrlimit(RLIMIT_AS, &memory) == 0);
}

/// Expects `load(bytes)` to throw a `FileError` about `cause`, in a child process under the caps.
inline void expect_refused_cheaply(const std::function<void(const std::string&)>& load,
                                   const std::string& bytes, const std::string& cause) {
  const auto child = [&] {
    try {
      if (cap_resources()) load(bytes);
    } catch (const FileError& error) {
      std::fputs(error.what(), stderr);
      _exit(0);
    }
  };
  EXPECT_EXIT(child(), ::testing::ExitedWithCode(0), ::testing::HasSubstr(cause));
}

}  // namespace sinter::testing
