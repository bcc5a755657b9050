#include "calls/attention/causal_masks.hpp"

#include <bit>

#include "passes/ir/coordinates.hpp"

namespace sinter::calls {
namespace {

using graph::Op;
using passes::Coordinates;
using passes::Index;

// Zeros and ones: `inside` where `side` is at least 0, and `outside` elsewhere.
struct HalfPlane {
  Index side;
  bool inside, outside;
};

// Follows the formula of a mask, such as `tri(n)` or `arange(m) <= arange(n)(_, newaxis) + k`.
class MaskReader {
 public:
  explicit MaskReader(const passes::Program& program) : program_(program) {}

  std::optional<HalfPlane> flags(ValueId id, const Coordinates& at) {
    const passes::Value& value = program_[id];
    if (++visits_ > most_visits) return std::nullopt;
    if (is<graph::Constant>(value.primitive)) {
      const double number = read(id);
      if (number != 0 && number != 1) return std::nullopt;
      return HalfPlane{0, number == 1, number == 1};
    }
    const auto operand = [&](std::size_t position) {
      return flags(value.operands[position], beneath(value, position, at));
    };
    if (graph::is_view(value.primitive) || applies(value, Op::cast) || applies(value, Op::copy))
      return operand(0);
    if (const std::optional side = comparison(value, at)) return HalfPlane{*side, true, false};
    if (!is<graph::Map>(value.primitive)) return std::nullopt;

    const std::optional first = operand(0);
    if (!first) return std::nullopt;
    const auto choose = [&](std::optional<bool> if_one, std::optional<bool> if_zero) {
      if (!if_one || !if_zero) return std::optional<HalfPlane>();
      return std::optional(HalfPlane{first->side, first->inside ? *if_one : *if_zero,
                                     first->outside ? *if_one : *if_zero});
    };
    const auto constant = [&](std::size_t position) {
      const std::optional any = operand(position);
      return any && any->inside == any->outside ? std::optional(any->inside) : std::nullopt;
    };
    if (applies(value, Op::invert) && value.dtype == bool_) return choose(false, true);
    if (applies(value, Op::select)) return choose(constant(1), constant(2));
    if (!applies(value, Op::equal) && !applies(value, Op::not_equal)) return std::nullopt;
    const std::optional other = constant(1);
    if (!other) return std::nullopt;
    return choose(*other == applies(value, Op::equal), *other != applies(value, Op::equal));
  }

  void pin_numbers() const {
    for (const ValueId constant : constants_) pin(program_, constant);
  }

 private:
  // Together these keep every sum within 32 bits.
  static constexpr int most_visits = 64;
  static constexpr std::int64_t largest = 1 << 24;

  double read(ValueId constant) {
    constants_.push_back(constant);
    return real_number(program_[constant]);
  }

  Coordinates beneath(const passes::Value& value, std::size_t position, const Coordinates& at) {
    return operand_coordinates(value, program_[value.operands[position]], at);
  }

  std::optional<Index> comparison(const passes::Value& value, const Coordinates& at) {
    if (!applies(value, Op::less) && !applies(value, Op::less_equal)) return std::nullopt;
    const std::optional gap = sum(value, at, -1);
    if (!gap) return std::nullopt;
    return *gap * -1 + (applies(value, Op::less) ? -1 : 0);
  }

  // The first operand, plus `sign` times the second.
  std::optional<Index> sum(const passes::Value& value, const Coordinates& at, int sign) {
    const std::optional a = integers(value.operands[0], beneath(value, 0, at));
    const std::optional b = integers(value.operands[1], beneath(value, 1, at));
    return a && b ? std::optional(*a + *b * sign) : std::nullopt;
  }

  std::optional<Index> integers(ValueId id, const Coordinates& at) {
    const passes::Value& value = program_[id];
    if (++visits_ > most_visits || (value.dtype != int64 && value.dtype != int32))
      return std::nullopt;
    if (is<graph::Iota>(value.primitive) && value.size() <= largest)
      return passes::flatten(at, value.shape);
    if (is<graph::Constant>(value.primitive) && std::abs(read(id)) <= largest)
      return static_cast<std::int64_t>(real_number(value));
    if (graph::is_view(value.primitive) || applies(value, Op::cast))
      return integers(value.operands[0], beneath(value, 0, at));
    if (applies(value, Op::add)) return sum(value, at, 1);
    return applies(value, Op::subtract) ? sum(value, at, -1) : std::nullopt;
  }

  const passes::Program& program_;
  std::vector<ValueId> constants_;
  int visits_ = 0;
};

}  // namespace

double real_number(const passes::Value& constant) {
  const graph::Literal& number = std::get<graph::Constant>(constant.primitive).value;
  const std::uint64_t bits = graph::is_half(constant.dtype)
                                 ? graph::widened(number, constant.dtype).bits[0]
                                 : number.bits[0];
  switch (graph::compute_dtype(constant.dtype)) {
    case float64: return std::bit_cast<double>(bits);
    case float32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case int64: return static_cast<double>(static_cast<std::int64_t>(bits));
    case int32: return static_cast<std::int32_t>(bits);
    default: return bits <= 1 && number.bits[1] == 0 ? static_cast<double>(bits) : std::nan("");
  }
}

void pin(const passes::Program& program, ValueId constant) {
  const passes::Number number = number_in(program[constant]);
  matches(program, number, {number.value});
}

bool is_causal(const passes::Program& program, ValueId mask, bool shown, const Shape& scores) {
  if (scores.size() < 2 || scores.end()[-2] == 1 || program.lengths.any_varies(scores))
    return false;
  const Coordinates at = passes::variables(scores);
  MaskReader reader(program);
  const std::optional plane = reader.flags(mask, passes::broadcast_from(program[mask].shape, at));
  if (!plane || plane->inside == plane->outside) return false;
  const Index seen = plane->inside == shown ? plane->side : plane->side * -1 + -1;
  if (seen != at.end()[-2] + at.end()[-1] * -1 + (scores.end()[-1] - scores.end()[-2]))
    return false;
  reader.pin_numbers();
  return true;
}

}  // namespace sinter::calls
