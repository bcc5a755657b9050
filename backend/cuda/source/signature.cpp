#include "backend/cuda/source/signature.hpp"

#include <bit>

#include "backend/cuda/source/source_writer.hpp"

namespace sinter::cuda {
namespace {

Argument whole_number(graph::SymInt value, std::size_t size) {
  if (value.varies()) return {.kind = Argument::Kind::offset, .size = size, .offset = value};
  return {.size = size, .bytes = {{static_cast<std::uint64_t>(value.planned()), 0}}};
}

}  // namespace

// Granlund and Montgomery's round-up method. Narrow integers are divided in 32 bits.
graph::Literal reciprocal_of(const graph::Literal& number, DType dtype) {
  __extension__ using Wide = unsigned __int128;
  const std::uint64_t by =
      std::max<std::uint64_t>(number.bits[0] & (~0ULL >> (64 - 8 * itemsize(dtype))), 1);
  const auto shift = static_cast<std::uint64_t>(std::bit_width(by - 1));
  const Wide excess = (Wide{1} << shift) - by;
  return {
      {static_cast<std::uint64_t>((excess << (itemsize(dtype) == 8 ? 64 : 32)) / by) + 1, shift}};
}

std::string Signature::declare(std::string_view type, std::string name, const Argument& argument) {
  if (names_.insert(name).second) {
    declarations_.push_back(fmt::format("{} {}", type, name));
    arguments_.push_back(argument);
  }
  return name;
}

std::string Signature::number(std::string name, const passes::Instruction& parameter) {
  return number(std::move(name),
                passes::Number{parameter.literal, parameter.dtype, parameter.variable});
}

std::string Signature::number(std::string name, const passes::Number& number) {
  return declare(type_name(number.dtype), std::move(name),
                 {.kind = number.variable ? Argument::Kind::number : Argument::Kind::bytes,
                  .size = static_cast<std::size_t>(itemsize(number.dtype)),
                  .bytes = number.value,
                  .number = number.variable.value_or(graph::NumberId())});
}

std::string Signature::reciprocal(std::string name, const passes::Instruction& parameter) {
  return declare("Reciprocal", std::move(name),
                 {.kind = parameter.variable ? Argument::Kind::reciprocal : Argument::Kind::bytes,
                  .size = sizeof(graph::Literal),
                  .bytes = reciprocal_of(parameter.literal, parameter.dtype),
                  .number = parameter.variable.value_or(graph::NumberId()),
                  .dtype = parameter.dtype});
}

std::string Signature::index(std::string name, graph::SymInt value) {
  return declare("Index", std::move(name), whole_number(value, wide_index_ ? 8 : 4));
}

std::string Signature::integer(std::string name, graph::SymInt value) {
  return declare("i64", std::move(name), whole_number(value, 8));
}

std::string Signature::divisor(std::string name, std::int64_t extent) {
  const auto by = static_cast<std::uint64_t>(extent);
  graph::Literal fields{{by, 0}};
  if (!wide_index_) {
    const auto [multiplier, shift] = reciprocal_of(fields, uint32).bits;
    fields.bits = {by | (multiplier << 32), shift};
  }
  return declare("Divisor<Index>", std::move(name),
                 {.size = wide_index_ ? 8U : 12U, .bytes = fields});
}

std::string Signature::array(passes::Ref ref, const passes::Instruction& access) {
  const bool loads = access.kind == passes::Instruction::Kind::load;
  return declare(
      fmt::format("{}{}*", loads ? "const " : "", type_name(access.dtype)),
      fmt::format("{}{}", loads ? "in" : "out", passes::number(ref)),
      {.kind = Argument::Kind::array, .array = access.array, .offset = access.address.offset});
}

std::string Signature::pointer(std::string_view type, std::string name, const Argument& where) {
  return declare(fmt::format("{}*", type), std::move(name), where);
}

std::string Signature::workspace(std::string name, std::int64_t offset) {
  return declare("u8*", std::move(name), {.kind = Argument::Kind::workspace, .offset = offset});
}

std::string Signature::counters() {
  return declare("u32*", "counters", {Argument::Kind::counters});
}

std::string Signature::pass_steps() {
  return declare("i32", "steps", {.kind = Argument::Kind::pass_steps, .size = 4});
}

std::string Signature::is_last_pass() {
  return declare("i32", "is_last_pass", {.kind = Argument::Kind::is_last_pass, .size = 4});
}

std::string Signature::fault(passes::Ref ref, const passes::Instruction& check) {
  const std::string record = declare("Fault*", fmt::format("fault{}", passes::number(ref)),
                                     {.kind = Argument::Kind::fault_record, .array = check.array});
  return record + ", " +
         declare("u64", fmt::format("serial{}", passes::number(ref)),
                 {.kind = Argument::Kind::fault_serial, .array = check.array});
}

std::string Signature::stride(const passes::Affine& address, std::size_t axis) {
  const std::int64_t value = address.strides[axis];
  if (value >= 0 && value <= longest_literal_stride_) return std::to_string(value);
  const std::size_t set =
      stride_sets_.try_emplace(address.strides, stride_sets_.size()).first->second;
  return index(fmt::format("stride{}_{}", set, axis), value);
}

}  // namespace sinter::cuda
