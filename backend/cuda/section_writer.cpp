#include "backend/cuda/section_writer.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

namespace sinter::cuda {
namespace {

using passes::Instruction;
using passes::Ref;
using passes::Section;
using Kind = Instruction::Kind;

std::string variable(Ref ref) { return fmt::format("v{}", passes::number(ref)); }

std::string guarded(std::string_view condition) {
  return condition.empty() ? "" : fmt::format("if ({}) ", condition);
}

std::string both(std::string_view a, std::string_view b) {
  return fmt::format("{}{}{}", a, a.empty() || b.empty() ? "" : " && ", b);
}

}  // namespace

SectionWriter::SectionWriter(const passes::KernelStep& step, const std::vector<Section>& sections,
                             Signature& signature, SourceWriter& out)
    : kernel_(step.kernel),
      schedule_(std::get<passes::GpuSchedule>(step.schedule)),
      signature_(signature),
      out_(out),
      outlives_section_(kernel_.code.size()),
      names_(kernel_.code.size()) {
  for (const Section& section : sections) {
    for (const Ref ref : section.code) {
      kernel_[ref].for_each_input([&](Ref input) {
        if (!std::ranges::binary_search(section.code, input)) outlives_section_[input] = true;
      });
    }
  }
}

bool SectionWriter::moves_chunks(Ref ref, const SectionShape& shape) const {
  return shape.lanes > 0 && kernel_[ref].is_plain_access();
}

std::string SectionWriter::declare_result(Ref ref, const SectionShape& shape) {
  const std::string_view type = type_name(kernel_[ref].dtype);
  out_.line("{} {}{};",
            shape.lanes > 0 ? fmt::format("Chunk<{}, {}>", type, shape.lanes) : std::string(type),
            variable(ref), shape.items > 0 ? fmt::format("[{}]", shape.items) : "");
  return names_[ref] =
             variable(ref) + (shape.items > 0 ? "[i]" : "") + (shape.lanes > 0 ? "[l]" : "");
}

SectionWriter::Phases SectionWriter::phases(const Section& section,
                                            const SectionShape& shape) const {
  if (shape.lanes == 0) return {section.code};
  const auto ends_phase = [&](Ref ref) {
    return kernel_[ref].kind == Kind::load || kernel_[ref].kind == Kind::scan;
  };

  // Loads and scans go as early as they can.
  std::map<Ref, std::size_t> phase_of;
  std::size_t last = 0;
  for (const Ref ref : section.code) {
    std::size_t earliest = 0;
    kernel_[ref].for_each_input([&](Ref input) {
      if (phase_of.contains(input))
        earliest = std::max(earliest, phase_of[input] + (ends_phase(input) ? 1 : 0));
    });
    phase_of[ref] = earliest;
    last = std::max(last, earliest + (ends_phase(ref) ? 1 : 0));
  }
  // The rest go as late as they can, which holds the fewest registers.
  Phases all(last + 1);
  std::map<Ref, std::size_t> first_needed;
  for (const Ref ref : section.code | std::views::reverse) {
    const std::size_t phase =
        ends_phase(ref) ? phase_of[ref] : first_needed.try_emplace(ref, last).first->second;
    all[phase].insert(all[phase].begin(), ref);
    kernel_[ref].for_each_input([&](Ref input) {
      std::size_t& needed = first_needed.try_emplace(input, last).first->second;
      needed = std::min(needed, phase);
    });
  }
  return all;
}

void SectionWriter::declare(const Phases& phases, const SectionShape& shape) {
  passes::Table<Ref, bool> seen_later = outlives_section_;
  for (const std::vector<Ref>& phase : phases | std::views::reverse) {
    for (const Ref ref : phase) {
      const Kind kind = kernel_[ref].kind;
      if (kind == Kind::reduce) continue;
      names_[ref].clear();
      if (shape.lanes > 0 && (seen_later[ref] || moves_chunks(ref, shape) || kind == Kind::scan))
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
  const auto if_in_range = out_.block(fmt::format("if ({})", shape.in_range));
  shape.write_coordinates();
  body();
}

void SectionWriter::write(const Section& section, const SectionShape& shape) {
  if (section.code.empty()) return;
  const auto is_scan = [&](Ref ref) { return kernel_[ref].kind == Kind::scan; };
  const Phases all = phases(section, shape);
  declare(all, shape);
  auto scans_left = std::ranges::count_if(section.code, is_scan);
  for (const std::vector<Ref>& phase : all) {
    for (const Ref scan : phase | std::views::filter(is_scan)) {
      const auto each_item = out_.unrolled('i', shape.items);
      const auto each_lane = out_.unrolled('l', shape.lanes);
      out_.line("{} = {};", names_[scan], shape.identity_of(scan));
    }
    write_phase(phase, shape);
    for (const Ref scan : phase | std::views::filter(is_scan))
      shape.write_scan(scan, --scans_left == 0);
  }
}

void SectionWriter::write_phase(const std::vector<Ref>& phase, const SectionShape& shape) {
  if (phase.empty()) return;
  std::vector<Ref> loads;
  std::vector<Ref> stores;
  for (const Ref ref : phase) {
    if (moves_chunks(ref, shape)) (kernel_[ref].kind == Kind::load ? loads : stores).push_back(ref);
  }
  for_each_item(shape, [&] {
    if (!loads.empty()) write_transfers(loads, shape);
    if (phase.size() > loads.size()) {
      const auto each_lane = out_.unrolled('l', shape.lanes);
      for (const Ref ref : phase) write_statement(ref, shape);
    }
    if (stores.empty()) return;
    const auto if_storing = shape.may_store.empty()
                                ? SourceWriter::Block()
                                : out_.block(fmt::format("if ({})", shape.may_store));
    write_transfers(stores, shape);
  });
}

void SectionWriter::write_transfers(const std::vector<Ref>& accesses, const SectionShape& shape) {
  const auto write_all = [&](bool whole) {
    for (const Ref ref : accesses) write_transfer(ref, shape, whole);
  };
  if (!schedule_.ragged) return write_all(true);
  {
    const auto if_whole = out_.block(fmt::format("if (valid == {})", shape.lanes));
    write_all(true);
  }
  const auto otherwise = out_.block("else");
  write_all(false);
}

void SectionWriter::write_transfer(Ref ref, const SectionShape& shape, bool whole) {
  const Instruction& access = kernel_[ref];
  const std::string chunk = variable(ref) + (shape.items > 0 ? "[i]" : "");
  const std::string start =
      fmt::format("{} + ({})", signature_.array(ref, access), offset(access, false));
  const bool as_vector = whole && shape.lanes > 1 && is_vector_access(kernel_, access, shape.lanes);
  const std::string how =
      as_vector ? ""
                : fmt::format(", {}{}", signature_.stride(access.address, kernel_.lane_axis()),
                              whole ? "" : ", valid");
  const char* manner = as_vector ? "vector" : "strided";
  if (access.kind == Kind::load) {
    out_.line("{} = load_{}<{}>({}{});", chunk, manner, shape.lanes, start, how);
  } else {
    out_.line("store_{}({}, {}{});", manner, start, chunk, how);
  }
}

std::string SectionWriter::offset(const Instruction& instruction, bool with_lane) {
  std::vector<std::string> terms;
  for (std::size_t axis = 0; axis < kernel_.extents.size(); ++axis) {
    const std::string stride = signature_.stride(instruction.address, axis);
    if (stride == "0") continue;
    const std::string coordinate = with_lane && axis == kernel_.lane_axis()
                                       ? fmt::format("(c{} + l)", axis)
                                       : fmt::format("c{}", axis);
    terms.push_back(stride == "1" ? coordinate : fmt::format("{} * {}", coordinate, stride));
  }
  return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
}

std::string SectionWriter::element(Ref ref, const SectionShape& shape) {
  const Instruction& access = kernel_[ref];
  return fmt::format("{}[{}{}]", signature_.array(ref, access), offset(access, shape.lanes > 0),
                     access.displacement ? " + " + names_[*access.displacement] : "");
}

// The condition, if there is one, under which an instruction with effects or an address applies.
std::string SectionWriter::in_use(Ref ref, const SectionShape& shape) const {
  const std::optional<Ref> guard = kernel_[ref].guard;
  return both(schedule_.ragged && shape.lanes > 0 ? "l < valid" : "", guard ? names_[*guard] : "");
}

std::string SectionWriter::bound(Ref ref, const SectionShape& shape) {
  const Instruction& within = kernel_[ref];
  const std::size_t id = passes::number(ref);
  const std::string start = signature_.index(fmt::format("start{}", id), within.address.offset);
  const std::string limit = signature_.index(fmt::format("limit{}", id), within.extent);
  const std::string index = fmt::format("{} + ({})", start, offset(within, shape.lanes > 0));
  if (!within.displacement) return fmt::format("within({}, {})", index, limit);
  return fmt::format("within({} + {}, i64({}))", index, names_[*within.displacement], limit);
}

std::string SectionWriter::expression(Ref ref, const SectionShape& shape) {
  const Instruction& instruction = kernel_[ref];
  const auto whole_number = [&](std::string_view name, std::int64_t value) {
    return signature_.number(fmt::format("{}{}", name, passes::number(ref)), int64,
                             graph::make_literal(value, int64));
  };
  const std::string condition = in_use(ref, shape);
  if (instruction.kind == Kind::within) return bound(ref, shape);
  if (instruction.kind == Kind::coordinate) {
    const std::string start = whole_number("start", instruction.address.offset);
    return fmt::format("{} + ({})", start, offset(instruction, shape.lanes > 0));
  }
  if (instruction.kind == Kind::check) {
    const std::string limit = whole_number("limit", instruction.extent);
    return fmt::format("check_index({}, {}, {}, {})", names_[instruction.operands[0]], limit,
                       condition.empty() ? "true" : condition, signature_.fault(ref, instruction));
  }
  if (instruction.kind == Kind::load) {
    if (condition.empty()) return element(ref, shape);
    return fmt::format("{} ? {} : {}{{}}", condition, element(ref, shape),
                       type_name(instruction.dtype));
  }
  std::vector<std::string_view> operands;
  operands.reserve(instruction.operands.size());
  for (const Ref operand : instruction.operands) operands.emplace_back(names_[operand]);
  if (instruction.op == graph::Op::cast) {
    return fmt::format("cast<{}>({})", type_name(instruction.dtype), operands[0]);
  }
  return fmt::format("{}({})", info(instruction.op).name, fmt::join(operands, ", "));
}

void SectionWriter::write_store(Ref ref, const SectionShape& shape) {
  const Instruction& store = kernel_[ref];
  const std::string condition = guarded(both(shape.may_store, in_use(ref, shape)));
  const std::string target = element(ref, shape);
  const std::string& value = names_[store.operands[0]];
  if (store.op == graph::Op::copy) return out_.line("{}{} = {};", condition, target, value);
  const DType given = kernel_[store.operands[0]].dtype;
  const std::string change = fmt::format(
      "[&]({0} old) {{ return cast<{0}>({1}(cast<{2}>(old), cast<{2}>({3}))); }}",
      type_name(store.dtype), info(store.op).name, type_name(graph::compute_dtype(given)), value);
  if (kernel_.in_order) return out_.line("change_in_order(&{}, warp, {});", target, change);
  const bool adds = store.op == graph::Op::add && given == store.dtype;
  out_.line("{}{}_atomically(&{}, {}, {});", condition, adds ? "add" : "change", target,
            signature_.counters(), adds ? value : change);
}

void SectionWriter::write_statement(Ref ref, const SectionShape& shape) {
  const Instruction& instruction = kernel_[ref];
  const auto operand = [&](std::size_t i) -> const std::string& {
    return names_[instruction.operands[i]];
  };
  if (instruction.kind == Kind::parameter) {
    names_[ref] = signature_.number(variable(ref), instruction.dtype, instruction.literal);
  } else if (instruction.kind == Kind::reduce) {
    out_.line("{}{}.take({}{});", guarded(in_use(ref, shape)), shape.state_of(ref), operand(0),
              instruction.operands.size() > 1 ? ", " + operand(1) : "");
  } else if (instruction.kind == Kind::scan) {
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
