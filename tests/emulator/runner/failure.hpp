#pragma once

#include <string>

namespace sinter::emulator {

/// Prints the problem, and the thread that ran last, and ends the process.
[[noreturn]] void fail(const std::string& problem);

/// Likewise, for a problem at a line of the kernel's source.
[[noreturn]] void fail(int line, const std::string& problem);

}  // namespace sinter::emulator
