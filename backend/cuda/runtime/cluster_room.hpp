#pragma once

namespace sinter::cuda {

/// Sets how many `blocks` fit in a cluster on the current context's GPU, which must have clusters,
/// if each takes `shared_bytes`. Returns null, or the words of the runtime's error.
const char* find_cluster_room(int& blocks, int shared_bytes);

}  // namespace sinter::cuda
