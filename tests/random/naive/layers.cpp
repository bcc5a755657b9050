#include "tests/random/naive/layers.hpp"

#include "tests/random/naive/reductions.hpp"

namespace sinter::naive {
namespace {

// Visits each element of the window at `y` that lies in the image: its coordinates there, with the
// batch and channel of `y`, and its coordinates in the window.
void for_each_tap(const Windows& windows, const Sizes& x_shape, const Sizes& y,
                  const std::function<void(Sizes&, const Sizes&)>& visit) {
  Sizes x;
  for_each_point(windows.window, [&](const Sizes& tap) {
    x = y;
    for (std::size_t i = 0; i < tap.size(); ++i) {
      x[i + 2] = y[i + 2] * windows.stride[i] + tap[i] * windows.dilation[i] - windows.padding[i];
      if (x[i + 2] >= x_shape[i + 2]) return;  // Before the start, it has wrapped round.
    }
    visit(x, tap);
  });
}

Range widened(const Range& x, Wide error) {
  return error == 0 || !x.is_finite() ? x : between(x.low - error, x.high + error, true);
}

Wide largest(const Tensor& a) {
  Wide most = 0;
  for (const Element& x : a.elements) most = std::max(most, x.re.magnitude());
  return most;
}

enum Role : std::uint8_t { image, weights, result };

// Sums the products of `a` and `b`, which play two of the roles, into the third.
Tensor convolve(const Convolution& conv, const Tensor& a, Role a_role, const Tensor& b,
                Role b_role) {
  const Sizes shapes[] = {conv.x_shape, conv.w_shape, conv.y_shape()};
  const int role = image + weights + result - a_role - b_role;
  // An infinity may or may not meet the zeros of the padding, or those between strides.
  if (!a.is_moderate() || !b.is_moderate()) return unknown(a.dtype, shapes[role]);
  Tensor made(a.dtype, shapes[role]);
  std::vector<Sum> sums(made.size(), Sum(working_dtype(a.dtype), a.dtype));
  const std::size_t inputs = conv.w_shape[1], outputs = conv.w_shape[0] / conv.groups;
  for_each_point(shapes[result], [&](const Sizes& y) {
    for_each_tap(conv.windows, conv.x_shape, y, [&](Sizes& x, const Sizes& tap) {
      Sizes w{y[1], 0};
      w.insert(w.end(), tap.begin(), tap.end());
      const Sizes* at[] = {&x, &w, &y};
      for (; w[1] < inputs; ++w[1]) {
        x[1] = y[1] / outputs * inputs + w[1];
        sums[made.position(*at[role])].add_product(a[*at[a_role]].re, b[*at[b_role]].re);
      }
    });
  });
  const auto terms = static_cast<Wide>(count_of(shapes[result]) * count_of(conv.w_shape)) /
                     static_cast<Wide>(conv.w_shape[0] * made.size());
  const Wide share = 256 * format_of(working_dtype(a.dtype)).epsilon + 4 * a.format().epsilon;
  const Wide error = conv.shares_errors ? (share * largest(a) * largest(b) + a.format().tiniest) *
                                              std::max<Wide>(terms, 4)
                                        : 0;
  for (std::size_t i = 0; i < made.size(); ++i) {
    Range total = widened(sums[i].open_total(), error);
    total.open = sums[i].open_total().open;
    made.elements[i].re = rounded(total, a.dtype);
  }
  return made;
}

// A number and a bound on its error, in arithmetic whose steps may be regrouped.
struct Ball {
  Wide centre, radius, epsilon;

  static Ball of(const Range& x, DType dtype) {
    const Wide epsilon = 4 * format_of(working_dtype(dtype)).epsilon;
    if (!x.is_finite() || x.magnitude() > 0x1p20) return {NAN, NAN, epsilon};
    return {(x.low + x.high) / 2, (x.high - x.low) / 2 + 0x1p-100L, epsilon};
  }
  Ball constant(Wide x) const { return {x, epsilon * std::abs(x), epsilon}; }
  Wide reach() const { return std::abs(centre) + radius; }

