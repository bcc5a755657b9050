#include "tests/random/naive/reductions.hpp"

#include <bit>
#include <numeric>

#include "tests/random/naive/elementwise.hpp"

namespace sinter::naive {
namespace {

using Line = std::span<const Element>;

bool any_varies(Line line) { return std::ranges::any_of(line, &Element::varies); }

bool any_unknown(Line line) {
  return std::ranges::any_of(line, [](const Element& x) { return x.re.is_unknown(); });
}

Wide odd_significand(Wide x) {
  int exponent = 0;
  const auto bits = static_cast<std::uint64_t>(std::frexp(std::abs(x), &exponent) * 0x1p64L);
  return bits >> std::countr_zero(bits);
}

// The function that a reduction or scan repeats.
std::string_view function_of(std::string_view name) {
  if (name.ends_with("sum")) return "add";
  if (name.ends_with("prod")) return "multiply";
  return name.ends_with("min") || name == "all" ? "minimum" : "maximum";
}

// Sums and products of narrow integers have 64 bits.
Tensor widened_for(std::string_view function, const Tensor& a) {
  if (a.format().is_inexact() || function.ends_with("imum")) return a;
  return astype(a, a.format().lowest < 0 || a.dtype == bool_ ? int64 : uint64);
}

// One element for each line along `axes`, which stay with extent 1.
Tensor over_lines(const Tensor& a, const Sizes& axes, DType dtype,
                  const std::function<Element(Line)>& reduction) {
  Sizes order, shape = a.shape;
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
  }
  std::size_t length = 1;
  for (const std::size_t axis : axes) {
    order.push_back(axis);
    length *= shape[axis];
    shape[axis] = 1;
  }
  const Tensor lines = transpose(a, order);
  Tensor result(dtype, shape);
  for (std::size_t row = 0; row < result.size(); ++row) {
    result.elements[row] = reduction(Line(lines.elements).subspan(row * length, length));
  }
  return result;
}

// Lets `change` rewrite each line along `axis`.
Tensor along_lines(const Tensor& a, std::size_t axis,
                   const std::function<void(std::span<Element>)>& change) {
  Tensor lines = moveaxis(a, axis, a.rank() - 1);
  for (std::size_t first = 0; first < a.size(); first += a.shape[axis]) {
    change(std::span(lines.elements).subspan(first, a.shape[axis]));
  }
  return moveaxis(lines, a.rank() - 1, axis);
}

Tensor accumulated(std::string_view function, const Tensor& a, const Sizes& axes) {
  return over_lines(a, axes, a.dtype, [&](Line line) {
    Accumulator all(function, a.dtype, working_dtype(a.dtype));
    for (const Element& x : line) all.take(x);
    return all.result();
  });
}

// The sum of squared deviations from the mean, with the error bound of Welford's algorithm.
Range spread_of(Line line, const Format& format) {
  const auto count = static_cast<Wide>(line.size());
  Wide mean = 0, squares = 0, doubt = 0;
  Hull hull;
  if (any_unknown(line)) return Range::anything(true);
  if (line.empty()) return {};
  for (const Element& x : line) {
    if (!x.re.is_finite()) return Range::exactly(NAN);
    mean += (x.re.low - line[0].re.low) / count;
    doubt += std::pow(x.re.high - x.re.low, 2);
    hull.take(x.re.low);
    hull.take(x.re.high);
  }
  for (const Element& x : line) squares += std::pow(x.re.low - line[0].re.low - mean, 2);
  const Wide width = hull.range(true).high - hull.range(true).low;
  if (count * width * width > format.highest / 4) return Range::anything(true);
  const Wide moved = std::sqrt(doubt) + (count + 8) * format.epsilon * width * std::sqrt(count);
  const Wide error = moved * (2 * std::sqrt(squares) + moved) + 4 * count * format.tiniest;
  return between(squares - error, squares + error, true);
}

Tensor spread(const Tensor& a, const Sizes& axes) {
  if (a.format().kind == Kind::complex)
    return map("add", spread(map("real", a), axes), spread(map("imag", a), axes));
  return over_lines(a, axes, a.dtype, [&](Line line) {
    return Element{rounded(spread_of(line, a.format()), a.dtype)};
  });
}

// Integers less the first of their line, so that converting them loses no digits to an offset.
Tensor without_offset(const Tensor& a, const Sizes& axes) {
  if (a.format().is_inexact() || a.size() == 0) return a;
  const Tensor firsts = over_lines(a, axes, a.dtype, [](Line line) { return line[0]; });
  Tensor gaps = broadcast_to(firsts, a.shape);
  gaps.dtype = float64;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Range x = a.elements[i].re, first = gaps.elements[i].re;
    if (!x.is_point() || !first.is_point()) return a;
    gaps.elements[i] = {rounded(Range::exactly(x.low - first.low), float64)};
  }
  return gaps;
}

