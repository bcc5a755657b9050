#include <sinter/sinter.hpp>

#include "tests/reference/call_table.hpp"

namespace sinter::reference {
namespace {

nn::BatchNormResult batch_norm(const Arguments& a) {
  return nn::batch_norm(a.array(0), a.array(1), a.array(2),
                        {.eps = a.real(3), .axis = a.integer(4)});
}

Array call_slice(const Arguments& a) {
  const std::vector<Subscript> before(static_cast<std::size_t>(a.integer(1)), indexing::_);
  return a.array(0)(before, Slice{a.integer(2), a.integer(3), a.integer(4)});
}

Array call_repeat(const Arguments& a) {
  if (a.is_array(1)) return repeat(a.array(0), a.array(1), a.optional_axis(2));
  if (a.is_list(1)) return repeat(a.array(0), a.list(1), a.optional_axis(2));
  return repeat(a.array(0), a.integer(1), a.optional_axis(2));
}

Array call_pad(const Arguments& a) {
  static const std::map<std::string, PadMode> modes{{"constant", PadMode::constant},
                                                    {"edge", PadMode::edge},
                                                    {"reflect", PadMode::reflect},
                                                    {"symmetric", PadMode::symmetric},
                                                    {"wrap", PadMode::wrap}};
  const PadOptions options{.mode = modes.at(a.words.at(2)), .value = a.has(3) ? a.scalar(3) : 0};
  if (!a.is_list(1)) return pad(a.array(0), a.integer(1), options);
  const std::vector<std::int64_t> ends = a.list(1);
  std::vector<PadWidth> widths;
  for (std::size_t i = 0; i < ends.size(); i += 2) widths.emplace_back(ends[i], ends.at(i + 1));
  return pad(a.array(0), widths, options);
}

// clang-format off
#define INFIX(symbol) OP(#symbol, infix(a, [](const auto& x, const auto& y) { return x symbol y; }))
#define ASSIGN(symbol) {#symbol, [](const Arguments& a) { Array x = a.array(0); return x symbol a.operand(1); }}
#define WRITE(name, ...) {name, [](const Arguments& a) { Array x = a.array(0); __VA_ARGS__; return x; }}
#define SCAN(f) OP(#f, f(a.array(0), a.optional_axis(1)))
#define REDUCE(f) OP(#f, f(a.array(0), a.axes(1), {.keepdims = a.flag(2)}))
#define SPREAD(f) OP(#f, f(a.array(0), a.axes(1), {.keepdims = a.flag(2), .ddof = a.has(3) ? int(a.integer(3)) : 0}))

// Operators are found through an `Array` on one side or the other.
template <class Operator>
Array infix(const Arguments& a, Operator apply) {
  if (a.is_array(0)) return apply(a.array(0), a.operand(1));
  return apply(a.operand(0), a.array(1));
}

const CallTable table{
    OP("positive", +a.array(0)), OP("negative", -a.array(0)),
    OP("~", ~a.array(0)), OP("!", !a.array(0)),
    INFIX(+), INFIX(-), INFIX(*), INFIX(/), INFIX(%), INFIX(&), INFIX(|), INFIX(^), INFIX(<<),
    INFIX(>>), INFIX(==), INFIX(!=), INFIX(<), INFIX(<=), INFIX(>), INFIX(>=), INFIX(&&), INFIX(||),
    ASSIGN(+=), ASSIGN(-=), ASSIGN(*=), ASSIGN(/=), ASSIGN(%=), ASSIGN(&=), ASSIGN(|=), ASSIGN(^=),
    ASSIGN(<<=), ASSIGN(>>=),

    UNARY(abs), UNARY(sign), UNARY(square), UNARY(reciprocal), UNARY(sqrt), UNARY(rsqrt),
    UNARY(cbrt), UNARY(exp), UNARY(exp2), UNARY(expm1), UNARY(log), UNARY(log2), UNARY(log10),
    UNARY(log1p), UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos), UNARY(atan),
    UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(acosh), UNARY(atanh), UNARY(erf),
    UNARY(erfc), UNARY(floor), UNARY(ceil), UNARY(trunc), UNARY(round), UNARY(isnan), UNARY(isinf),
    UNARY(isfinite), UNARY(signbit), UNARY(logical_not), UNARY(real), UNARY(imag), UNARY(conj),
    BINARY(pow), BINARY(floor_divide), BINARY(remainder), BINARY(fmod), BINARY(maximum),
    BINARY(minimum), BINARY(atan2), BINARY(hypot), BINARY(copysign), BINARY(logical_and),
    BINARY(logical_or), BINARY(logical_xor),
    OP("where", where(a.operand(0), a.operand(1), a.operand(2))),
    OP("clip", clip(a.array(0), a.operand(1), a.operand(2))),
    OP("astype", a.array(0).astype(a.dtype(1))),

