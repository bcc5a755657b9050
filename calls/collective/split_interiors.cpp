#include "calls/collective/split_interiors.hpp"

#include <algorithm>
#include <bitset>
#include <map>

#include "calls/collective/call.hpp"
#include "graph/view.hpp"

namespace sinter::calls {
namespace {

using graph::View;
using passes::Program;
using passes::Value;

// Below this, the kernels for the ends cost more than the overlap hides.
constexpr std::int64_t least_split_bytes = 1 << 20;
constexpr int deepest_reach = 128;  // It bounds the recursion.

// A halo reaches only so many cells of a value, at the two ends of one axis. The others are what
// they would be if the halo had not been written.
struct Reach {
  std::size_t axis;
  std::int64_t low = 0, high = 0;
  std::bitset<3> through = {};  // The operands by which it comes, along this axis.
  bool is_the_write = false;    // Of the halo itself.
  int depth = 0;

  void widen(std::int64_t more_low, std::int64_t more_high) {
    low = std::max(low, more_low);
    high = std::max(high, more_high);
  }
};

// Where a view lies along one axis of the array that it picks from.
struct Span {
  std::int64_t start, length;
};

// There is none if the view strides along the axis, or runs along a diagonal.
std::optional<Span> span_of(const View& view, std::size_t axis, const Shape& picked) {
  const View::Pick& pick = view.picks[axis];
  if (pick.step == 0) return Span{pick.start.pinned(), 1};
  const auto moves_with_it = [&](const View::Pick& any) {
    return any.step != 0 && any.axis == pick.axis;
  };
  if (pick.step != 1 || std::ranges::count_if(view.picks, moves_with_it) > 1) return std::nullopt;
  return Span{pick.start.pinned(), picked[pick.axis]};
}

class Splitter {
 public:
  explicit Splitter(Program& program) : program_(program) {}

  // Adds a value, in three parts if it `is_stored` anyway and that is worth it.
  ValueId add(Value value, bool is_stored) {
    std::optional<Reach> reach = reach_of(value);
    const ValueId id = program_.values.add(std::move(value));
    if (!reach) return id;
    for (std::size_t i = 0; i < reach->through.size(); ++i) {
      if (reach->through[i])
        reach->depth = std::max(reach->depth, reaches_.at(program_[id].operands[i]).depth + 1);
    }
    if (reach->depth > deepest_reach) return id;
    reaches_.emplace(id, *reach);
    return is_stored ? split(id, *reach) : id;
  }

 private:
  const Reach* find(ValueId id) const {
    const auto found = reaches_.find(id);
    return found != reaches_.end() ? &found->second : nullptr;
  }

  bool is_halo(ValueId id) const {
    const Value& value = program_[beneath_views(program_, id)];
    const Collective* call =
        value.as<graph::Result>() ? collective_in(program_[value.operands[0]]) : nullptr;
    return call && call->exchanges[0].kind == Exchange::Kind::halo;
  }

  std::optional<Reach> reach_of(const Value& value) const {
    if (value.as<graph::Map>()) return reach_of_map(value);
    if (const auto* update = value.as<graph::Update>())
      return reach_of_write(value, update->region);
    const Reach* before = value.operands.empty() ? nullptr : find(value.operands[0]);
    if (!before) return std::nullopt;
    if (const auto* roll = value.as<graph::Roll>(); roll && roll->shifts[before->axis] == 0)
      return Reach{before->axis, before->low, before->high, 1};
    const auto* view = value.as<View>();
    if (!view || view->picks[before->axis].step == 0) return std::nullopt;
    const std::optional span = span_of(*view, before->axis, value.shape);
    if (!span) return std::nullopt;
    const std::int64_t beyond =
        program_[value.operands[0]].shape[before->axis] - span->start - span->length;
    Reach reach{.axis = view->picks[before->axis].axis, .through = 1};
    reach.widen(before->low - span->start, before->high - beyond);
    return reach;
  }

  std::optional<Reach> reach_of_map(const Value& value) const {
    std::optional<Reach> reach;
    for (std::size_t i = 0; i < std::min(value.operands.size(), Reach{}.through.size()); ++i) {
      const Reach* before = find(value.operands[i]);
      if (!before) continue;
      const Shape& shape = program_[value.operands[i]].shape;
      const std::size_t axis = before->axis + value.shape.size() - shape.size();
      if (shape[before->axis] != value.shape[axis] || (reach && reach->axis != axis)) continue;
      if (!reach) reach = Reach{axis};
      reach->widen(before->low, before->high);
      reach->through.set(i);
    }
    return reach;
  }

  std::optional<Reach> reach_of_write(const Value& value, const View& region) const {
    const Reach* of_whole = find(value.operands[0]);
    const Reach* of_part = find(value.operands[1]);
    const Shape& part = program_[value.operands[1]].shape;
    const bool writes_halo = is_halo(value.operands[1]);
    if (!of_whole && !of_part && !writes_halo) return std::nullopt;
    for (std::size_t axis = 0; axis < value.shape.size(); ++axis) {
      const std::optional span = span_of(region, axis, part);
      if (!span) continue;
      const std::int64_t end = span->start + span->length, beyond = value.shape[axis] - end;
      Reach reach{.axis = axis, .is_the_write = writes_halo};
      reach.through[0] = of_whole && of_whole->axis == axis;
      reach.through[1] =
          of_part && region.picks[axis].step == 1 && region.picks[axis].axis == of_part->axis;
      if (writes_halo ? span->length == value.shape[axis] : reach.through.none()) continue;
      if (reach.through[0]) reach.widen(of_whole->low, of_whole->high);
      if (reach.through[1]) {
        reach.widen(of_part->low > 0 ? span->start + of_part->low : 0,
                    of_part->high > 0 ? beyond + of_part->high : 0);
      }
      if (writes_halo && span->start < beyond) reach.widen(end, 0);
      if (writes_halo && span->start >= beyond) reach.widen(0, beyond + span->length);
      return reach;
    }
    return std::nullopt;
  }

