#include "ops/core/host_lists.hpp"

#include "backend/api/reclaim.hpp"
#include "graph/node.hpp"

namespace sinter::ops {

void check_array_count(std::int64_t count, std::string_view things) {
  if (count > 1 << 24) {
    fail<LimitError>("{} {} are more than the limit of 2^24, as each is an array; work in parts",
                     count, things);
  }
  backend::require_host_room(count * std::int64_t{sizeof(Node)});
}

void check_table_length(std::int64_t count) {
  if (count > 1 << 30) {
    fail<LimitError>(
        "a table of {} positions is more than the limit of 2^30; subscript with an array of them",
        count);
  }
  constexpr std::int64_t copies = 5;  // On its way to the device.
  backend::require_host_room(count * copies * itemsize(int64));
}

}  // namespace sinter::ops