  Ball operator+(const Ball& b) const {
    return {centre + b.centre, radius + b.radius + epsilon * (reach() + b.reach()), epsilon};
  }
  Ball operator-(const Ball& b) const { return *this + Ball{-b.centre, b.radius, epsilon}; }
  Ball operator*(const Ball& b) const {
    const Wide moved = radius * b.reach() + b.radius * std::abs(centre);
    return {centre * b.centre, moved + epsilon * reach() * b.reach() + 0x1p-100L, epsilon};
  }
  Ball rsqrt() const {
    const Wide root = 1 / std::sqrt(centre);
    return {root, (1 + 2 * epsilon) / std::sqrt(centre - radius) - root, epsilon};
  }

  Element rounded_to(DType dtype) const {
    if (!(reach() < 0x1p100L)) return Element::anything(dtype, true);
    return {rounded(between(centre - radius, centre + radius, true), dtype)};
  }
};

// Formulas over the elements of a batch-norm's `x`, and over its channels.
class Channels {
 public:
  using Formula = std::function<Ball(const Sizes&)>;

  Channels(const Tensor& x, std::size_t axis) : x_(x), axis_(axis) {}

  Ball element(const Tensor& a, const Sizes& at) const {
    return Ball::of(a.rank() == 1 ? a.elements[at[axis_]].re : a[at].re, x_.dtype);
  }
  Wide share() const { return static_cast<Wide>(x_.shape[axis_]) / static_cast<Wide>(x_.size()); }

  std::vector<Ball> sums(const Formula& term, Wide factor = 1) const {
    std::vector<Ball> totals(x_.shape[axis_], Ball::of({}, x_.dtype));
    for_each_point(x_.shape, [&](const Sizes& at) {
      const Ball x = term(at);
      totals[at[axis_]].centre += x.centre;
      totals[at[axis_]].radius += x.radius + x.epsilon / 4 / share() * x.reach();
    });
    for (Ball& total : totals) total = total * total.constant(factor);
    return totals;
  }

  Tensor like_x(const Formula& formula) const {
    return tabulate(x_.dtype, x_.shape,
                    [&](const Sizes& at) { return formula(at).rounded_to(x_.dtype); });
  }
  Tensor statistic(const std::vector<Ball>& balls) const {
    const DType dtype = working_dtype(x_.dtype);
    return tabulate(dtype, {balls.size()},
                    [&](const Sizes& at) { return balls[at[0]].rounded_to(dtype); });
  }

