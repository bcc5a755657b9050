// Every elementwise op and reduction. An op's arithmetic is the function of the same name in
// graph/scalar/.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graph/base/dtypes.hpp"

namespace sinter::graph {

/// What happens to the operands' common dtype before the op sees it.
enum class Promote : std::uint8_t {
  none,
  to_number,   ///< bool becomes int8.
  to_inexact,  ///< An integer becomes float32 if that holds it, or else float64.
  to_float64,  ///< An integer becomes float64.
};

/// The dtype of the result, given that of the operands.
enum class Yields : std::uint8_t { same, boolean, real, complex };

// Columns: name, arity, the categories it accepts after promotion (boolean, integer, floating,
// complex), promotion, result, and its rough cost in GPU instructions on float32.
// clang-format off
#define SINTER_OPS(X)                                  \
  X(add,          2, "bifc", none,       same,     1)  \
  X(subtract,     2, " ifc", none,       same,     1)  \
  X(multiply,     2, "bifc", none,       same,     1)  \
  X(divide,       2, "  fc", to_float64, same,    10)  \
  X(floor_divide, 2, " if ", to_number,  same,    60)  \
  X(remainder,    2, " if ", to_number,  same,    50)  \
  X(fmod,         2, " if ", to_number,  same,    50)  \
  X(pow,          2, " ifc", to_number,  same,    70)  \
  X(maximum,      2, "bifc", none,       same,     2)  \
  X(minimum,      2, "bifc", none,       same,     2)  \
  X(atan2,        2, "  f ", to_inexact, same,    50)  \
  X(hypot,        2, "  f ", to_inexact, same,    25)  \
  X(copysign,     2, "  f ", to_inexact, same,     1)  \
  X(nextafter,    2, "  f ", to_inexact, same,    15)  \
  X(scale_by_2,   2, "  f ", to_inexact, same,    20)  \
  X(from_parts,   2, "  f ", to_inexact, complex,  0)  \
  X(add_pairs,    2, "   c", none,       same,     2)  \
  X(high_product, 2, " i  ", none,       same,     8)  \
  X(product_rest, 2, "  f ", to_inexact, same,     1)  \
  X(chain,        2, "  fc", to_inexact, same,     3)  \
  X(log_near_1,   2, "  f ", to_inexact, same,    10)  \
  X(equal,        2, "bifc", none,       boolean,  1)  \
  X(not_equal,    2, "bifc", none,       boolean,  1)  \
  X(less,         2, "bifc", none,       boolean,  1)  \
  X(less_equal,   2, "bifc", none,       boolean,  1)  \
  X(sorts_before, 2, "bifc", none,       boolean,  2)  \
  X(bitwise_and,  2, "bi  ", none,       same,     1)  \
  X(bitwise_or,   2, "bi  ", none,       same,     1)  \
  X(bitwise_xor,  2, "bi  ", none,       same,     1)  \
  X(left_shift,   2, " i  ", to_number,  same,     2)  \
  X(right_shift,  2, " i  ", to_number,  same,     2)  \
  X(invert,       1, "bi  ", none,       same,     1)  \
  X(negate,       1, " ifc", none,       same,     1)  \
  X(abs,          1, "bifc", none,       real,     1)  \
  X(sign,         1, " ifc", none,       same,     4)  \
  X(square,       1, " ifc", to_number,  same,     1)  \
  X(reciprocal,   1, " ifc", to_number,  same,     8)  \
  X(sqrt,         1, "  fc", to_inexact, same,     8)  \
  X(rsqrt,        1, "  fc", to_inexact, same,     4)  \
  X(rsqrt_cubed,  1, "  f ", to_inexact, same,     3)  \
  X(cbrt,         1, "  f ", to_inexact, same,    20)  \
  X(exp,          1, "  fc", to_inexact, same,    10)  \
  X(exp2,         1, "  fc", to_inexact, same,     5)  \
  X(exp10,        1, "  fc", to_inexact, same,    12)  \
  X(expm1,        1, "  fc", to_inexact, same,    25)  \
  X(log,          1, "  fc", to_inexact, same,    25)  \
  X(log2,         1, "  fc", to_inexact, same,    25)  \
  X(log10,        1, "  fc", to_inexact, same,    25)  \
  X(log1p,        1, "  fc", to_inexact, same,    25)  \
  X(sin,          1, "  fc", to_inexact, same,    80)  \
  X(cos,          1, "  fc", to_inexact, same,    80)  \
  X(tan,          1, "  fc", to_inexact, same,    80)  \
  X(asin,         1, "  fc", to_inexact, same,    25)  \
  X(acos,         1, "  fc", to_inexact, same,    25)  \
  X(atan,         1, "  fc", to_inexact, same,    25)  \
  X(sinh,         1, "  fc", to_inexact, same,    25)  \
  X(cosh,         1, "  fc", to_inexact, same,    15)  \
  X(tanh,         1, "  fc", to_inexact, same,    18)  \
  X(asinh,        1, "  fc", to_inexact, same,    45)  \
  X(acosh,        1, "  fc", to_inexact, same,    45)  \
  X(atanh,        1, "  fc", to_inexact, same,    35)  \
  X(sinc,         1, "   c", none,       same,    80)  \
  X(erf,          1, "  f ", to_inexact, same,    25)  \
  X(erfc,         1, "  f ", to_inexact, same,    45)  \
  X(ndtri,        1, "  f ", to_inexact, same,    45)  \
  X(mantissa,     1, "  f ", to_inexact, same,    12)  \
  X(exponent,     1, "  f ", to_inexact, same,    12)  \
  X(floor,        1, "  f ", none,       same,     2)  \
  X(ceil,         1, "  f ", none,       same,     2)  \
  X(trunc,        1, "  f ", none,       same,     2)  \
  X(round,        1, "  fc", to_inexact, same,     2)  \
  X(isnan,        1, "  fc", to_inexact, boolean,  1)  \
  X(isinf,        1, "  fc", to_inexact, boolean,  1)  \
  X(isfinite,     1, "  fc", to_inexact, boolean,  1)  \
  X(lacks_root,   1, "  f ", to_inexact, boolean,  2)  \
  X(signbit,      1, "  f ", to_inexact, boolean,  1)  \
  X(real,         1, "   c", none,       real,     0)  \
  X(imag,         1, "   c", none,       real,     0)  \
  X(conj,         1, "   c", none,       same,     1)  \
  X(erfcx,        1, "  f ", to_inexact, same,    40)  \
  X(erfinv,       1, "  f ", to_inexact, same,    35)  \
  X(gamma,        1, "  f ", to_inexact, same,    60)  \
  X(gammaln,      1, "  f ", to_inexact, same,    70)  \
  X(digamma,      1, "  f ", to_inexact, same,    70)  \
  X(polygamma,    2, "  f ", to_inexact, same,   500)  \
  X(betaln,       2, "  f ", to_inexact, same,   400)  \
  X(gammainc,     2, "  f ", to_inexact, same,  1000)  \
  X(gammaincc,    2, "  f ", to_inexact, same,  1000)  \
  X(betainc,      3, "  f ", to_inexact, same,  2000)  \
  X(jn,           2, "  f ", to_inexact, same,   150)  \
  X(yn,           2, "  f ", to_inexact, same,   150)  \
  X(i0e,          1, "  f ", to_inexact, same,    40)  \
  X(i1e,          1, "  f ", to_inexact, same,    40)  \
  X(k0e,          1, "  f ", to_inexact, same,    60)  \
  X(k1e,          1, "  f ", to_inexact, same,    60)  \
  X(draw_gamma,   2, "  f ", to_inexact, same,   250)  \
  X(draw_poisson, 2, "  f ", to_inexact, same,   400)  \
  X(draw_binomial,3, "  f ", to_inexact, same,   600)
// clang-format on

/// An elementwise op. The first four only move values, and so work on every dtype.
enum class Op : std::uint8_t {
  copy,
  cast,
  bit_cast,  ///< To a dtype of the same width.
  select,
  draw,    ///< Random uint32 or uint64, from a key, a stream and a position that are all int64.
  custom,  ///< A user's `CustomFunction`, which has its own arity and dtypes.
#define SINTER_ENUMERATOR(name, ...) name,
  SINTER_OPS(SINTER_ENUMERATOR)
#undef SINTER_ENUMERATOR
};

/// One row of the table.
struct OpInfo {
  std::string_view name;
  int arity;
  std::string_view categories;
  Promote promote;
  Yields yields;
  int cost;

