#include "ops/core/require.hpp"

#include <sinter/elementwise.hpp>

#include "graph/node.hpp"
#include "graph/view.hpp"

namespace sinter::ops {
namespace {

// The view of the first element.
View corner_of(const Array& a) {
  View corner = identity_view(a.shape());
  for (View::Pick& pick : corner.picks) pick = {};
  return corner;
}

Array first_of(const Array& a) { return make_view(a, corner_of(a), {}); }

Array with_first(const Array& a, const Array& element) {
  return make_node(Update{corner_of(a)}, a.dtype(), a.shape(), {a, element});
}

}  // namespace

// A condition is checked as an index into an axis of one element.
Array require(const Array& condition, const char* complaint, const Array& value) {
  const Array checked = make_node(CheckIndex{.axis = 0, .extent = 1, .complaint = complaint}, int64,
                                  condition.shape(), {(!condition).astype(int64)});
  return where(checked == 0, value, value);
}

// Only the first element goes through the check. A kernel that reads other elements would then drop
// the check, so that is written to scratch memory, and such a write always runs.
Array resting_on(const Array& checked, const Array& value) {
  if (value.size() == 0) return value;
  const Array written = with_first(make_leaf(Blank{}, int64, {1}, value.device()), checked);
  const Array first = first_of(value);
  return with_first(value, where(first_of(written) == 0, first, first));
}

Array require_of_matrices(const Array& condition, const char* complaint, const Array& value) {
  const CheckIndex check{.axis = 0, .extent = 1, .complaint = complaint, .is_about_a_matrix = true};
  return resting_on(make_node(check, int64, {}, {(!condition).astype(int64)}), value);
}

}  // namespace sinter::ops