 private:
  const Tensor& x_;
  std::size_t axis_;
};

}  // namespace

Sizes Windows::result_shape(const Sizes& x) const {
  Sizes shape = x;
  for (std::size_t i = 0; i < window.size(); ++i) {
    const std::size_t padded = x[i + 2] + 2 * padding[i], span = dilation[i] * (window[i] - 1) + 1;
    require(span <= padded);
    shape[i + 2] = (padded - span) / stride[i] + 1;
  }
  return shape;
}

Sizes Convolution::y_shape() const {
  Sizes shape = windows.result_shape(x_shape);
  shape[1] = w_shape[0];
  return shape;
}

Tensor Convolution::y(const Tensor& x, const Tensor& w) const {
  return convolve(*this, x, image, w, weights);
}
Tensor Convolution::x(const Tensor& dy, const Tensor& w) const {
  return convolve(*this, dy, result, w, weights);
}
Tensor Convolution::w(const Tensor& dy, const Tensor& x) const {
  return convolve(*this, dy, result, x, image);
}

Tensor max_pool(const Tensor& x, const Tensor* dy, const Windows& windows) {
  std::vector<Sum> gradients(x.size(), Sum(working_dtype(x.dtype), x.dtype));
  Tensor y = tabulate(x.dtype, windows.result_shape(x.shape), [&](const Sizes& at) {
    Accumulator top("maximum", x.dtype, x.dtype);
    std::vector<Element> window;
    Sizes places;
    for_each_tap(windows, x.shape, at, [&](const Sizes& from, const Sizes& /*tap*/) {
      top.take(x[from]);
      window.push_back(x[from]);
      places.push_back(x.position(from));
    });
    if (!dy) return top.result();
    // Nothing is promised about which of several NaN takes the gradient.
    const Range first = position_of("maximum", window);
    if (first.is_exact() && !top.result().re.is_nan()) {
      gradients[places[static_cast<std::size_t>(first.low)]].add((*dy)[at].re);
    } else {
      for (const std::size_t place : places) gradients[place].add(Range::anything(true));
    }
    return Element();
  });
  if (!dy) return y;
  return tabulate(x.dtype, x.shape, [&](const Sizes& at) {
    return Element{rounded(gradients[x.position(at)].total(), x.dtype)};
  });
}

Tensor avg_pool(const Tensor& x, const Tensor* dy, const Windows& windows, bool count_padding) {
  const Sizes y_shape = windows.result_shape(x.shape);
  Tensor made(x.dtype, dy ? x.shape : y_shape);
  std::vector<Ball> totals(made.size(), Ball::of({}, x.dtype));
  for_each_point(y_shape, [&](const Sizes& y) {
    std::size_t inside = 0;
    for_each_tap(windows, x.shape, y, [&](const Sizes&, const Sizes&) { ++inside; });
    const auto count = static_cast<Wide>(count_padding ? count_of(windows.window) : inside);
    for_each_tap(windows, x.shape, y, [&](const Sizes& at, const Sizes& /*tap*/) {
      Ball term = Ball::of(dy ? (*dy)[y].re : x[at].re, x.dtype);
      Ball& total = totals[made.position(dy ? at : y)];
      // cuDNN adds up the gradients of overlapping windows in their own dtype.
      if (dy) total.epsilon = std::max(total.epsilon, x.format().epsilon);
      if (dy) term.radius += count * x.format().tiniest;
      total = total + term * term.constant(1 / count);
    });
  });
  for (std::size_t i = 0; i < made.size(); ++i) made.elements[i] = totals[i].rounded_to(x.dtype);
  return made;
}

std::vector<Tensor> batch_norm(const std::vector<Tensor>& operands, std::size_t axis, double eps) {
  const Tensor &x = operands[0], &gamma = operands[1], &beta = operands[2];
  const Channels of(x, axis);
  const auto value = [&](const Sizes& at) { return of.element(x, at); };
  const std::vector<Ball> mean = of.sums(value, of.share());
  // The least accurate formula for the variance bounds the error of the others.
  std::vector<Ball> inv_std =
      of.sums([&](const Sizes& at) { return value(at) * value(at); }, of.share());
  for (std::size_t c = 0; c < mean.size(); ++c)
    inv_std[c] = (inv_std[c] - mean[c] * mean[c] + mean[c].constant(eps)).rsqrt();
  const Tensor y = of.like_x([&](const Sizes& at) {
    return (value(at) - mean[at[axis]]) * inv_std[at[axis]] * of.element(gamma, at) +
           of.element(beta, at);
  });
  return {y, of.statistic(mean), of.statistic(inv_std)};
}

Tensor batch_norm_inference(const std::vector<Tensor>& operands, std::size_t axis, double eps) {
  const Channels of(operands[0], axis);
  return of.like_x([&](const Sizes& at) {
    const auto operand = [&](std::size_t i) { return of.element(operands[i], at); };
    const Ball x = operand(0), gamma = operand(1), beta = operand(2), mean = operand(3);
    return (x - mean) * (operand(4) + x.constant(eps)).rsqrt() * gamma + beta;
  });
}

std::vector<Tensor> batch_norm_backward(const std::vector<Tensor>& operands, std::size_t axis) {
  const Tensor &dy = operands[0], &x = operands[1], &gamma = operands[2], &mean = operands[3],
               &inv_std = operands[4];
  const Channels of(x, axis);
  const auto standard = [&](const Sizes& at) {
    return (of.element(x, at) - of.element(mean, at)) * of.element(inv_std, at);
  };
  const std::vector<Ball> dbeta = of.sums([&](const Sizes& at) { return of.element(dy, at); });
  const std::vector<Ball> dgamma =
      of.sums([&](const Sizes& at) { return of.element(dy, at) * standard(at); });
  const Tensor dx = of.like_x([&](const Sizes& at) {
    const Ball pull = dbeta[at[axis]] + standard(at) * dgamma[at[axis]];
    return of.element(gamma, at) * of.element(inv_std, at) *
           (of.element(dy, at) - pull * pull.constant(of.share()));
  });
  return {dx, of.statistic(dgamma), of.statistic(dbeta)};
}

}  // namespace sinter::naive
