// QR by reflections, with LAPACK's signs. Matrices lie column by column.

namespace sinter::scalar {

// Those who share a matrix: the lanes of a warp take its rows, and the warps its columns.
template <int lanes, int warps>
struct Crew {
  SINTER_FN static int lane() { return lanes == 1 ? 0 : threadIdx.x % lanes; }
  SINTER_FN static int warp() { return warps == 1 ? 0 : threadIdx.x / lanes; }
  SINTER_FN static void meet() {
    if (lanes > 1) __syncthreads();
  }

  template <class Visit>
  SINTER_FN static void rows(int first, int end, Visit visit) {
    if constexpr (lanes == 1) {
      SINTER_FOR(i, first, end) visit(i);
    } else {
      for (i64 i = first + lane(); i < end; i += lanes) visit(i);
    }
  }
  template <class Visit>
  SINTER_FN static void columns(int first, int end, Visit visit) {
    if constexpr (lanes == 1) {
      SINTER_FOR(j, first, end) visit(j);
    } else {
      for (i64 j = first + warp(); j < end; j += warps) visit(j);
    }
  }
  // Everyone takes each of these.
  template <class Visit>
  SINTER_FN static void steps(int count, Visit visit) {
    if constexpr (lanes == 1) {
      SINTER_FOR(j, 0, count) visit(j);
    } else {
      for (int j = 0; j < count; ++j) visit(j);
    }
  }

  template <class T, class Merge>
  SINTER_FN static T across_lanes(T own, Merge merge) {
    SINTER_UNROLL
    for (int gap = lanes / 2; gap > 0; gap /= 2) own = merge(own, __shfl_xor_sync(~0U, own, gap));
    return own;
  }
  template <class T>
  SINTER_FN static T sum(T own) {
    return across_lanes(own, [](T a, T b) { return a + b; });
  }
  template <class T>
  SINTER_FN static Complex<T> sum(Complex<T> own) {
    return {sum(own.re), sum(own.im)};
  }

  // What brings part of a column near to 1. Otherwise its squares might overflow or underflow, and
  // its length be subnormal and lose its digits.
  template <class T>
  SINTER_FN static Real<T> scale_for(const T* column, int first, int end) {
    Real<T> largest = 0;
    rows(first, end, [&](i64 i) { largest = maximum(largest, rough_size(column[i])); });
    return normaliser(across_lanes(largest, [](Real<T> a, Real<T> b) { return maximum(a, b); }));
  }

  template <class T>
  SINTER_FN static Real<T> scaled_length(const T* column, int first, int end, Real<T> scale) {
    Real<T> squares = 0;
    rows(first, end, [&](i64 i) { squares += squared_size(column[i] * scale); });
    return sqrt(sum(squares));
  }
  template <class T>
  SINTER_FN static Real<T> length(const T* column, int first, int end) {
    const Real<T> scale = scale_for(column, first, end);
    return scaled_length(column, first, end, scale) / scale;
  }

  // Takes `tau * v * vᴴ * column` from columns of `a`. `v` is 0 above row `j`, and 1 there.
  template <class T>
  SINTER_FN static void reflect(const T* v, T tau, int j, int m, T* a, int first, int end) {
    columns(first, end, [&](i64 which) {
      T* column = a + which * m;
      T product = {};
      rows(j, m, [&](i64 i) {
        product = multiply_add(i == j ? number<T>(1) : conjugate(v[i]), column[i], product);
      });
      product = -tau * sum(product);
      rows(j, m, [&](i64 i) {
        column[i] = multiply_add(i == j ? number<T>(1) : v[i], product, column[i]);
      });
    });
    meet();
  }

  // Leaves R on and above the diagonal of `a`, and writes `count` columns of Q.
  template <class T>
  SINTER_FN static void qr(T* a, int m, int n, T* taus, T* q, int count) {
    const int k = m < n ? m : n;
    steps(k, [&](int j) {
      T* v = a + i64(j) * m;
      const Real<T> scale = scale_for(v, j, m);
      const T alpha = v[j] * scale;
      const Real<T> below = scaled_length(v, j + 1, m, scale);
      const bool is_done = below == 0 && imaginary_part(alpha) == 0;
      const Real<T> beta = -copysign(hypot(size_of(alpha), below), real_part(alpha));
      const T tau = is_done ? number<T>(0) : number<T>(1) - alpha / beta;
      meet();
      if (warp() == 0) {
        if (!is_done)
          rows(j, m, [&](i64 i) {
            v[i] = i == j ? number<T>(beta / scale) : -(v[i] * scale / beta) / tau;
          });
        if (lane() == 0) taus[j] = tau;
      }
      meet();
      reflect(v, conjugate(tau), j, m, a, j + 1, n);
    });
    if (count == 0) return;
    columns(0, count, [&](i64 j) { rows(0, m, [&](i64 i) { q[j * m + i] = number<T>(i == j); }); });
    meet();
    steps(k, [&](int step) {
      const int j = k - 1 - step;
      reflect(a + i64(j) * m, taus[j], j, m, q, j, count);
    });
  }
};

template <int m, int n, int count, class T>
SINTER_FN void qr(Strided<T> matrix, T* r, T* q) {
  auto a = Small<T, m, n>::of(matrix);
  Small<T, m, (count > 0 ? count : 1)> columns;
  T taus[n];
  Crew<1, 1>::qr(a.elements, m, n, taus, columns.elements, count);
  a.store(r);
  if (count > 0) columns.store(q);
}

template <int warps, class T>
SINTER_FN void qr_in_a_block(Strided<T> a, int m, int n, int count, T* r, T* q, T* taus) {
  using Block = Crew<32, warps>;
  Block::columns(0, n, [&](i64 j) { Block::rows(0, m, [&](i64 i) { r[j * m + i] = a(i, j); }); });
  Block::meet();
  Block::qr(r, m, n, taus, q, count);
}

}  // namespace sinter::scalar
