#include "passes/steps/make_stencil.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "passes/ir/coordinates.hpp"
#include "passes/lower/elements.hpp"
#include "passes/lower/totals.hpp"
#include "passes/steps/spots.hpp"
#include "passes/steps/tidy_stencil.hpp"

namespace sinter::passes {
namespace {

using graph::Op;
using Kind = Term::Kind;

[[noreturn]] void refuse_far_read() {
  throw NotAStencil{"a step reads elements of the state that are not near neighbours"};
}

class Translator {
 public:
  Translator(const Program& body, std::int64_t longest_stack)
      : body_(body),
        grid_(body, longest_stack),
        stencil_{grid_.extents()},
        terms_(stencil_),
        no_pins_(stencil_.extents.size()),
        longest_(stencil_.extents),
        readers_(body.values.size()) {
    for (const Value& value : body.values) {
      const auto follows = [&](ValueId operand) { return bool(is_shared_[operand]); };
      is_shared_.add(is_state(value) ? is_on_grid(number(value.input))
                                     : std::ranges::any_of(value.operands, follows));
    }
    for (const ValueId output : body.outputs) ++readers_[output];
    for (const ValueId id : body.values.ids_backwards()) {
      const bool moves = is<graph::View, graph::Reshape, graph::Roll>(body[id].primitive);
      for (const ValueId operand : body[id].operands)
        readers_[operand] = std::min(readers_[operand] + (moves ? readers_[id] : 1), 2);
    }
  }

  Stencil run(std::span<const ValueId> next) {
    std::vector<std::pair<std::size_t, Spots>> elements;
    for (std::size_t state = 0; state < next.size(); ++state) {
      for (const Spots& at : grid_.elements(state)) {
        if (grid_.line_axis(state)) {
          add_line_writes(body_.outputs[state], at, *grid_.line_axis(state));
          continue;
        }
        const TermId value = terms_.unshifted(of(body_.outputs[state], at, no_pins_));
        const Shape& shape = body_[body_.outputs[state]].shape;
        stencil_.fields.push_back(
            {{}, value, place_of(next[state], {0, graph::row_major_strides(shape)}, shape, at)});
        elements.emplace_back(state, at);
      }
    }
    for (std::size_t field = 0; field < elements.size(); ++field) {
      const auto read = fields_.find(elements[field]);
      if (read != fields_.end()) stencil_.fields[field].now = read->second.term;
    }
    for (std::size_t axis = 0; axis < longest_.size(); ++axis) {
      if (stencil_.periodic[axis] && longest_[axis] > stencil_.extents[axis])
        throw NotAStencil{"an array is longer than the grid along a periodic axis"};
    }
    return tidied(std::move(stencil_));
  }

 private:
  // A value is computed for the spots `at`, and a point that wants other spots asks a neighbour.
  struct Anchored {
    Tap tap;
    Spots at;
  };

  bool is_state(const Value& value) const {
    return is<graph::Stored>(value.primitive) && number(value.input) < body_.outputs.size();
  }

  bool is_on_grid(std::size_t state) const {
    return std::ranges::any_of(grid_.elements(state)[0],
                               [](const Spot& spot) { return spot.axis.has_value(); });
  }

  // The element of a value at some spots. What follows from the state is computed once for each
  // point and shared with its neighbours. The rest is computed wherever it is needed.
  Tap of(ValueId id, Spots at, Pins pins) {
    const Value& value = body_[id];
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      if (const auto along = at[axis].axis)
        longest_[*along] = std::max(longest_[*along], value.shape[axis]);
    }
    if (const auto* view = value.as<graph::View>())
      return of(value.operands[0], picked(*view, at), pins);
    if (is<graph::Reshape>(value.primitive))
      return of(value.operands[0], reshaped(body_[value.operands[0]].shape, value.shape, at), pins);
    if (is_shared_[id]) {
      follow_pins(grid_, value.shape, at, pins);
    } else {
      pins = no_pins_;
    }
    if (const auto* roll = value.as<graph::Roll>())
      return of(value.operands[0], rolled(*roll, value.shape, at), pins);

    Spots pattern = at;
    for (Spot& spot : pattern) {
      if (is_shared_[id] && spot.axis) spot.offset = 0;
    }
    const auto key = std::tuple(id, pattern, pins);
    auto known = known_.find(key);
    if (known == known_.end()) {
      const Spots anchor = anchor_for(id, at);
      known = known_.emplace(key, Anchored{compute(id, anchor, pins), anchor}).first;
    }
    Tap tap = known->second.tap;
    graph::AxisSet seen;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      const std::optional along = at[axis].axis;
      if (!along) continue;
      if (seen[*along] && is_shared_[id]) refuse_far_read();
      seen.set(*along);
      tap = terms_.shifted(tap, *along, at[axis].offset - known->second.at[axis].offset);
    }
    return tap;
  }

