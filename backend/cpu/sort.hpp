#pragma once

#include "backend/backend.hpp"

namespace sinter::cpu {

/// A launch of a sorting step, with a thread for each line.
backend::Launch prepare_sort(const passes::Step& step);

}  // namespace sinter::cpu
