#include "tests/random/naive/elementwise.hpp"

#include <array>

#include "tests/random/naive/functions.hpp"

namespace sinter::naive {
namespace {

// The points of a range at which a function that is monotone on each side of zero is extreme.
class Samples {
 public:
  explicit Samples(const Range& x) : points_{x.low, x.high}, count_(x.is_exact() ? 1 : 2) {
    if (x.low < 0 && x.high >= 0) points_[count_++] = -0.0;
    if (x.low <= 0 && x.high > 0) points_[count_++] = 0.0;
  }
  const Wide* begin() const { return points_.data(); }
  const Wide* end() const { return points_.data() + count_; }

 private:
  std::array<Wide, 4> points_;
  std::size_t count_;
};

Range exact_or_unknown(const Range& x) { return x.is_exact() ? x : Range::anything(x.varies); }

Range of_integers(const Function& f, DType dtype, const Range& a, const Range& b) {
  if (a.is_unknown() || b.is_unknown()) return Range::anything(a.varies || b.varies);
  const Whole result = f.of_integers(static_cast<Whole>(a.low), static_cast<Whole>(b.low));
  if (f.gives_bool || dtype == bool_) return Range::exactly(result != 0);
  return Range::exactly(value_of(static_cast<std::uint64_t>(result), dtype));
}

bool samples_suffice(const Function& f, const Range& a, const Range& b) {
  if (a.is_unknown() || b.is_unknown()) return false;
  switch (f.course) {
    // A base of exactly 1 gives 1 even for an exponent of NaN.
    case Course::power: return (b.is_point() || a.low > 0) && (a.is_point() || !b.is_nan());
    case Course::waves:
      return a.is_point() ||
             (a.high - a.low < 0.1 && std::abs(f.of_floats(a.high, 0) - f.of_floats(a.low, 0)) < 1);
    case Course::jumps:
      return (a.is_point() && b.is_point()) || (f.gives_bool && (a.high < b.low || b.high < a.low));
    default: return true;
  }
}

// How far the library's result may be from `y`, before it is rounded to `dtype`.
Wide error_of(const Function& f, DType dtype, const Range& a, Wide y) {
  if (f.ulps == 0 || !std::isfinite(y)) return 0;
  const Format& format = format_of(working_dtype(dtype));
  const Wide bend = f.course == Course::waves && !a.is_point() ? std::pow(a.high - a.low, 2) : 0;
  // After a product in a half type, cuBLASLt approximates it.
  if (f.name == "nn::gelu_tanh" && working_dtype(dtype) != dtype && a.is_open())
    return bend + 0x1p-10L * a.magnitude() + f.ulps * format_of(dtype).tiniest;
  return bend + (y == 0 ? 0 : (f.ulps + 1) * (format.epsilon * std::abs(y) + format.tiniest));
}

// Whether the product of two floats is other than `result`.
bool was_rounded(const Range& a, const Range& b, const Range& result) {
  if (!a.is_finite() || !b.is_finite()) return false;
  const Wide product = a.low * b.low;
  return !result.is_point() || product != result.low ||
         std::fma(static_cast<double>(a.low), static_cast<double>(b.low),
                  -static_cast<double>(product)) != 0;
}

Range of_floats(const Function& f, DType dtype, const Range& a, const Range& b) {
  const bool reads_sign_of_nan = (f.name == "signbit" && (a.is_nan() || a.is_unknown())) ||
                                 (f.name == "copysign" && (b.is_nan() || b.is_unknown()));
  const bool joins_product = f.name == "nn::gelu_tanh" && a.is_open();
  const bool varies = a.varies || b.varies || reads_sign_of_nan || joins_product;
  if (reads_sign_of_nan || (joins_product && !a.is_finite()) || !samples_suffice(f, a, b))
    return Range::anything(varies);
  const bool keeps_sign = f.course != Course::waves;
  Hull hull;
  const DType working = working_dtype(dtype);
  const auto take = [&](Wide y) { hull.take(converted(converted(y, working), dtype)); };
  for (const Wide x : Samples(a)) {
    for (const Wide other : Samples(b)) {
      const Wide y = f.of_floats(x, other);
      const Wide error = error_of(f, dtype, a, y);
      take(y);
      if (error != 0) {
        // A result that underflows keeps its sign.
        const Wide lowest = keeps_sign ? 0 : -HUGE_VALL;
        take(std::copysign(Wide{1}, y) * std::max(std::abs(y) - error, lowest));
        take(std::copysign(std::abs(y) + error, y));
      }
      if (f.course == Course::choice) take(f.of_floats(other, x));
    }
  }
  Range result = hull.range(varies);
  if (f.name == "multiply") result.is_rounded_product = was_rounded(a, b, result);
  if (f.name == "square") result.is_rounded_product = was_rounded(a, a, result);
  return f.gives_bool ? exact_or_unknown(result) : result;
}

// Arithmetic that follows a matrix product may become part of it.
Element in_epilogue(const Function& f, DType dtype, const Element& a, const Element& b) {
  const DType part = part_dtype(dtype);
  const bool is_complex = part != dtype;
  Sum re(working_dtype(part), part), im = re;
  if (f.name == "multiply") {
    re.add_product(a.re, b.re);
    if (is_complex) re.subtract_product(a.im, b.im);
    im.add_product(a.re, b.im);
    im.add_product(a.im, b.re);
  } else {
    const Range sign = Range::exactly(f.name == "add" ? 1 : -1);
    re.add(a.re);
    re.add_product(b.re, sign);
    im.add(a.im);
    im.add_product(b.im, sign);
    // A part of a complex product is rounded at the size of the whole.
    for (const Element* term : {&a, &b}) {
      if (!is_complex || !term->re.is_rounded_product) continue;
      const Wide error =
          2 * format_of(dtype).epsilon * (term->re.magnitude() + term->im.magnitude());
      re.add(between(-error, error, true));
      im.add(between(-error, error, true));
    }
  }
  Element result{rounded(re.open_total(), part)};
  if (!is_complex) return result;
  result.im = rounded(im.open_total(), part);
  return result.re.is_finite() && result.im.is_finite() ? result : Element::anything(dtype, true);
}

Element complex_product(DType part, const Element& a, const Element& b) {
  bool rounds = false;
  const auto combined = [&](std::string_view how, const Range& p, const Range& q, const Range& r,
                            const Range& s) {
    const Range first = of_floats(function_named("multiply"), part, p, q);
    const Range second = of_floats(function_named("multiply"), part, r, s);
    rounds = rounds || first.is_rounded_product || second.is_rounded_product;
    return of_floats(function_named(how), part, first, second);
  };
  Element product{combined("subtract", a.re, b.re, a.im, b.im),
                  combined("add", a.re, b.im, a.im, b.re)};
  product.re.is_rounded_product = product.im.is_rounded_product = rounds;
  // Where the formula overflows on the way, the library scales the factors.
  const auto is_finite = [](const Element& z) { return z.re.is_finite() && z.im.is_finite(); };
  if (is_finite(a) && is_finite(b) && !is_finite(product))
    return {Range::anything(a.varies() || b.varies()), Range::anything(a.varies() || b.varies())};
  return product;
}

// Within 16 ULP of the larger part, for numbers of an ordinary size.
Element analytic(const Function& f, DType dtype, const Element& a, const Element& b) {
  const bool varies = a.varies() || b.varies();
  const bool has_cut = f.name == "sqrt" || f.name == "log";
  for (const Range& x : {a.re, a.im, b.re, b.im}) {
    if (!x.is_moderate() || !(has_cut ? x.is_exact() : x.is_point()))
      return Element::anything(dtype, varies);
  }
  const std::complex<Wide> z = f.of_complex({a.re.low, a.im.low}, {b.re.low, b.im.low});
  const Format& format = format_of(dtype);
  if (!(std::abs(z) < format.highest / 2)) return Element::anything(dtype, varies);
  const Wide error = 17 * (format.epsilon * std::abs(z) + format.tiniest);
  return {between(z.real() - error, z.real() + error, varies),
          between(z.imag() - error, z.imag() + error, varies)};
}

Element of_complex(const Function& f, DType dtype, const Element& a, const Element& b) {
  const DType part = part_dtype(dtype);
  if (f.of_complex) return analytic(f, dtype, a, b);
  if (f.name == "multiply") return complex_product(part, a, b);
  if (f.name == "square") return complex_product(part, a, a);
  if (f.name == "real") return {a.re};
  if (f.name == "imag") return {a.im};
  if (f.name == "conj") return {a.re, of_floats(function_named("negative"), part, a.im, {})};
  if (f.name == "abs") return {of_floats(function_named("hypot"), part, a.re, a.im)};
  const Element parts{of_floats(f, part, a.re, b.re), of_floats(f, part, a.im, b.im)};
  if (!f.gives_bool) return parts;
  return apply(f.name == "equal" ? "bitwise_and" : "bitwise_or", bool_, {parts.re}, {parts.im});
}

Element apply(const Function& f, DType dtype, const Element& a, const Element& b) {
  const Kind kind = format_of(dtype).kind;
  if (kind <= Kind::integer) return {of_integers(f, dtype, a.re, b.re)};
  if ((a.re.is_open() || b.re.is_open()) &&
      (f.name == "add" || f.name == "subtract" || f.name == "multiply"))
    return in_epilogue(f, dtype, a, b);
  if (kind == Kind::complex) return of_complex(f, dtype, a, b);
  return {of_floats(f, dtype, a.re, b.re)};
}

DType operand_dtype(const Function& f, DType common) {
  require(format_of(common).is_among(f.kinds));
  if (format_of(common).is_inexact() || f.integers == Integers::stay) return common;
  return f.integers == Integers::become_floats ? float_dtype(common) : float64;
}

// Beside a half type a number is float32, but a float that the type can hold is compared as one.
DType number_dtype(const Function& f, const Tensor& number, DType dtype) {
  if (working_dtype(dtype) == dtype) return dtype;
  const Wide nearest = converted(number.elements[0].re.low, dtype);
  const bool is_held = number.format().is_inexact() && nearest != 0 && !std::isinf(nearest);
  return f.gives_bool && is_held ? dtype : working_dtype(dtype);
}

DType result_dtype(const Function& f, DType operands) {
  if (f.gives_bool) return bool_;
  return f.name == "abs" || f.name == "real" || f.name == "imag" ? part_dtype(operands) : operands;
}

Range cast(const Range& x, const Format& from, DType to) {
  if (x.is_unknown()) return Range::anything(x.varies);
  if (format_of(to).is_inexact()) return rounded(x, to);
  if (to != bool_ && !from.is_inexact()) return Range::exactly(value_of(bits_of(x.low, int64), to));
  const bool is_settled =
      to == bool_ ? x.low > 0 || x.high < 0 : std::trunc(x.low) == std::trunc(x.high);
  return x.is_point() || is_settled ? Range::exactly(converted(x.low, to))
                                    : Range::anything(x.varies);
}

}  // namespace

std::string_view kinds_taken_by(std::string_view function) {
  return function_named(function).kinds;
}

Element apply(std::string_view function, DType dtype, const Element& a, const Element& b) {
  return apply(function_named(function), dtype, a, b);
}

Tensor map(std::string_view function, const Tensor& a) {
  const Function& f = function_named(function);
  const DType dtype = operand_dtype(f, a.dtype);
  Tensor result = astype(a, dtype);
  for (Element& x : result.elements) x = apply(f, dtype, x, {});
  result.dtype = result_dtype(f, dtype);
  return result;
}

Tensor map(std::string_view function, const Tensor& a, const Tensor& b) {
  const Function& f = function_named(function);
  DType dtype = operand_dtype(f, common_dtype(a, b));
  if (function == "pow" && b.is_weak) {
    const Wide exponent = b.elements[0].re.low;
    require(format_of(dtype).is_inexact() || exponent >= 0);
    if (exponent == 0.5) return map("sqrt", astype(a, dtype));
  }
  // Integers compare exactly, even where no dtype holds both.
  const bool stay = f.gives_bool && !a.format().is_inexact() && !b.format().is_inexact();
  const auto operand = [&](const Tensor& x) {
    return stay ? x : astype(x, x.is_weak ? number_dtype(f, x, dtype) : dtype);
  };
  const Tensor left = operand(a), right = operand(b);
  if (stay) dtype = int64;
  return tabulate(result_dtype(f, dtype), broadcast(a.shape, b.shape),
                  [&](const Sizes& at) { return apply(f, dtype, left[at], right[at]); });
}

DType common_dtype(const Tensor& a, const Tensor& b) {
  if (a.is_weak == b.is_weak) return promoted(a.dtype, b.dtype);
  if (a.is_weak) return common_dtype(b, a);
  if (b.format().kind <= a.format().kind) return a.dtype;
  return a.format().is_inexact() ? promoted(a.dtype, complex64) : b.dtype;
}

Tensor number(DType dtype, Wide re, Wide im) {
  Tensor result(dtype, {});
  result.elements[0] = {Range::exactly(re), Range::exactly(im)};
  result.is_weak = true;
  return result;
}

Tensor astype(const Tensor& a, DType dtype) {
  Tensor result = a;
  result.dtype = dtype;
  result.is_weak = false;
  if (dtype == a.dtype) return result;
  const DType part = part_dtype(dtype);
  for (Element& x : result.elements) {
    x.re = cast(x.re, a.format(), part);
    if (a.format().kind != Kind::complex) continue;
    const Range im = cast(x.im, a.format(), part);
    x.im = part == dtype ? Range() : im;
    if (dtype == bool_) x = apply("bitwise_or", bool_, x, {im});
  }
  return result;
}

Tensor bit_cast(const Tensor& a, DType dtype) {
  Tensor result(dtype, a.shape);
  std::ranges::transform(a.elements, result.elements.begin(), [&](const Element& x) -> Element {
    const bool may_be_nan = a.format().is_inexact() && (x.re.is_nan() || x.re.is_unknown());
    if (may_be_nan || !x.re.is_exact()) return {Range::anything(may_be_nan || x.re.varies)};
    const Wide value = value_of(bits_of(x.re.low, a.dtype), dtype);
    // A signalling NaN is not like others to `pow` and `hypot`.
    return {std::isnan(value) ? Range::anything(true) : Range::exactly(value)};
  });
  return result;
}

Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  const DType dtype = common_dtype(a, b);
  const Tensor flags = astype(condition, bool_), first = astype(a, dtype), other = astype(b, dtype);
  const Sizes shape = broadcast(condition.shape, broadcast(a.shape, b.shape));
  return tabulate(dtype, shape, [&](const Sizes& at) {
    const Range& flag = flags[at].re;
    if (flag.is_exact()) return flag.low != 0 ? first[at] : other[at];
    return Element::anything(dtype, flag.varies || first[at].varies() || other[at].varies());
  });
}

}  // namespace sinter::naive
