#pragma once

#include "backend/runtime/command.hpp"

namespace sinter::cpu {

/// A launch of a sorting step, whose lines are shared among threads.
backend::Command prepare_sort(const passes::Step& step);

}  // namespace sinter::cpu
