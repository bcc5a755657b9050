#pragma once

#include <string>

#include "passes/plan.hpp"

namespace sinter::passes {

/// A count of bytes in the binary unit that suits it, such as "1.5 MiB".
std::string describe_bytes(std::int64_t bytes);

/// What runs a step, such as "kernel max_exp_sum" or "cuBLAS gemm".
std::string title(const Step& step, const Hardware& hardware);

/// A report of each step, and of why each intermediate value goes through memory.
std::string explain(const Plan& plan, const Hardware& hardware);

}  // namespace sinter::passes
