#include "passes/ir/overlap.hpp"

#include <algorithm>
#include <numeric>

namespace sinter::passes {
namespace {

// Along one axis, two stretches are apart if one ends before the other, or if they interleave.
bool apart(const Index& a, const Index& b, const Lengths& lengths) {
  const auto [a_low, a_high] = lengths.ends_of(a);
  const auto [b_low, b_high] = lengths.ends_of(b);
  if (a_high < b_low || b_high < a_low) return true;
  std::int64_t period = 0;
  for (const Index* index : {&a, &b}) {
    for (const Index::Term& term : index->terms()) period = std::gcd(period, term.coefficient);
  }
  return period > 1 && !(a.constant() - b.constant()).is_multiple_of(period);
}

}  // namespace

Overlap overlap(const Coordinates& read, const Coordinates& written, const Lengths& lengths) {
  for (std::size_t axis = 0; axis < read.size(); ++axis) {
    if (apart(read[axis], written[axis], lengths)) return Overlap::none;
  }
  return read == written ? Overlap::exact : Overlap::possible;
}

Overlap overlap(const Program& program, const Value& reader, const Value& write) {
  const auto* view = reader.as<graph::View>();
  const auto* update = write.as<graph::Update>();
  if (!view || !update) return Overlap::possible;
  const Shape& region = program[write.operands[1]].shape;
  const Overlap found = overlap(picked(*view, variables(reader.shape)),
                                written_at(*update, region, variables(region)), program.lengths);
  return found == Overlap::exact && reader.shape != region ? Overlap::possible : found;
}

}  // namespace sinter::passes