    OP("zeros", zeros(a.shape(0), a.dtype(1))),
    OP("ones", ones(a.shape(0), a.dtype(1))),
    OP("full", full(a.shape(0), a.scalar(1), a.optional_dtype(2))),
    OP("zeros_like", zeros_like(a.array(0), a.optional_dtype(1))),
    OP("ones_like", ones_like(a.array(0), a.optional_dtype(1))),
    OP("full_like", full_like(a.array(0), a.scalar(1), a.optional_dtype(2))),
    OP("arange", !a.has(1)   ? arange(a.scalar(0))
                 : !a.has(2) ? arange(a.scalar(0), a.scalar(1))
                             : arange(a.scalar(0), a.scalar(1), a.scalar(2), a.optional_dtype(3))),
    OP("linspace", linspace(a.real(0), a.real(1), a.integer(2), a.dtype(3))),
    OP("eye", eye(a.integer(0), a.integer(1), a.dtype(2))),

    OP("reshape", reshape(a.array(0), a.shape(1))),
    OP("transpose", transpose(a.array(0), a.axes(1))),
    OP("swapaxes", swapaxes(a.array(0), a.integer(1), a.integer(2))),
    OP("flip", flip(a.array(0), a.axes(1))),
    OP("broadcast_to", broadcast_to(a.array(0), a.shape(1))),
    OP("expand_dims", expand_dims(a.array(0), a.axes(1))),
    OP("squeeze", squeeze(a.array(0), a.axes(1))),

    OP("slice", call_slice(a)),
    OP("take", a.optional_axis(2) ? take(a.array(0), a.indices(1), a.integer(2))
                                  : take(a.array(0), a.indices(1))),
    OP("take_along_axis", take_along_axis(a.array(0), a.array(1), a.integer(2))),
    OP("diagonal", diagonal(a.array(0), a.integer(1), a.integer(2), a.integer(3))),
    OP("nonzero", nonzero(a.array(0)).at(static_cast<std::size_t>(a.integer(1)))),
    UNARY(flatnonzero),
    OP("is_contiguous.c", array(is_contiguous(a.array(0)))),
    OP("is_contiguous.fortran", array(is_contiguous(a.array(0), Order::fortran))),
    WRITE("fill", x.fill(a.operand(1))),
    WRITE("fill_diagonal", fill_diagonal(x, a.operand(1))),
    WRITE("put_along_axis", put_along_axis(x, a.array(1), a.operand(2), a.integer(3))),
    WRITE("add.at", x.at(a.indices(1)) += a.operand(2)),
    WRITE("maximum.at", x.at(a.indices(1)).maximum(a.operand(2))),

    OP("concatenate", concatenate(a.arrays_from(1), a.integer(0))),
    OP("stack", stack(a.arrays_from(1), a.integer(0))),
    OP("tile", tile(a.array(0), a.shape(1))),
    OP("repeat", call_repeat(a)),
    OP("roll", a.is_list(1) ? roll(a.array(0), a.list(1), a.axes(2))
                            : roll(a.array(0), a.integer(1), a.axes(2))),
    OP("pad", call_pad(a)),

    SCAN(cumsum), SCAN(cumprod), SCAN(cummin), SCAN(cummax),
    REDUCE(sum), REDUCE(prod), REDUCE(min), REDUCE(max), REDUCE(argmin), REDUCE(argmax),
    REDUCE(any), REDUCE(all), REDUCE(mean), SPREAD(var), SPREAD(stddev),
    OP("matmul", matmul(a.array(0), a.array(1))),

    OP("relu", nn::relu(a.array(0))),
    OP("gelu", nn::gelu(a.array(0))),
    OP("gelu_tanh", nn::gelu_tanh(a.array(0))),
    OP("softmax", nn::softmax(a.array(0), a.integer(1))),
    OP("logsumexp", nn::logsumexp(a.array(0), a.integer(1))),
    OP("layer_norm", nn::layer_norm(a.array(0), a.array(1), a.array(2), {.eps = a.real(3)})),
    OP("batch_norm.y", batch_norm(a).y),
    OP("batch_norm.mean", batch_norm(a).mean),
    OP("batch_norm.inv_std", batch_norm(a).inv_std),
};
// clang-format on

}  // namespace

}  // namespace sinter::reference