  constexpr bool accepts(Category category) const {
    return categories[static_cast<std::size_t>(category)] != ' ';
  }
};

inline constexpr OpInfo op_table[] = {{"copy", 1, "bifc", Promote::none, Yields::same, 0},
                                      {"cast", 1, "bifc", Promote::none, Yields::same, 1},
                                      {"bit_cast", 1, "bifc", Promote::none, Yields::same, 0},
                                      {"select", 3, "bifc", Promote::none, Yields::same, 1},
                                      {"draw", 3, " i  ", Promote::none, Yields::same, 8},
                                      {"custom", 0, "bif ", Promote::none, Yields::same, 40},
#define SINTER_ROW(name, arity, categories, promote, yields, cost) \
  {#name, arity, categories, Promote::promote, Yields::yields, cost},
                                      SINTER_OPS(SINTER_ROW)
#undef SINTER_ROW
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }

constexpr bool only_moves(Op op) { return op <= Op::select; }

/// Rough GPU instructions for one element, given the dtype of the last operand.
inline int cost(Op op, DType operand) {
  const int base = info(op).cost;
  if (only_moves(op)) return base;
  const int for_width = base > 2 && itemsize(real_dtype(operand)) == 8 ? 2 : 1;
  if (!is_complex(operand)) return base * for_width + (is_half(operand) ? 2 : 0);
  // Beyond arithmetic, a complex function takes several real ones, often a sine and a cosine.
  const bool divides = op == Op::divide || op == Op::reciprocal;
  return 6 * base * for_width + (op == Op::abs ? 25 : base > 2 && !divides ? 250 : 0);
}

/// A reduction.
enum class Combiner : std::uint8_t {
  sum,
  prod,
  min,
  max,
  argmin,
  argmax,
  mean,  ///< Of real floats, as are those that follow.
  /// A pair, as a complex number: the sum of squared deviations from the mean, counted in a unit;
  /// and that unit, which is a power of two near the largest element.
  welford,
  centre,          ///< A pair whose sum is the mean, in the same unit.
  excess,          ///< `sum(exp(x)) - 1` without cancellation, where the largest `x` is 0.
  sum_exp,         ///< `sum(exp(x - max(x)))`. Only a pass for GPUs makes it,
  sum_exp_excess,  ///< or this `excess` of `x - max(x)`.
};

constexpr std::string_view name(Combiner combiner) {
  constexpr std::string_view names[] = {"sum",    "prod",   "min",     "max",
                                        "argmin", "argmax", "mean",    "spread",
                                        "centre", "excess", "sum_exp", "sum_exp_excess"};
  return names[static_cast<std::size_t>(combiner)];
}

/// The combiner whose running state gives this one's result too.
constexpr Combiner state_of(Combiner combiner) {
  return combiner == Combiner::centre           ? Combiner::welford
         : combiner == Combiner::sum_exp_excess ? Combiner::sum_exp
                                                : combiner;
}

/// Whether it is a sum or a mean.
constexpr bool adds_up(Combiner combiner) {
  return combiner == Combiner::sum || combiner == Combiner::mean;
}

/// The op that takes in each element, for a reduction whose state is only its result so far.
constexpr std::optional<Op> op_of(Combiner combiner) {
  switch (combiner) {
    case Combiner::sum: return Op::add;
    case Combiner::prod: return Op::multiply;
    case Combiner::min: return Op::minimum;
    case Combiner::max: return Op::maximum;
    default: return std::nullopt;
  }
}

constexpr bool finds_position(Combiner combiner) {
  return combiner == Combiner::argmin || combiner == Combiner::argmax;
}

}  // namespace sinter::graph