  Spots anchor_for(ValueId id, Spots at) const {
    const Value& value = body_[id];
    if (!is_shared_[id] || (readers_[id] < 2 && !is_state(value))) return at;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      const std::optional along = at[axis].axis;
      if (along && is_about(value.shape[axis], stencil_.extents[*along]))
        at[axis].offset = grid_.centred(*along, value.shape[axis]);
    }
    return at;
  }

  Spots rolled(const graph::Roll& roll, const Shape& shape, Spots at) {
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      const std::int64_t shift = roll.shifts[axis].planned();
      Spot& spot = at[axis];
      if (shift == 0) continue;
      if (spot.is_constant()) {
        spot.offset = (spot.offset - shift + shape[axis]) % shape[axis];
      } else if (spot.axis && shape[axis] == stencil_.extents[*spot.axis]) {
        stencil_.periodic.set(*spot.axis);
        spot.offset -= 2 * shift > shape[axis] ? shift - shape[axis] : shift;
      } else {
        throw NotAStencil{"a roll is of part of the grid"};
      }
    }
    return at;
  }

  Tap broadcast(ValueId id, const Spots& at, const Pins& pins) {
    return of(id, broadcast_from(body_[id].shape, at), pins);
  }

  Tap compute(ValueId id, const Spots& at, const Pins& pins) {
    const Value& value = body_[id];
    if (is<graph::Constant>(value.primitive)) return terms_.number(number_in(value));
    if (is<graph::Stored>(value.primitive))
      return is_state(value) ? read_state(id, at) : load(id, at);
    if (is<graph::Iota>(value.primitive)) return position(value.shape, at);
    if (const auto* map = value.as<graph::Map>()) return apply(value, *map, at, pins);
    if (const auto* update = value.as<graph::Update>()) return choose(value, *update, at, pins);
    if (const auto* reduce = value.as<graph::Reduce>()) return fold(value, *reduce, at, pins);
    if (const auto* gather = value.as<graph::Gather>()) return pick(value, *gather, at, pins);
    if (is<graph::Scatter>(value.primitive)) return read_scatter(value, at, pins);
    if (is<graph::CheckIndex>(value.primitive)) return check(id, at, pins);
    throw NotAStencil{
        fmt::format("a step has {} from {}", graph::name(value.primitive), value.operation)};
  }

  Tap apply(const Value& value, const graph::Map& map, const Spots& at, const Pins& pins) {
    std::vector<Tap> operands;
    operands.reserve(value.operands.size());
    for (const ValueId operand : value.operands) operands.push_back(broadcast(operand, at, pins));
    if (!map.custom) return terms_.apply(map.op, value.dtype, std::move(operands));
    return terms_.add({Kind::apply, value.dtype, std::move(operands), Op::custom, map.custom});
  }

  Tap choose(const Value& value, const graph::Update& update, const Spots& at, const Pins& pins) {
    const ValueId base = value.operands[0], part = value.operands[1];
    const std::optional found = locate(update.region, value.shape, body_[part].shape, at, pins);
    if (!found) return of(base, at, pins);
    if (found->windows.empty()) return of(part, found->at, found->pins);
    const Tap inside = of(part, found->at, found->pins);
    return terms_.choose(found->windows, inside, of(base, at, pins), found->share < 0.5);
  }

  Tap fold(const Value& value, const graph::Reduce& reduce, const Spots& at, const Pins& pins) {
    constexpr std::int64_t most_folded = 32;
    const ValueId operand = value.operands[0];
    const Shape& shape = body_[operand].shape;
    const std::optional<Op> op = op_of(reduce.combiner);
    const DType wide = graph::compute_dtype(value.dtype);
    if (!op || graph::element_count(shape, reduce.axes) > most_folded || graph::is_complex(wide) ||
        (op == Op::multiply && graph::is_inexact(wide))) {
      throw NotAStencil{fmt::format("a step has a reduction, {}", value.operation)};
    }
    const Shape kept = graph::reduced_shape(shape, reduce.axes, true);
    std::vector<Spots> all{reshaped(kept, value.shape, at)};
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      const std::vector<Spots> first = all;
      for (std::int64_t place = 1; reduce.axes[axis] && place < shape[axis]; ++place) {
        for (const Spots& spots : first) all.emplace_back(spots)[axis].offset = place;
      }
    }
    std::vector<Tap> elements;
    elements.reserve(all.size());
    for (const Spots& spots : all) elements.push_back(terms_.cast(of(operand, spots, pins), wide));
    Tap total = elements[0];
    if (op == Op::add) {
      total = terms_.sum(elements, may_overflow_on_the_way(body_, reduce.combiner, operand) &&
                                       !multiplies_arrays(body_, operand));
    } else {
      for (const Tap& element : elements | std::views::drop(1))
        total = terms_.apply(*op, wide, {total, element});
    }
    return terms_.cast(total, value.dtype);
  }

  Tap pick(const Value& value, const graph::Gather& gather, const Spots& at, const Pins& pins) {
    Spots beneath = picked(gather.picks.view, at);
    for (std::size_t operand = 1; const std::size_t axis : gather.picks.indexed)
      beneath[axis] = {.index = terms_.unshifted(broadcast(value.operands[operand++], at, pins))};
    return of(value.operands[0], beneath, pins);
  }

  Tap check(ValueId id, const Spots& at, const Pins& pins) {
    const Value& value = body_[id];
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      const std::optional along = at[axis].axis;
      if (value.shape[axis] != (along ? stencil_.extents[*along] : 1))
        throw NotAStencil{"every index must be checked, though only some are used"};
    }
    return terms_.add({.kind = Kind::check,
                       .dtype = int64,
                       .operands = {of(value.operands[0], at, pins)},
                       .place = {id},
                       .extent = value.as<graph::CheckIndex>()->extent});
  }

  Tap index_of(const Spot& spot) {
    if (spot.is_constant()) return terms_.integer(spot.offset);
    if (spot.axis)
      return terms_.add(
          {.kind = Kind::index,
           .dtype = int64,
           .place = {.windows = {{*spot.axis, spot.offset, stencil_.extents[*spot.axis]}}}});
    const Tap index{spot.index.value(), GridVector(no_pins_.size())};
    return spot.offset == 0 ? index
                            : terms_.apply(Op::add, int64, {index, terms_.integer(spot.offset)});
  }

  Tap times(const Tap& index, std::int64_t stride) {
    return stride == 1 ? index : terms_.apply(Op::multiply, int64, {index, terms_.integer(stride)});
  }

  Tap position(const Shape& shape, const Spots& at) {
    std::optional<Tap> sum;
    for (std::size_t axis = 0; const std::int64_t stride : graph::row_major_strides(shape)) {
      const Tap part = times(index_of(at[axis++]), stride);
      sum = sum ? terms_.apply(Op::add, int64, {*sum, part}) : part;
    }
    return sum ? *sum : terms_.integer(0);
  }

  // It leaves out the spots that are indices.
  static Place place_of(ValueId array, const graph::Layout& layout, const Shape& shape,
                        const Spots& at) {
    Place place{array, layout.offset};
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      if (const auto along = at[axis].axis) {
        place.windows.push_back({*along, at[axis].offset, shape[axis], layout.strides[axis]});
      } else {
        place.offset = place.offset + at[axis].offset * layout.strides[axis];
      }
    }
    return place;
  }

  Tap load(ValueId id, const Spots& at, bool changes = false) {
    const Value& value = body_[id];
    const graph::Layout layout = layout_of(value);
    Term term{.kind = Kind::load,
              .dtype = value.dtype,
              .place = place_of(id, layout, value.shape, at),
              .changes = changes};
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      if (!at[axis].index) continue;
      const Tap part = times(index_of({.index = at[axis].index}), layout.strides[axis]);
      term.operands = {
          term.operands.empty() ? part : terms_.apply(Op::add, int64, {term.operands[0], part})};
    }
    return terms_.add(std::move(term));
  }

  Tap read_state(ValueId id, const Spots& at) {
    const std::size_t state = number(body_[id].input);
    const std::optional lines = grid_.line_axis(state);
    Spots element = at;
    if (lines && !at[*lines].axis) element[*lines] = {};
    if (std::ranges::count(grid_.elements(state), element) == 0) refuse_far_read();
    if (lines && !is_on_grid(state) && !no_pins_.empty()) refuse_far_read();
    if (lines) return load(id, at, true);
    const auto known = fields_.find({state, at});
    return known != fields_.end() ? known->second : fields_[{state, at}] = load(id, at, true);
  }

  // What a scatter leaves at the one place along its axis, for the points that are in the windows.
  struct Written {
    TermId index;
    Tap value;
    std::vector<AxisWindow> windows;
  };

  std::optional<Written> written_by(const Value& write, Spots at, const Pins& pins) {
    const auto& [picks, op, repeats] = *write.as<graph::Scatter>();
    const ValueId values = write.operands[1];
    if (write.operands.size() != 3 || body_[write.operands[2]].size() != 1)
      throw NotAStencil{"a step scatters"};
    const std::size_t axis = picks.indexed[0];
    const std::optional found =
        locate(picks.view, write.shape, body_[values].shape, at, pins, axis);
    if (!found) return std::nullopt;
    const ValueId indices = write.operands[2];
    const TermId index = of(indices, Spots(body_[indices].shape.size()), no_pins_).term;
    Tap value = of(values, found->at, found->pins);
    if (op != Op::copy) {
      at[axis] = {.index = index};
      const DType dtype = terms_.dtype_of(value);
      value = terms_.apply(op, dtype, {terms_.cast(of(write.operands[0], at, pins), dtype), value});
    }
    return Written{index, terms_.cast(value, write.dtype), found->windows};
  }

  Tap read_scatter(const Value& write, const Spots& at, const Pins& pins) {
    const std::optional written = written_by(write, at, pins);
    Tap old = of(write.operands[0], at, pins);
    if (!written) return old;
    const Spot& spot = at[write.as<graph::Scatter>()->picks.indexed[0]];
    const Tap is_hit =
        terms_.apply(Op::equal, bool_, {index_of({.index = written->index}), index_of(spot)});
    return terms_.choose(written->windows,
                         terms_.apply(Op::select, write.dtype, {is_hit, written->value, old}), old);
  }

  // Returns the state that the writes start from. Outside its windows, a write keeps what is there.
  ValueId add_line_writes(ValueId id, const Spots& at, std::size_t axis) {
    const Value& write = body_[id];
    if (is_state(write)) return id;
    const ValueId state = add_line_writes(write.operands[0], at, axis);
    const std::optional written = written_by(write, at, no_pins_);
    if (!written) return state;
    Spots there = at;
    there[axis] = {.index = written->index};
    const Tap value = written->windows.empty()
                          ? written->value
                          : terms_.choose(written->windows, written->value,
                                          of(write.operands[0], there, no_pins_));
    const graph::Layout layout = layout_of(body_[state]);
    stencil_.line_writes.push_back({place_of(state, layout, write.shape, at),
                                    times(index_of(there[axis]), layout.strides[axis]).term,
                                    terms_.unshifted(value)});
    return state;
  }

  const Program& body_;
  Grid grid_;
  Stencil stencil_;
  TermBuilder terms_;
  const Pins no_pins_;
  GridVector longest_;        // Of the arrays that lie along each axis.
  PerValue<bool> is_shared_;  // It follows from a state that lies on the grid.
  PerValue<int> readers_;     // Through any views; 2 stands for more too.
  std::map<std::tuple<ValueId, Spots, Pins>, Anchored> known_;
  std::map<std::pair<std::size_t, Spots>, Tap> fields_;
};