Tensor reduce_keeping_axes(std::string_view name, const Tensor& a, const Sizes& axes, int ddof) {
  Wide count = 1;
  for (const std::size_t axis : axes) count *= static_cast<Wide>(a.shape[axis]);
  if (name == "mean" || name == "var") {
    const DType dtype = a.format().is_inexact() ? a.dtype : float64;
    const Tensor wide = astype(name == "var" ? without_offset(a, axes) : a, working_dtype(dtype));
    const Tensor total = name == "mean" ? accumulated("add", wide, axes) : spread(wide, axes);
    return astype(map("divide", total, number(int64, std::max<Wide>(count - ddof, 0))),
                  name == "mean" ? dtype : part_dtype(dtype));
  }
  const std::string_view function = function_of(name);
  if (name == "any" || name == "all") return accumulated(function, astype(a, bool_), axes);
  require(count > 0 || !function.ends_with("imum"));
  if (!name.starts_with("arg")) return accumulated(function, widened_for(function, a), axes);
  return over_lines(a, axes, int64,
                    [&](Line line) { return Element{position_of(function, line)}; });
}

// A GPU scales down a running sum whose terms are near overflow, which rounds those near underflow.
Wide lost_in_a_larger_unit(Line line, DType working) {
  const Format& format = format_of(working);
  const auto count = static_cast<Wide>(line.size());
  const auto is_huge = [&](const Element& x) {
    return x.re.is_finite() && 8 * count * x.re.magnitude() > format.highest;
  };
  const bool is_scaled = format.kind == Kind::floating && std::ranges::any_of(line, is_huge);
  return is_scaled ? 8 * count * count * format.tiniest : 0;
}

void sort_line(std::span<Element> line, bool gives_positions, bool descending) {
  const std::vector<Element> old(line.begin(), line.end());
  const auto goes_before = [&](Wide a, Wide b) {
    return !std::isnan(a) && (std::isnan(b) || (descending ? b < a : a < b));
  };
  const auto order_by = [&](Wide Range::* end) {
    Sizes order(line.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, goes_before, [&](std::size_t i) { return old[i].re.*end; });
    return order;
  };
  const Sizes order = order_by(&Range::low), by_high = order_by(&Range::high);
  const auto may_swap = [&](std::size_t i, std::size_t j) {
    const Range &a = old[i].re, &b = old[j].re;
    return !(a.is_point() && b.is_point()) && a.low <= b.high && b.low <= a.high;
  };
  const bool is_unknown = any_unknown(old), varies = any_varies(old);
  const bool is_settled = !is_unknown && std::ranges::adjacent_find(order, may_swap) == order.end();
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (is_settled) {
      line[i] = gives_positions ? Element{Range::exactly(order[i])} : old[order[i]];
    } else if (is_unknown || gives_positions) {
      line[i] = {Range::anything(varies)};
    } else {
      const Wide low = old[order[i]].re.low, high = old[by_high[i]].re.high;
      line[i] = {between(low == 0 ? -0.0 : low, high == 0 ? 0.0 : high, varies)};
    }
  }
}

}  // namespace

Accumulator::Accumulator(std::string_view function, DType dtype, DType working)
    : function_(function),
      dtype_(dtype),
      working_(working),
      folded_{Range::exactly(function == "multiply" || function == "minimum")},
      re_(part_dtype(working), part_dtype(dtype)),
      im_(re_) {}

void Accumulator::take(const Element& x) {
  count_ += 1;
  if (!format_of(dtype_).is_inexact() || function_.ends_with("imum")) {
    folded_ = apply(function_, dtype_, count_ == 1 && function_.ends_with("imum") ? x : folded_, x);
  } else if (function_ == "add") {
    re_.add(x.re);
    im_.add(x.im);
  } else {
    take_factor(x);
  }
}

