// What follows a call to cuDNN, to compute again the few results that it may have got wrong.

namespace sinter::scalar {

// One channel of a batch-norm of `(outer, channels, inner)`, with statistics of type `S`. cuDNN
// centres it on its rounded mean, and squares its deviations unscaled. Its own statistics show
// whether that was accurate.
template <class T, class S, int threads>
struct Channel {
  using Block = Row<1, threads, 64 * threads / 32>;
  i32 count, channels;
  Divisor<i32> inner;

  SINTER_FN void train(const T* x, const S* gamma, const S* beta, T* y, S* mean, S* inv_std,
                       S root_eps) const {
    const int c = blockIdx.x;
    const bool is_hidden_by_eps = inv_std[c] * root_eps > 1 - S(0x1p-11) && mean[c] != 0;
    if (is_benign(mean[c], inv_std[c]) && !is_hidden_by_eps) return;
    auto moments = Moments<S>::none();
    for_each([&](i32 at) {
      const S value = cast<S>(x[at]);
      moments.merge({1, times_two_to_the(value, -binade(value)), 0, 0, binade(value)});
    });
    moments = merged_in_block(moments);
    const S unit = two_to_the<S>(moments.unit), scale = two_to_the<S>(-moments.unit);
    const S deviation = sqrt(moments.squares / S(count));
    const S ceiling = root_eps > 0 ? two_to_the<S>(Binary<S>::bias) : infinity<S>();
    const S gain = minimum(1 / hypot(deviation, root_eps * scale), ceiling);
    for_each([&](i32 at) {
      const S value = (cast<S>(x[at]) * scale - moments.high - moments.low) * gain;
      y[at] = cast<T>(value * gamma[c] + beta[c]);
    });
    if (threadIdx.x != 0) return;
    mean[c] = moments.high * unit;
    inv_std[c] = 1 / hypot(deviation * unit, root_eps);
  }

  SINTER_FN void infer(const T* x, const S* gamma, const S* beta, const S* mean, const S* var, T* y,
                       S eps) const {
    const int c = blockIdx.x;
    const S inv_std = 1 / sqrt(var[c] + eps);
    if (is_benign(mean[c], inv_std)) return;
    for_each([&](i32 at) {
      y[at] = cast<T>((cast<S>(x[at]) / 2 - mean[c] / 2) * (2 * gamma[c] * inv_std) + beta[c]);
    });
  }

  // As in the decomposition, `drift` is what the rounding of the mean has added to every value.
  SINTER_FN void differentiate(const T* x, const S* gamma, const T* dy, const S* mean,
                               const S* inv_std, T* dx, S* dgamma, S* dbeta) const {
    const int c = blockIdx.x;
    if (is_benign(mean[c], inv_std[c]) && isfinite(dgamma[c]) && isfinite(dbeta[c])) return;
    const auto value = [&](i32 at) {
      return (cast<S>(x[at]) / 2 - mean[c] / 2) * (2 * inv_std[c]);
    };
    auto sums = Each<Sum<f64>, 3>::none();
    for_each([&](i32 at) {
      sums[0].take(value(at));
      sums[1].take(cast<f64>(dy[at]));
      sums[2].take(cast<f64>(dy[at]) * value(at));
    });
    sums = merged_in_block(sums);
    const S found = S(sums[0].value / count);
    const S most = fabs(mean[c]) * two_to_the<S>(1 - Binary<S>::fraction_bits) * inv_std[c];
    const S drift = fabs(found) <= most ? found : S(0);
    const f64 along = sums[2].value - drift * sums[1].value;
    const S level = S(sums[1].value / count), slope = S(along / count);
    for_each([&](i32 at) {
      const S rest = cast<S>(dy[at]) - level - (value(at) - drift) * slope;
      dx[at] = cast<T>(gamma[c] * inv_std[c] * rest);
    });
    if (threadIdx.x != 0) return;
    dgamma[c] = S(along);
    dbeta[c] = S(sums[1].value);
  }

 private:
  // The mean is within 16 deviations of zero, and the variance is far from both ends of the range.
  static SINTER_FN bool is_benign(S mean, S inv_std) {
    constexpr int reach = Binary<S>::bias * 2 / 5;
    return fabs(mean) * inv_std <= 16 && inv_std > two_to_the<S>(-reach) &&
           inv_std < two_to_the<S>(reach);
  }

  template <class Visit>
  SINTER_FN void for_each(Visit visit) const {
    _Pragma("unroll 4") for (u32 i = threadIdx.x; i < u32(count); i += threads) {
      i32 outer = i32(i);
      const i32 place = take_digit(outer, inner);
      visit((outer * channels + i32(blockIdx.x)) * inner.extent + place);
    }
  }

  template <class State>
  static SINTER_FN State merged_in_block(State state) {
    __shared__ __align__(16) u8 scratch[64 * threads / 32];
    return Block{scratch}.merge(state);
  }
};

// How a window moves along one axis, through `places` over `extent` elements.
struct Slide {
  i32 extent, places, window, stride, padding;
};

// The mean of one window, whose terms are shrunk so that their sum cannot overflow.
template <class T, int axes>
SINTER_FN T mean_of_window(const Slide (&slides)[axes], bool counts_padding, const T* x,
                           i32 result) {
  i64 points = 1, count = 0;
  SINTER_UNROLL for (const Slide& slide : slides) points *= slide.window;
  f64 total = 0;
  SINTER_NO_UNROLL for (i64 point = 0; point < points; ++point) {
    i64 place = result, within = point, at = 0, pitch = 1;
    bool is_inside = true;
    SINTER_NO_UNROLL for (int axis = axes - 1; axis >= 0; --axis) {
      const auto [extent, places, window, stride, padding] = slides[axis];
      const i64 coordinate = place % places * stride - padding + within % window;
      is_inside &= coordinate >= 0 && coordinate < extent;
      at += coordinate * pitch;
      pitch *= extent;
      place /= places;
      within /= window;
    }
    if (is_inside) total += cast<f64>(x[at]) * 0x1p-64;
    count += is_inside || counts_padding;
  }
  return cast<T>(total / count * 0x1p64);
}

// cuDNN adds up a window before it divides, so a mean that is not finite may only have overflowed.
template <int items, class T, int axes>
SINTER_FN void repair_means(const Slide (&slides)[axes], bool counts_padding, const T* x, T* y,
                            i32 results) {
  const u32 first = blockIdx.x * blockDim.x * items + threadIdx.x;
  u32 suspects = 0;
  SINTER_UNROLL for (int i = 0; i < items; ++i) {
    const u32 at = first + i * blockDim.x;
    suspects |= u32(!isfinite(at < u32(results) ? y[at] : T(0))) << i;
  }
  for (; suspects != 0; suspects &= suspects - 1) {
    const u32 at = first + (__ffs(suspects) - 1) * blockDim.x;
    y[at] = mean_of_window(slides, counts_padding, x, at);
  }
}

}  // namespace sinter::scalar
