#pragma once

#include <sinter/array.hpp>

namespace sinter::backend {

/// Whether an array follows from a parameter of a body that this thread is recording.
bool is_traced(const Array& array);

/// `eval` for a caller that goes on to read the elements, and so cannot pass over a traced array.
void evaluate_to_read(const Array& array);

}  // namespace sinter::backend
