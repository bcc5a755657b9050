#include "ops/core/require.hpp"

#include <sinter/elementwise.hpp>
#include <sinter/reduction.hpp>

#include "graph/composite.hpp"
#include "graph/node.hpp"
#include "graph/view.hpp"
#include "ops/core/rules.hpp"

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

// A condition is checked as an index into an axis of one element.
Array check(const Array& condition, const char* complaint, CheckIndex::Raises raises) {
  return make_node(CheckIndex{.axis = 0, .extent = 1, .complaint = complaint, .raises = raises},
                   int64, condition.shape(), {(!condition).astype(int64)});
}

}  // namespace

Array require(const Array& condition, const char* complaint, const Array& value) {
  return where(check(condition, complaint, CheckIndex::Raises::value_error) == 0, value, value);
}

Array require_of_indices(const Array& condition, const char* complaint, const Array& value) {
  return where(check(condition, complaint, CheckIndex::Raises::index_error) == 0, value, value);
}

// Only the first element goes through the check. A kernel that reads other elements would then drop
// the check, so that is written to scratch memory, and such a write always runs.
Array resting_on(const Array& checked, const Array& value) {
  if (value.size() == 0) return value;
  if (is_watched(checked) || is_watched(value)) {
    const auto forward = [](const std::vector<Array>& in) {
      return std::vector{resting_on(in[0], in[1])};
    };
    const auto vjp = [](const Adjoint& at) {
      return Cotangents{{}, resting_on(at.operands[0], at.cotangent())};
    };
    const auto vmap = [](const std::vector<Array>& in, const std::vector<bool>& is_mapped) {
      return std::vector{
          resting_on(max(in[0]), with_batch(in[1], is_mapped[1], batch_size(in, is_mapped)))};
    };
    return apply_composite(std::make_shared<Composite>(Composite{forward, vjp, {}, vmap}),
                           {checked, value})[0];
  }
  const Array written = with_first(make_leaf(Blank{}, int64, {1}, value.device()), checked);
  const Array first = first_of(value);
  return with_first(value, where(first_of(written) == 0, first, first));
}

Array require_of_matrices(const Array& condition, const char* complaint, const Array& value) {
  return resting_on(check(condition, complaint, CheckIndex::Raises::lin_alg_error), value);
}

}  // namespace sinter::ops
