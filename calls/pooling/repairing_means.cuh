// What follows cuDNN's mean pooling, to compute again the few results that may have overflowed.

namespace sinter::scalar {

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
