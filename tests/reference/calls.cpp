#include "tests/reference/calls.hpp"

#include <stdexcept>

#include <sinter/sinter.hpp>

#include "tests/reference/host_array.hpp"

namespace sinter::reference {
namespace {

// Each op decides what its words mean.
struct Arguments {
  std::vector<std::string> words;
  const NamedArrays& arrays;

  bool has(std::size_t i) const { return i < words.size(); }
  Array array(std::size_t i) const { return arrays.at(words.at(i)); }
  std::int64_t integer(std::size_t i) const { return std::stoll(words.at(i)); }
  double real(std::size_t i) const { return std::stod(words.at(i)); }
  bool flag(std::size_t i) const { return has(i) && words[i] == "true"; }
  Shape shape(std::size_t i) const { return parse_shape(words.at(i)); }
  DType dtype(std::size_t i) const { return parse_dtype(words.at(i)); }

  std::optional<DType> optional_dtype(std::size_t i) const {
    return has(i) ? std::optional(dtype(i)) : std::nullopt;
  }

  Axes axes(std::size_t i) const {
    if (words.at(i) == "all") return all_axes;
    return words[i].starts_with('(') ? Axes(shape(i)) : Axes(integer(i));
  }

  Scalar scalar(std::size_t i) const {
    const std::string& word = words.at(i);
    if (word == "true" || word == "false") return flag(i);
    if (const std::size_t colon = word.find(':'); colon != word.npos) {
      return std::complex(real(i), std::stod(word.substr(colon + 1)));
    }
    if (word.find_first_not_of("-0123456789") != word.npos) return real(i);
    return word.starts_with('-') ? Scalar(integer(i)) : Scalar(std::stoull(word));
  }

  Operand operand(std::size_t i) const {
    return arrays.contains(words.at(i)) ? Operand(array(i)) : Operand(scalar(i));
  }
};

nn::BatchNormResult batch_norm(const Arguments& a) {
  return nn::batch_norm(a.array(0), a.array(1), a.array(2),
                        {.eps = a.real(3), .axis = a.integer(4)});
}

struct Row {
  std::string_view name;
  Array (*call)(const Arguments&);
};

// clang-format off
#define OP(name, ...) {name, [](const Arguments& a) -> Array { return __VA_ARGS__; }}
#define UNARY(f) OP(#f, f(a.array(0)))
#define BINARY(f) OP(#f, sinter::f(a.operand(0), a.operand(1)))
#define INFIX(symbol) OP(#symbol, infix(a, [](const auto& x, const auto& y) { return x symbol y; }))
#define ASSIGN(symbol) {#symbol, [](const Arguments& a) { Array x = a.array(0); return x symbol a.operand(1); }}
#define REDUCE(f) OP(#f, f(a.array(0), a.axes(1), {.keepdims = a.flag(2)}))
#define SPREAD(f) OP(#f, f(a.array(0), a.axes(1), {.keepdims = a.flag(2), .ddof = a.has(3) ? int(a.integer(3)) : 0}))

// Operators are found through an `Array` on one side or the other.
template <class Operator>
Array infix(const Arguments& a, Operator apply) {
  if (a.arrays.contains(a.words.at(0))) return apply(a.array(0), a.operand(1));
  return apply(a.operand(0), a.array(1));
}

const Row table[] = {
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

    REDUCE(sum), REDUCE(prod), REDUCE(min), REDUCE(max), REDUCE(argmin), REDUCE(argmax),
    REDUCE(any), REDUCE(all), REDUCE(mean), SPREAD(var), SPREAD(stddev),
    OP("matmul", matmul(a.array(0), a.array(1))),

    OP("relu", nn::relu(a.array(0))),
    OP("gelu", nn::gelu(a.array(0))),
    OP("gelu_tanh", nn::gelu_tanh(a.array(0))),
    OP("softmax", nn::softmax(a.array(0), a.integer(1))),
    OP("layer_norm", nn::layer_norm(a.array(0), a.array(1), a.array(2), {.eps = a.real(3)})),
    OP("batch_norm.y", batch_norm(a).y),
    OP("batch_norm.mean", batch_norm(a).mean),
    OP("batch_norm.inv_std", batch_norm(a).inv_std),
};
// clang-format on

}  // namespace

Array call(std::span<const std::string> words, const NamedArrays& arrays) {
  for (const Row& row : table) {
    if (row.name == words.front()) return row.call({{words.begin() + 1, words.end()}, arrays});
  }
  throw std::invalid_argument(words.front() + " is not in the table of calls");
}

}  // namespace sinter::reference
