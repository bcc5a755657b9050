#pragma once

#include "backend/runtime/launch.hpp"

namespace sinter::cpu {

/// A launch of a sorting step, whose lines are shared among threads.
backend::Launch prepare_sort(const passes::Step& step);

}  // namespace sinter::cpu