void Accumulator::take_factor(const Element& x) {
  const bool is_complex = format_of(dtype_).kind == Kind::complex;
  const Wide size = is_complex ? std::hypot(x.re.low, x.im.low) : std::abs(x.re.low);
  if (is_complex) {
    product_ *= std::complex(x.re.low, x.im.low);
  } else {
    product_.real(product_.real() * x.re.low);
  }
  if (x.re.is_unknown() || (is_complex && !std::isfinite(size))) doubt_ = HUGE_VALL;
  if (!x.re.is_point() || !x.im.is_point())
    doubt_ += (x.re.high - x.re.low + x.im.high - x.im.low) / size;
  if (size == 0 || !std::isfinite(size)) return;
  (size > 1 ? largest_ : smallest_) *= size;
  significand_ *= is_complex ? HUGE_VALL : odd_significand(size);
}

Element Accumulator::product() const {
  const Format& format = format_of(working_);
  const DType part = part_dtype(dtype_);
  if (!(doubt_ < 0.5) || largest_ > format.highest / 8 ||
      smallest_ < 8 * format.tiniest / format.epsilon)
    return Element::anything(dtype_, true);
  const bool is_exact = doubt_ == 0 && significand_ * format.epsilon < 2;
  const Wide size = std::abs(product_);
  const Wide error = is_exact || !std::isfinite(size)
                         ? 0
                         : size * std::expm1(doubt_ + 2 * count_ * format.epsilon);
  const auto around = [&](Wide x) {
    return rounded(
        x == 0 && error == 0 ? between(-0.0, 0.0, true) : between(x - error, x + error, true),
        part);
  };
  return {around(product_.real()), part == dtype_ ? Range() : around(product_.imag())};
}

Element Accumulator::result() const {
  if (!format_of(dtype_).is_inexact()) return folded_;
  if (function_ == "multiply") return product();
  if (function_ != "add") {
    Range extreme = folded_.re;  // Which zero wins depends on the order.
    extreme.varies |= !extreme.is_exact() && extreme.low <= 0 && extreme.high >= 0;
    return {extreme};
  }
  const DType part = part_dtype(dtype_);
  return {rounded(re_.total(), part), part == dtype_ ? Range() : rounded(im_.total(), part)};
}

Range position_of(std::string_view extreme, Line line) {
  if (any_unknown(line)) return Range::anything(any_varies(line));
  const bool wants_largest = extreme == "maximum";
  const auto worst = [&](const Element& x) { return wants_largest ? x.re.low : -x.re.high; };
  const auto best = [&](const Element& x) { return wants_largest ? x.re.high : -x.re.low; };
  std::size_t winner = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i].re.is_nan()) return Range::exactly(i);
    if (worst(line[i]) > worst(line[winner])) winner = i;
  }
  for (std::size_t i = 0; i < line.size(); ++i) {
    const Wide rival = best(line[i]), held = worst(line[winner]);
    if (i < winner ? rival >= held : i > winner && rival > held)
      return Range::anything(any_varies(line));
  }
  return Range::exactly(winner);
}

Tensor reduce(std::string_view name, const Tensor& a, const Sizes& axes, bool keepdims, int ddof) {
  Sizes shape;
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    const bool is_reduced = std::ranges::count(axes, axis) != 0;
    if (!is_reduced || keepdims) shape.push_back(is_reduced ? 1 : a.shape[axis]);
  }
  return reshape(reduce_keeping_axes(name, a, axes, ddof), shape);
}

Tensor scan(std::string_view name, const Tensor& a, std::size_t axis) {
  const Tensor wide = widened_for(function_of(name), a);
  return along_lines(wide, axis, [&](std::span<Element> line) {
    Accumulator so_far(function_of(name), wide.dtype, working_dtype(wide.dtype));
    const Wide slack =
        function_of(name) == "add" ? lost_in_a_larger_unit(line, working_dtype(wide.dtype)) : 0;
    for (Element& x : line) {
      so_far.take(x);
      if (line.size() > 1) x = so_far.result();
      if (slack > 0 && x.re.is_finite()) x.re = between(x.re.low - slack, x.re.high + slack, true);
    }
  });
}

Tensor sort(std::string_view name, const Tensor& a, std::size_t axis, bool descending) {
  const bool gives_positions = name == "argsort";
  Tensor result = along_lines(
      a, axis, [&](std::span<Element> line) { sort_line(line, gives_positions, descending); });
  if (gives_positions) result.dtype = int64;
  return result;
}

}  // namespace sinter::naive
