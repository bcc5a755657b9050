#include "ops/core/same_value.hpp"

#include <algorithm>

#include "backend/api/lock_of.hpp"
#include "ops/core/vocabulary.hpp"

namespace sinter::ops {
namespace {

// It bounds both the time and the depth of recursion.
constexpr int most_pairs = 256;

bool are_alike(const Node& a, const Node& b, int& pairs_left) {
  if (&a == &b) return true;
  // These need not give the same elements twice.
  if (--pairs_left < 0 || is<Blank, Scatter>(a.primitive)) return false;
  if (a.dtype != b.dtype || a.shape != b.shape || a.buffer.get() != b.buffer.get()) return false;
  if (a.primitive != b.primitive || a.number_side != b.number_side) return false;
  if (a.number_side != NumberSide::none && a.number != b.number) return false;
  return std::ranges::equal(a.operands, b.operands, [&](const Node* left, const Node* right) {
    return are_alike(*left, *right, pairs_left);
  });
}

}  // namespace

bool is_same_value(const Array& a, const Array& b) {
  const Node& left = *Access::node(a);
  const Node& right = *Access::node(b);
  if (&left == &right) return true;
  if (left.device != right.device) return false;
  const backend::DeviceLock::Turn turn(backend::lock_of(left.device));
  int pairs_left = most_pairs;
  return are_alike(left, right, pairs_left);
}

}  // namespace sinter::ops
