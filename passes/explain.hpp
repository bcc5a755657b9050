#pragma once

#include <string>

#include "passes/plan.hpp"

namespace sinter::passes {

/// Such as "1 step" or "2 steps".
std::string counted(std::size_t count, std::string_view noun);

/// A count of bytes in the binary unit that suits it, such as "1.5 MiB".
std::string describe_bytes(std::int64_t bytes);

/// A time in the unit that suits it, such as "12.5 us".
std::string describe_seconds(double seconds);

/// What runs a step, such as "kernel max_exp_sum" or "cuBLAS gemm".
std::string title(const Step& step, const Hardware& hardware);

/// A launch's title, bytes, schedule and operations, and why it stores what it does, line by line.
std::vector<std::string> explain(const Plan& plan, Launch launch, const Hardware& hardware);

/// A report of each step, and of why each intermediate value goes through memory.
std::string explain(const Plan& plan, const Hardware& hardware);

}  // namespace sinter::passes
