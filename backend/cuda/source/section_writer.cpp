#include "backend/cuda/source/section_writer.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "backend/cuda/source/coordinates.hpp"
#include "backend/cuda/source/custom_source.hpp"
#include "backend/cuda/source/op_source.hpp"
#include "backend/cuda/source/states.hpp"

namespace sinter::cuda {
namespace {

using passes::Instruction;
using passes::Ref;
using passes::Section;
using Kind = Instruction::Kind;

std::string guarded(std::string_view condition) {
  return condition.empty() ? "" : fmt::format("if ({}) ", condition);
}

std::string both(std::string_view a, std::string_view b) {
  return std::string(a).append(a.empty() || b.empty() ? "" : " && ").append(b);
}

}  // namespace

std::string variable(Ref ref) { return "v" + std::to_string(passes::number(ref)); }

SectionWriter::SectionWriter(KernelText& text, Addressing& addressing,
                             const std::vector<Section>& sections)
    : text_(text),
      kernel_(text.kernel),
      schedule_(text.schedule),
      signature_(text.signature),
      out_(text.out),
      addressing_(addressing),
      outlives_section_(kernel_.code.size()),
      users_(kernel_.code.size()),
      names_(kernel_.code.size()) {
  for (const Section& section : sections) {
    for (const Ref ref : section.code) {
      const bool is_revisited = revisits(kernel_[ref]) > 0;
      kernel_[ref].for_each_input([&](Ref input) {
        if (is_revisited || !std::ranges::binary_search(section.code, input)) {
          outlives_section_[input] = true;
        }
      });
    }
  }
  for (const Instruction& user : kernel_.code)
    user.for_each_input([&](Ref input) { ++users_[input]; });
}

bool SectionWriter::moves_chunks(Ref ref, const SectionShape& shape) const {
  const Instruction& access = kernel_[ref];
  if (shape.lanes == 0 || !access.is_plain_access() || vector_loads_.contains(ref)) return false;
  if (schedule_.layout == passes::LaneLayout::flat) return addressing_.is_vector(ref);
  return access.kind == Kind::store || access.address.strides[kernel_.lane_axis()] != 0;
}

std::string SectionWriter::declare_result(Ref ref, const SectionShape& shape) {
  std::string type(type_name(kernel_[ref].dtype));
  if (shape.lanes > 0) {
    const bool as_loaded = kernel_[ref].kind == Kind::load && addressing_.is_vector(ref);
    type = fmt::format("{}<{}, {}>", as_loaded ? "Vector" : "Chunk", type, shape.lanes);
  }
  out_.line("{} {}{};", type, variable(ref),
            shape.items > 0 ? fmt::format("[{}]", shape.items) : "");
  return names_[ref] =
             variable(ref) + (shape.items > 0 ? "[i]" : "") + (shape.lanes > 0 ? "[l]" : "");
}

void SectionWriter::declare(const std::vector<Phase>& phases, const SectionShape& shape) {
  passes::Table<Ref, bool> seen_later = outlives_section_;
  for (const Phase& phase : phases | std::views::reverse) {
    for (const Ref ref : phase) {
      const Kind kind = kernel_[ref].kind;
      if (kind == Kind::reduce) continue;
      names_[ref].clear();
      if (shape.lanes > 0 && (seen_later[ref] || moves_chunks(ref, shape) || is_collective(ref)))
        declare_result(ref, shape);
    }
    for (const Ref ref : phase)
      kernel_[ref].for_each_input([&](Ref input) { seen_later[input] = true; });
  }
}

template <class Body>
void SectionWriter::for_each_item(const SectionShape& shape, Body&& body) {
  if (shape.items == 0) return body();
  const auto each_item = out_.unrolled('i', shape.items);
  out_.line("Index at = {};", shape.position);
  const auto if_in_range = out_.if_block(shape.in_range);
  shape.write_coordinates();
  body();
}

void SectionWriter::write(const Section& section, const SectionShape& shape) {
  if (section.code.empty()) return;
  const auto collectives = std::views::filter([&](Ref ref) { return is_collective(ref); });
  std::vector<Phase> all =
      shape.lanes == 0 ? std::vector<Phase>{section.code} : phases(kernel_, schedule_, section);
  vector_loads_ = vectorize_loads(kernel_, section.code);
  if (text_.is_in_patches) vector_loads_.merge(vectorize_loads(kernel_, section.code, Kind::store));
  vectors_loaded_.clear();
  declare(all, shape);
  if (shape.stage_in) {
    const auto is_direct = [&](Ref ref) {
      return kernel_[ref].kind == Kind::load && moves_chunks(ref, shape) &&
             !addressing_.is_staged(ref);
    };
    Phase direct;
    std::ranges::copy_if(all[0], std::back_inserter(direct), is_direct);
    std::erase_if(all[0], is_direct);
    write_phase(direct, shape);
    shape.stage_in();
  }
  for (const Phase& phase : all) {
    for (const Ref ref : phase | collectives) {
      const auto each_item = out_.unrolled('i', shape.items);
      const auto each_lane = out_.unrolled('l', shape.lanes);
      out_.line("{} = {};", names_[ref],
                kernel_[ref].kind == Kind::scan ? shape.identity_of(ref) : "0");
    }
    write_phase(phase, shape);
    for (const Ref ref : phase | collectives) write_collective(ref, shape);
  }
}

void SectionWriter::write_collective(Ref ref, const SectionShape& shape) {
  if (kernel_[ref].kind == Kind::scan) return shape.write_scan(ref);
  out_.line("divide_all({}, [&](int l) {{ return {}; }});", variable(ref),
            names_[kernel_[ref].operands[1]]);
}

void SectionWriter::revisit(Ref reduce, const SectionShape& shape,
                            const std::function<std::string(std::string_view)>& statement) {
  for_each_item(shape, [&] {
    const auto each_lane = out_.unrolled('l', shape.lanes);
    out_.line("{}{}", guarded(in_use(reduce, shape)),
              statement(names_[kernel_[reduce].operands[0]]));
  });
}

void SectionWriter::write_phase(const Phase& phase, const SectionShape& shape) {
  if (phase.empty()) return;
  phase_ = phase;
  Phase loads;
  Phase stores;
  for (const Ref ref : phase) {
    if (moves_chunks(ref, shape)) (kernel_[ref].kind == Kind::load ? loads : stores).push_back(ref);
  }
  for_each_item(shape, [&] {
    write_transfers(loads, shape);
    for (const Ref ref : shape.items > 0 ? loads : Phase()) addressing_.look_ahead(ref);
    for (const Ref ref : phase) {
      if (draws_together(ref, shape)) write_draws(ref);
    }
    if (phase.size() > loads.size()) {
      const auto each_lane = out_.unrolled('l', shape.lanes);
      if (shape.write_lane_coordinates) shape.write_lane_coordinates();
      for (const Ref ref : phase) write_statement(ref, shape);
    }
    if (stores.empty()) return;
    const auto if_storing = out_.if_block(shape.may_act);
    write_transfers(stores, shape);
  });
}

bool SectionWriter::draws_together(Ref ref, const SectionShape& shape) const {
  const Instruction& any = kernel_[ref];
  return any.op == graph::Op::draw && shape.lanes > 0 && shared_draw(kernel_, schedule_, any);
}

void SectionWriter::write_draws(Ref ref) {
  const Instruction& draw = kernel_[ref];
  const passes::Affine& position = kernel_[draw.operands[2]].address;
  const std::string along = schedule_.layout == passes::LaneLayout::flat
                                ? fmt::format("at * {}", schedule_.lanes)
                                : strided_offset(text_, position, false);
  // A position that is known to fit an `Index` leaves a word of the counter at zero.
  const std::string start = fmt::format("start{}", passes::number(draw.operands[2]));
  const std::string first =
      position.offset == 0
          ? along
          : fmt::format("{} + ({})", signature_.integer(start, position.offset), along);
  out_.line("const auto {}_drawn = draw_chunk<{}, {}, {}>({}, {}, {});", variable(ref),
            type_name(draw.dtype), schedule_.lanes,
            shared_draw(kernel_, schedule_, draw).value().alignment, names_[draw.operands[0]],
            names_[draw.operands[1]], first);
}

void SectionWriter::write_transfers(const Phase& accesses, const SectionShape& shape) {
  Phase vectors;
  for (const Ref ref : accesses) {
    if (shape.ragged && addressing_.is_vector(ref)) {
      vectors.push_back(ref);
    } else {
      write_transfer(ref, shape, !shape.ragged);
    }
  }
  if (vectors.empty()) return;
  {
    const auto if_whole = out_.block(fmt::format("if (valid.has_all({}))", shape.lanes));
    for (const Ref ref : vectors) write_transfer(ref, shape, true);
  }
  const auto otherwise = out_.block("else");
  for (const Ref ref : vectors) write_transfer(ref, shape, false);
}

void SectionWriter::write_transfer(Ref ref, const SectionShape& shape, bool whole) {
  const std::string chunk = variable(ref) + (shape.items > 0 ? "[i]" : "");
  const std::string start = addressing_.start(ref);
  const bool loads = kernel_[ref].kind == Kind::load;
  const bool is_vector = addressing_.is_vector(ref);
  if (is_vector && whole) {
    const bool rows_differ = kernel_[ref].address.strides[0] != 0;
    const char* manner = shape.evicts && rows_differ ? "last" : "vector";
    if (loads) addressing_.fetch_next_row(ref);
    if (loads) return out_.line("{} = load_{}<{}>({});", chunk, manner, shape.lanes, start);
    return out_.line("store_{}({}, {});", manner, start, chunk);
  }
  const std::string how = addressing_.lane_step(ref) + (whole ? "" : ", valid");
  if (!loads) return out_.line("store_strided({}, {}, {});", start, chunk, how);
  const std::string loaded = fmt::format("load_strided<{}>({}, {})", shape.lanes, start, how);
  out_.line("{} = {};", chunk, is_vector ? fmt::format("as_vector({})", loaded) : loaded);
}

std::string SectionWriter::lane_pointer(Ref ref, const SectionShape& shape) {
  const bool has_lanes = shape.lanes > 1 && schedule_.layout != passes::LaneLayout::flat;
  const std::string step = has_lanes ? addressing_.lane_step(ref) : "0";
  return addressing_.start(ref) + (step == "0" ? "" : step == "1" ? " + l" : " + l * " + step);
}

std::string SectionWriter::element(Ref ref, const SectionShape& shape) {
  const std::optional<Ref> displacement = kernel_[ref].displacement;
  return fmt::format("({})[{}]", lane_pointer(ref, shape),
                     displacement ? names_[*displacement] : "0");
}

// Whether an instruction may run in a lane that lies outside its axis.
bool SectionWriter::ignores_absent_lanes(Ref ref) const {
  const Instruction& instruction = kernel_[ref];
  if (instruction.kind == Kind::reduce || is_collective(ref)) {
    // Such a lane is a whole row there, whose results go nowhere.
    return kernel_.traversal == passes::Traversal::columns;
  }
  const bool same_in_every_lane = schedule_.layout != passes::LaneLayout::flat &&
                                  instruction.is_plain_access() &&
                                  instruction.address.strides[kernel_.lane_axis()] == 0;
  return instruction.kind == Kind::load && same_in_every_lane;
}

// The condition, if there is one, under which an instruction with effects or an address applies.
std::string SectionWriter::in_use(Ref ref, const SectionShape& shape) const {
  const std::optional<Ref> predicate = kernel_[ref].predicate;
  const bool masked = shape.ragged && shape.lanes > 0 && !ignores_absent_lanes(ref);
  return both(masked ? "valid.has(l)" : "", predicate ? names_[*predicate] : "");
}

std::string SectionWriter::load(Ref ref, const SectionShape& shape) {
  const std::string condition = in_use(ref, shape);
  const auto if_in_use = [&](std::string value, std::string_view type) {
    return condition.empty() ? value : fmt::format("{} ? {} : {}{{}}", condition, value, type);
  };
  const std::string_view type = type_name(kernel_[ref].dtype);
  const auto vector = vector_loads_.find(ref);
  if (vector == vector_loads_.end()) return if_in_use(element(ref, shape), type);
  const auto [first, width, place] = vector->second;
  if (vectors_loaded_.insert(first).second) {
    out_.line("const auto run{} = {};", passes::number(first),
              if_in_use(fmt::format("load_vector<{}>({})", width, lane_pointer(first, shape)),
                        fmt::format("Vector<{}, {}>", type, width)));
  }
  return fmt::format("run{}[{}]", passes::number(first), place);
}

// The two factors of `term`, if it is a product that only `sum` uses.
std::optional<std::string> SectionWriter::factors(const Instruction& sum, Ref term) const {
  const Instruction& product = kernel_[term];
  const bool multiplies = product.op == graph::Op::multiply || product.op == graph::Op::square;
  if (!sum.may_contract || product.kind != Kind::apply || !multiplies || users_[term] > 1 ||
      graph::category(product.dtype) != graph::Category::floating ||
      !std::ranges::binary_search(phase_, term)) {
    return std::nullopt;
  }
  return fmt::format("{}, {}", names_[product.operands.front()], names_[product.operands.back()]);
}

// The float32 that `widening` rounds to bfloat16 and back, if it does.
std::optional<Ref> SectionWriter::rounded_by(const Instruction& widening) const {
  if (widening.op != graph::Op::cast || widening.dtype != float32) return std::nullopt;
  const Instruction& half = kernel_[widening.operands[0]];
  const bool rounds = half.op == graph::Op::cast && half.dtype == bfloat16 &&
                      kernel_[half.operands[0]].dtype == float32 &&
                      std::ranges::binary_search(phase_, widening.operands[0]);
  return rounds ? std::optional(half.operands[0]) : std::nullopt;
}

std::string SectionWriter::bound(Ref ref, const SectionShape& shape) {
  const Instruction& within = kernel_[ref];
  const std::size_t id = passes::number(ref);
  const std::string start = signature_.index(fmt::format("start{}", id), within.address.offset);
  const std::string limit = signature_.index(fmt::format("limit{}", id), within.extent);
  const std::string index =
      fmt::format("{} + ({})", start, strided_offset(text_, within.address, shape.lanes > 0));
  if (!within.displacement) return fmt::format("within({}, {})", index, limit);
  return fmt::format("within({} + {}, i64({}))", index, names_[*within.displacement], limit);
}

std::string SectionWriter::expression(Ref ref, const SectionShape& shape) {
  const Instruction& instruction = kernel_[ref];
  const auto whole_number = [&](std::string_view name, graph::SymInt value) {
    return signature_.integer(fmt::format("{}{}", name, passes::number(ref)), value);
  };
  const std::string condition = in_use(ref, shape);
  if (instruction.kind == Kind::outcome) return shape.result_of(ref);
  if (instruction.kind == Kind::within) return bound(ref, shape);
  if (instruction.kind == Kind::coordinate) {
    const std::string start = whole_number("start", instruction.address.offset);
    return fmt::format("{} + ({})", start,
                       strided_offset(text_, instruction.address, shape.lanes > 0));
  }
  if (instruction.kind == Kind::check) {
    const std::string limit = whole_number("limit", instruction.extent);
    // A thread beyond the last row has reduced nothing, so its index means nothing.
    const std::string reports = both(shape.may_act, condition);
    return fmt::format("check_index({}, {}, {}, {})", names_[instruction.operands[0]], limit,
                       reports.empty() ? "true" : reports, signature_.fault(ref, instruction));
  }
  if (instruction.kind == Kind::load) return load(ref, shape);
  if (draws_together(ref, shape)) return variable(ref) + "_drawn[l]";
  if (const auto wide = rounded_by(instruction))
    return fmt::format("round_to_bf16({})", names_[*wide]);
  if (const auto product = factors(instruction, instruction.operands.back())) {
    return fmt::format("multiply_add({}, {})", *product, names_[instruction.operands[0]]);
  }
  std::vector<std::string_view> operands;
  operands.reserve(instruction.operands.size());
  for (const Ref operand : instruction.operands) operands.emplace_back(names_[operand]);
  if (instruction.by_reciprocal) {
    const Ref divisor = instruction.operands[1];
    return fmt::format("{}({}, {})", info(instruction.op).name, fmt::join(operands, ", "),
                       signature_.reciprocal(variable(divisor) + "_inverse", kernel_[divisor]));
  }
  const std::string name = instruction.custom ? custom_name(kernel_, *instruction.custom)
                                              : function_for(instruction.op, instruction.dtype);
  return fmt::format("{}({})", name, fmt::join(operands, ", "));
}

// The last of a run's stores to be reached moves them all.
void SectionWriter::store_in_run(Ref ref, const SectionShape& shape) {
  const auto [first, width, place] = vector_loads_.at(ref);
  std::vector<std::string_view> values(static_cast<std::size_t>(width));
  for (const auto& [other, run] : vector_loads_) {
    if (run.first != first) continue;
    if (other > ref) return;
    values[static_cast<std::size_t>(run.place)] = names_[kernel_[other].operands[0]];
  }
  out_.line("store_vector({}, Chunk<{}, {}>{{{{{}}}}});", lane_pointer(first, shape),
            type_name(kernel_[ref].dtype), width, fmt::join(values, ", "));
}

void SectionWriter::write_store(Ref ref, const SectionShape& shape) {
  const Instruction& store = kernel_[ref];
  const std::string condition = guarded(both(shape.may_act, in_use(ref, shape)));
  if (const std::string held = shape.hold_back ? shape.hold_back(ref) : ""; !held.empty())
    return out_.line("{}{}", condition, held);
  const std::string& value = names_[store.operands[0]];
  if (store.partials > 0) {
    const auto product = factors(store, store.operands[0]);
    return out_.line("{0}{1}[i][l] = {2}add({3}, {1}[i][l]);", condition, variable(ref),
                     product ? "multiply_" : "", product.value_or(value));
  }
  if (vector_loads_.contains(ref)) return store_in_run(ref, shape);
  const std::string target = element(ref, shape);
  if (store.op == graph::Op::copy) return out_.line("{}{} = {};", condition, target, value);
  const DType given = kernel_[store.operands[0]].dtype;
  const std::string change = fmt::format(
      "[&]({0} old) {{ return cast<{0}>({1}(cast<{2}>(old), cast<{2}>({3}))); }}",
      type_name(store.dtype), info(store.op).name, type_name(graph::compute_dtype(given)), value);
  if (kernel_.in_order) return out_.line("change_in_order(&{}, warp, {});", target, change);
  const bool adds =
      (store.op == graph::Op::add || store.op == graph::Op::add_pairs) && given == store.dtype;
  out_.line("{}{}_atomically(&{}, {}, {});", condition, adds ? info(store.op).name : "change",
            target, signature_.counters(), adds ? value : change);
}

void SectionWriter::declare_partials(Ref store) {
  out_.line("Chunk<{}, {}> {}[{}] = {{}};", type_name(kernel_[store].dtype), schedule_.lanes,
            variable(store), schedule_.items);
}

void SectionWriter::store_partials(Ref store, const SectionShape& shape) {
  const std::string length = signature_.integer("row_length", kernel_.row_length());
  for_each_item(shape, [&] {
    const auto each_lane = out_.unrolled('l', shape.lanes);
    out_.line("{}({})[share * {}] = {}[i][l];", guarded(in_use(store, shape)),
              lane_pointer(store, shape), length, variable(store));
  });
}

// The boolean whose trues `reduce` counts, if it does.
std::optional<Ref> SectionWriter::counted_flag(Ref reduce) const {
  const Ref term = kernel_[reduce].operands[0];
  const bool counts =
      kernel_[reduce].combiner == graph::Combiner::sum && kernel_[term].op == graph::Op::cast &&
      !graph::is_inexact(kernel_[term].dtype) &&
      kernel_[kernel_[term].operands[0]].dtype == bool_ && std::ranges::binary_search(phase_, term);
  return counts ? std::optional(kernel_[term].operands[0]) : std::nullopt;
}

void SectionWriter::write_take(Ref ref, const SectionShape& shape) {
  const std::vector<Ref>& operands = kernel_[ref].operands;
  const std::string condition = guarded(both(shape.may_take, in_use(ref, shape)));
  const std::string state = shape.state_of(ref);
  if (const auto product = factors(kernel_[ref], operands[0])) {
    return out_.line("{0}{1}.value = multiply_add({2}, {1}.value);", condition, state, *product);
  }
  if (const auto flag = counted_flag(ref))
    return out_.line("{}count_if({}, {}.value);", condition, names_[*flag], state);
  out_.line("{}{}.take({}{});", condition, state, names_[operands[0]],
            operands.size() > 1 ? ", " + names_[operands[1]] : "");
}

void SectionWriter::write_statement(Ref ref, const SectionShape& shape) {
  const Instruction& instruction = kernel_[ref];
  const auto operand = [&](std::size_t i) -> const std::string& {
    return names_[instruction.operands[i]];
  };
  if (instruction.kind == Kind::parameter) {
    names_[ref] = signature_.number(variable(ref), instruction);
  } else if (instruction.kind == Kind::reduce) {
    write_take(ref, shape);
  } else if (is_collective(ref)) {
    out_.line("{}{} = {};", guarded(in_use(ref, shape)), names_[ref], operand(0));
  } else if (moves_chunks(ref, shape)) {
    if (instruction.kind == Kind::store) out_.line("{} = {};", names_[ref], operand(0));
  } else if (instruction.kind == Kind::store) {
    write_store(ref, shape);
  } else if (names_[ref].empty()) {
    out_.line("const {} {} = {};", type_name(instruction.dtype), variable(ref),
              expression(ref, shape));
    names_[ref] = variable(ref);
  } else {
    out_.line("{} = {};", names_[ref], expression(ref, shape));
  }
}

}  // namespace sinter::cuda
