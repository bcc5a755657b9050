// Plans as commands, their loops included.
#pragma once

#include "backend/runtime/backend.hpp"

namespace sinter::backend {

/// `Backend::prepare` for launches that may be loops. The command counts what it starts.
Command prepare_launches(Backend& device, const passes::Plan& plan,
                         std::span<const passes::Launch> launches);

/// How many launches a run of the plan makes, if one graph can hold them. It cannot if they are too
/// many, or if a loop has a condition or reports its progress.
std::optional<std::int64_t> launches_for_graph(const passes::Plan& plan,
                                               const graph::Variables& variables);

/// What steps read and write at the lengths of this run.
std::int64_t unpadded_bytes(passes::Launch steps, const Bindings& memory);

}  // namespace sinter::backend