  // The same arithmetic, with nothing that tells of the original.
  static Value twin_of(const Value& value) {
    return {value.primitive, value.dtype, value.shape, value.operands, value.operation};
  }

  ValueId without_halo(ValueId id) {
    const Reach* reach = find(id);
    if (!reach) return id;
    if (const auto known = without_halo_.find(id); known != without_halo_.end())
      return known->second;
    Value value = twin_of(program_[id]);
    for (std::size_t i = 0; i < reach->through.size(); ++i) {
      if (reach->through[i]) value.operands[i] = without_halo(value.operands[i]);
    }
    return without_halo_[id] =
               reach->is_the_write ? value.operands[0] : program_.values.add(std::move(value));
  }

  static View region_of(const Shape& whole, std::size_t axis, Span span) {
    Shape shape = whole;
    shape[axis] = span.length;
    View view = graph::identity_view(shape);
    view.picks[axis].start = span.start;
    return view;
  }

  // Part of a value, computed from parts of its operands, so that nothing whole needs the halo.
  ValueId strip(ValueId id, std::size_t axis, Span span) {
    if (span.length == program_[id].shape[axis]) return id;
    const std::tuple key{id, axis, span.start, span.length};
    if (const auto known = strips_.find(key); known != strips_.end()) return known->second;
    Value value = twin_of(program_[id]);
    value.shape[axis] = span.length;
    const Reach* reach = find(id);
    if (!reach || reach->axis != axis) {
      value.primitive = region_of(value.shape, axis, span);
      value.operands = {id};
    } else if (auto* view = std::get_if<View>(&value.primitive)) {
      const std::size_t source = reaches_.at(value.operands[0]).axis;
      const std::int64_t start = std::exchange(view->picks[source].start, 0).pinned();
      value.operands[0] = strip(value.operands[0], source, {start + span.start, span.length});
      *view = graph::canonical(std::move(*view), value.shape);
    } else if (graph::is<graph::Update>(value.primitive)) {
      if (!narrow_write(value, axis, span)) return strips_[key] = value.operands[0];
    } else {
      for (ValueId& operand : value.operands) {
        const std::size_t lacked = value.shape.size() - program_[operand].shape.size();
        if (axis >= lacked && program_[operand].shape[axis - lacked] > 1)
          operand = strip(operand, axis - lacked, span);
      }
    }
    return strips_[key] = program_.values.add(std::move(value));
  }

  // Returns whether any of its region lies in the span.
  bool narrow_write(Value& write, std::size_t axis, Span span) {
    View& region = std::get<graph::Update>(write.primitive).region;
    const Span written = span_of(region, axis, program_[write.operands[1]].shape).value();
    const std::int64_t start = std::max(span.start, written.start);
    const std::int64_t end = std::min(span.start + span.length, written.start + written.length);
    write.operands[0] = strip(write.operands[0], axis, span);
    if (start >= end) return false;
    // A write to a view would be reported as a copy that the user might avoid.
    if (graph::is_view(program_[write.operands[0]].primitive)) {
      write.operands[0] = program_.values.add({graph::Map{graph::Op::copy},
                                               write.dtype,
                                               write.shape,
                                               {write.operands[0]},
                                               write.operation});
    }
    View::Pick& pick = region.picks[axis];
    if (pick.step != 0)
      write.operands[1] = strip(write.operands[1], pick.axis, {start - written.start, end - start});
    pick.start = start - span.start;
    region = graph::canonical(std::move(region), program_[write.operands[1]].shape);
    return true;
  }

  ValueId split(ValueId id, const Reach& reach) {
    const Value whole = twin_of(program_[id]);
    const std::int64_t extent = whole.shape[reach.axis];
    if (whole.bytes() < least_split_bytes || 4 * (reach.low + reach.high) > extent) return id;
    Value interior = twin_of(program_[without_halo(id)]);
    if (!graph::is<graph::Map, graph::Update, graph::Roll>(interior.primitive)) return id;
    interior.pinned = passes::Reason::overlaps_exchange;
    ValueId mended = program_.values.add(std::move(interior));
    for (const Span end : {Span{0, reach.low}, Span{extent - reach.high, reach.high}}) {
      if (end.length == 0) continue;
      const ValueId part = strip(id, reach.axis, end);
      mended = program_.values.add({graph::Update{region_of(whole.shape, reach.axis, end)},
                                    whole.dtype,
                                    whole.shape,
                                    {mended, part},
                                    whole.operation});
    }
    return mended;
  }

  Program& program_;
  std::map<ValueId, Reach> reaches_;
  std::map<ValueId, ValueId> without_halo_;
  std::map<std::tuple<ValueId, std::size_t, std::int64_t, std::int64_t>, ValueId> strips_;
};

}  // namespace

Program split_interiors(Program program) {
  if (!program.lengths.empty()) return program;
  passes::PerValue<bool> is_stored(program.values.size());
  for (const ValueId output : program.outputs) is_stored[beneath_views(program, output)] = true;
  for (const Value& value : program.values) {
    if (!graph::is_call(value.primitive)) continue;
    for (const ValueId operand : value.operands) is_stored[beneath_views(program, operand)] = true;
  }
  std::optional<Splitter> splitter;
  return rewrite(std::move(program), [&](Program& next, Value value, ValueId old) {
    if (!splitter) splitter.emplace(next);
    return splitter->add(std::move(value), is_stored[old]);
  });
}

}  // namespace sinter::calls
