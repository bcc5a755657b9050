#include "backend/cuda/section_writer.hpp"

#include <algorithm>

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
  return shape.lanes > 0 && kernel_[ref].accesses_memory() && !kernel_[ref].displacement;
}

std::string SectionWriter::declare_result(Ref ref, const SectionShape& shape) {
  const std::string_view type = type_name(kernel_[ref].dtype);
  out_.line("{} {}{};",
            shape.lanes > 0 ? fmt::format("Chunk<{}, {}>", type, shape.lanes) : std::string(type),
            variable(ref), shape.items > 0 ? fmt::format("[{}]", shape.items) : "");
  return names_[ref] =
             variable(ref) + (shape.items > 0 ? "[i]" : "") + (shape.lanes > 0 ? "[l]" : "");
}

void SectionWriter::declare(const Section& section, const SectionShape& shape) {
  for (const Ref ref : section.code) {
    if (kernel_[ref].kind == Kind::reduce) continue;
    names_[ref].clear();
    if (moves_chunks(ref, shape) || (shape.lanes > 0 && outlives_section_[ref]))
      declare_result(ref, shape);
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
  std::vector<Ref> loads;
  std::vector<Ref> stores;
  for (const Ref ref : section.code) {
    if (moves_chunks(ref, shape)) (kernel_[ref].kind == Kind::load ? loads : stores).push_back(ref);
  }
  if (!loads.empty()) for_each_item(shape, [&] { write_transfers(loads, shape); });
  for_each_item(shape, [&] {
    {
      const auto each_lane = out_.unrolled('l', shape.lanes);
      for (const Ref ref : section.code) write_statement(ref, shape);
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

std::string SectionWriter::expression(Ref ref, const SectionShape& shape) {
  const Instruction& instruction = kernel_[ref];
  if (instruction.kind == Kind::coordinate) {
    const std::string start =
        signature_.number(fmt::format("start{}", passes::number(ref)), int64,
                          graph::make_literal(instruction.address.offset, int64));
    return fmt::format("{} + ({})", start, offset(instruction, shape.lanes > 0));
  }
  if (instruction.kind == Kind::load) {
    if (!schedule_.ragged || shape.lanes == 0) return element(ref, shape);
    return fmt::format("l < valid ? {} : {}{{}}", element(ref, shape),
                       type_name(instruction.dtype));
  }
  std::vector<std::string_view> operands;
  for (const Ref operand : instruction.operands) operands.emplace_back(names_[operand]);
  if (instruction.op == graph::Op::cast) {
    return fmt::format("cast<{}>({})", type_name(instruction.dtype), operands[0]);
  }
  return fmt::format("{}({})", info(instruction.op).name, fmt::join(operands, ", "));
}

void SectionWriter::write_statement(Ref ref, const SectionShape& shape) {
  const Instruction& instruction = kernel_[ref];
  const std::string_view lane_is_valid = schedule_.ragged && shape.lanes > 0 ? "l < valid" : "";
  const auto operand = [&](std::size_t i) -> const std::string& {
    return names_[instruction.operands[i]];
  };
  if (instruction.kind == Kind::parameter) {
    names_[ref] = signature_.number(variable(ref), instruction.dtype, instruction.literal);
  } else if (instruction.kind == Kind::reduce) {
    out_.line("{}{}.take({}{});", guarded(lane_is_valid), shape.state_of(ref), operand(0),
              instruction.operands.size() > 1 ? ", " + operand(1) : "");
  } else if (moves_chunks(ref, shape)) {
    if (instruction.kind == Kind::store) out_.line("{} = {};", names_[ref], operand(0));
  } else if (instruction.kind == Kind::store) {
    out_.line("{}{} = {};", guarded(both(shape.may_store, lane_is_valid)), element(ref, shape),
              operand(0));
  } else if (names_[ref].empty()) {
    out_.line("const {} {} = {};", type_name(instruction.dtype), variable(ref),
              expression(ref, shape));
    names_[ref] = variable(ref);
  } else {
    out_.line("{} = {};", names_[ref], expression(ref, shape));
  }
}

}  // namespace sinter::cuda