// A tile computes some points that the body does not, which only plain arithmetic may see.
void require_harmless_strays(const Stencil& stencil) {
  const bool is_coupled = stencil.coupled_axes().any();
  if (is_coupled && !stencil.line_writes.empty())
    throw NotAStencil{"a step both reads neighbours and writes at a subscript that is an array"};
  const auto is_partial = [&](const Field& field) {
    return std::ranges::any_of(field.to.windows, [&](const AxisWindow& window) {
      return window.extent < stencil.extents[window.axis];
    });
  };
  if (!is_coupled && std::ranges::count(stencil.terms, Kind::choose, &Term::kind) == 0 &&
      std::ranges::none_of(stencil.fields, is_partial)) {
    return;
  }
  for (const Term& term : stencil.terms) {
    if (term.custom && !term.is_uniform())
      throw NotAStencil{"a custom op would be given elements from beyond the edges"};
    if ((term.kind == Kind::check || term.kind == Kind::load) && !term.operands.empty() &&
        !stencil[term.operands[0].term].is_uniform()) {
      throw NotAStencil{"a step follows indices that differ from point to point"};
    }
  }
}

}  // namespace

// Short axes mostly hold the components of a vector, but may as well be a thin grid's.
Stencil make_stencil(const Program& body, std::span<const ValueId> next) {
  constexpr std::int64_t longest_stack = 12;
  constexpr std::size_t most_values = 2000;  // This bounds the recursion.
  if (body.values.size() > most_values) throw NotAStencil{"the kernel would be too large"};
  std::optional<NotAStencil> first_refusal;
  for (const std::int64_t stack : {longest_stack, std::int64_t{1}}) {
    try {
      Stencil stencil = Translator(body, stack).run(next);
      require_harmless_strays(stencil);
      return stencil;
    } catch (const NotAStencil& refusal) {
      if (!first_refusal) first_refusal = refusal;
    }
  }
  throw NotAStencil(first_refusal.value());
}

}  // namespace sinter::passes
