// Runs the lines of cases/subscripts.txt, whose format subscript_cases.py describes.
#pragma once

#include <string>

namespace sinter::reference {

/// Runs one line on the default device, and describes what differs from NumPy; empty if nothing.
std::string run_subscript_case(const std::string& line);

}  // namespace sinter::reference
