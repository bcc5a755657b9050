// Reductions that go over each batch more than once, while it is in registers. A batch takes each
// element. For each revisit it then begins, and retakes them all. At last it ends, in its state.

namespace sinter::scalar {

// `sum(exp(x - max(x)))`. The elements that equal `top` are counted apart from the weights `below`
// it, which would round away beside them.
template <class T>
struct SumExp {
  T top, ties;
  f64 below;
  static SINTER_FN SumExp none() { return {lowest<T>(), 0, 0}; }
  SINTER_FN void raise(T to) {
    if (!(to > top)) return;
    // Small steps go by `expm1`, so that the errors of a steadily rising row do not add up.
    const T step = top - to;
    const f64 total = below + ties;
    *this = {to, 0, step > T(-0.5) ? total + total * expm1(step) : total * exp(step)};
  }
  SINTER_FN void merge(SumExp other) {
    if (other.top > top) {
      const SumExp lower = *this;
      *this = other;
      other = lower;
    }
    other.raise(top);
    ties += other.ties;
    below += other.below;
  }
  SINTER_FN T sum_exp() const { return top == lowest<T>() ? not_a_number<T>() : T(below + ties); }
  SINTER_FN T sum_exp_excess() const {
    return top == lowest<T>() ? not_a_number<T>() : T(below + (ties - 1));
  }
};

// Finds its maximum, and then its weights.
template <class T>
struct SumExpBatch {
  Greatest<T> top;
  T ties, below;
  static SINTER_FN SumExpBatch none() { return {Greatest<T>::none(), 0, 0}; }
  SINTER_FN void take(T x) { top.take(x); }
  SINTER_FN void begin(int, SumExp<T>& state) {
    state.raise(top.value);
    top.value = state.top == lowest<T>() ? T(0) : state.top;
  }
  SINTER_FN void retake(int, T x) {
    const T gap = x - top.value;
    const T weight = exp(gap);
    if (gap == 0) ties += 1;
    if (gap != 0) below += weight;
  }
  SINTER_FN void end(SumExp<T>& state) const {
    state.ties += ties;
    state.below += below;
  }
};

// Finds its unit, then its mean, and then its squares. It measures first from one of its own
// elements, so that equal ones differ from their mean by exactly 0, and then from the float nearest
// that mean.
template <class T>
struct MomentsBatch {
  Greatest<T> top;
  T count, origin, scale, mean, squares;
  static SINTER_FN MomentsBatch none() { return {{0}, 0, 0, 0, 0, 0}; }
  SINTER_FN void take(T x) {
    top.take(fabs(x));
    count += 1;
    origin = x;
  }
  SINTER_FN void begin(int revisit, Moments<T>& state) {
    if (revisit == 0) {
      state.raise_unit(binade(top.value));
      scale = two_to_the<T>(-state.unit);
      origin *= scale;
    } else {
      const auto [nearest, rest] = DoubleWord<T>::sum(origin, mean / maximum(count, T(1)));
      origin = nearest;
      mean = rest;
    }
  }
  SINTER_FN void retake(int revisit, T x) {
    const T step = multiply_add(x, scale, -origin);
    if (revisit == 0) {
      mean += step;
    } else {
      squares = multiply_add(step, step, squares);
    }
  }
  SINTER_FN void end(Moments<T>& state) const {
    state.join({count, origin, mean, squares - count * mean * mean, state.unit});
  }
};

}  // namespace sinter::scalar
