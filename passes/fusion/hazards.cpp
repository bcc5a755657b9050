#include "passes/fusion/hazards.hpp"

#include <algorithm>

#include "passes/ir/overlap.hpp"

namespace sinter::passes {

Hazards::Hazards(const Program& program) : program_(program) {
  for (const ValueId id : program.values.ids()) {
    const Value& value = program[id];
    are_possible_ |= value.in_place;
    const bool continues =
        value.in_place && !is<graph::Blank>(program[value.operands[0]].primitive);
    array_.add(continues ? array_[value.operands[0]] : id);
  }
}

bool Hazards::in(const Group& group) const {
  std::vector<std::pair<ValueId, Coordinates>> earlier;
  for (const auto& [id, position, at] : group.members) {
    const Value& write = program_[id];
    if (!write.in_place) continue;
    const ValueId base = write.operands[0];
    if (group.domain.reduces || (find_member(group, base) && !program_[base].in_place)) return true;
    const Shape& part = program_[write.operands[1]].shape;
    Coordinates written =
        written_at(*write.as<graph::Update>(), part, at.empty() ? unflatten(position, part) : at);

    // A point loads before it stores, so it may read the old value of its own element.
    for (const Read& read : group.reads) {
      if (read.is_target || array_[read.source] != array_[id]) continue;
      if (overlap(read.at, written, program_.lengths) >
          (read.source < id ? Overlap::exact : Overlap::none))
        return true;
    }
    for (const auto& [array, region] : earlier) {
      if (array == array_[id] && overlap(region, written, program_.lengths) != Overlap::none)
        return true;
    }
    earlier.emplace_back(array_[id], std::move(written));
  }
  return false;
}

}  // namespace sinter::passes
