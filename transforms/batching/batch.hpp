#pragma once

#include "transforms/tracing/trace.hpp"

namespace sinter::transforms {

/// The outputs of a trace for each place along the first axis, of extent `batch`, of those inputs
/// and captures that are mapped. Every output has that axis.
Arrays replay_mapped(const Trace& trace, Arrays arguments, std::vector<bool> is_mapped,
                     std::int64_t batch);

/// Likewise for a function, which is called once. Its random draws are those of a loop.
Arrays map_function(const ArrayFunction& f, const Arrays& inputs, std::vector<bool> is_mapped,
                    std::int64_t batch);

}  // namespace sinter::transforms
