#include "ops/core/require.hpp"

#include <sinter/elementwise.hpp>

#include "graph/node.hpp"

namespace sinter::ops {

// A condition is checked as an index into an axis of one element.
Array require(const Array& condition, const char* complaint, const Array& value) {
  const Array checked = make_node(CheckIndex{.axis = 0, .extent = 1, .complaint = complaint}, int64,
                                  condition.shape(), {(!condition).astype(int64)});
  return where(checked == 0, value, value);
}

}  // namespace sinter::ops
