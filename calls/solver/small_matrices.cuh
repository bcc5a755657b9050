// Arithmetic that reads the same on real and on complex numbers, and matrices that one thread keeps
// in its registers. Every loop over one is unrolled, since registers cannot be indexed.

namespace sinter::scalar {

// clang-format off
template <class T> struct PartsOf { using Type = T; };
template <class T> struct PartsOf<Complex<T>> { using Type = T; };
template <class T> using Real = typename PartsOf<T>::Type;

template <class T> SINTER_FN Complex<T> operator+(Complex<T> a, Complex<T> b) { return {a.re + b.re, a.im + b.im}; }
template <class T> SINTER_FN Complex<T> operator-(Complex<T> a) { return {-a.re, -a.im}; }
template <class T> SINTER_FN Complex<T> operator-(Complex<T> a, Complex<T> b) { return a + -b; }
template <class T> SINTER_FN Complex<T> operator*(Complex<T> a, T b) { return {a.re * b, a.im * b}; }
template <class T> SINTER_FN Complex<T> operator*(Complex<T> a, Complex<T> b) { return multiply_add(a, b, {}); }
template <class T> SINTER_FN Complex<T> operator/(Complex<T> a, T b) { return {a.re / b, a.im / b}; }
template <class T> SINTER_FN T real_part(T a) { return a; }
template <class T> SINTER_FN T real_part(Complex<T> a) { return a.re; }
template <class T> SINTER_FN T imaginary_part(T) { return 0; }
template <class T> SINTER_FN T imaginary_part(Complex<T> a) { return a.im; }
template <class T> SINTER_FN T conjugate(T a) { return a; }
template <class T> SINTER_FN Complex<T> conjugate(Complex<T> a) { return {a.re, -a.im}; }
template <class T> SINTER_FN Real<T> squared_size(T a) { return real_part(conjugate(a) * a); }
template <class T> SINTER_FN Real<T> rough_size(T a) { return fabs(real_part(a)) + fabs(imaginary_part(a)); }
template <class T> SINTER_FN Real<T> size_of(T a) { return is_complex<T> ? hypot(real_part(a), imaginary_part(a)) : rough_size(a); }
// clang-format on

// Not `T{x}`: in an arm of `?:`, CUDA 13.0 leaves the imaginary part of that undefined.
template <class T>
SINTER_FN T number(Real<T> x) {
  if constexpr (is_complex<T>) {
    return {x, 0};
  } else {
    return x;
  }
}

// Smith's method. The op's own is too long to unroll.
template <class T>
SINTER_FN Complex<T> operator/(Complex<T> a, Complex<T> b) {
  const bool is_wide = fabs(b.re) >= fabs(b.im);
  const T ratio = is_wide ? b.im / b.re : b.re / b.im;
  const Complex<T> turn = is_wide ? Complex<T>{1, -ratio} : Complex<T>{ratio, -1};
  return a * turn / (b * turn).re;
}

// A power of two that brings a magnitude near to 1. It and its reciprocal are normal numbers.
template <class T>
SINTER_FN T normaliser(T magnitude) {
  constexpr T most = is_same<T, f32> ? 126 : 1022;
  return isfinite(magnitude) ? scale_by_2(T(1), minimum(maximum(-exponent(magnitude), -most), most))
                             : T(1);
}

template <class T>
SINTER_FN void exchange_if(bool condition, T& a, T& b) {
  const T first = a;
  a = condition ? b : a;
  b = condition ? first : b;
}

#define SINTER_FOR(i, first, end) SINTER_UNROLL for (int i = first; i < (end); ++i)

// A matrix in memory.
template <class T>
struct Strided {
  const T* first;
  i64 down, across;
  SINTER_FN T operator()(i64 row, i64 column) const { return first[row * down + column * across]; }
};

// It lies column by column, as results do.
template <class T, int m, int n = m>
struct Small {
  T elements[m * n];

  SINTER_FN T& operator()(int row, int column) { return elements[column * m + row]; }

  SINTER_FN static Small of(Strided<T> a) {
    Small held;
    SINTER_FOR(j, 0, n) SINTER_FOR(i, 0, m) held(i, j) = a(i, j);
    return held;
  }
  SINTER_FN static Small identity() {
    Small held;
    SINTER_FOR(j, 0, n) SINTER_FOR(i, 0, m) held(i, j) = number<T>(i == j);
    return held;
  }
  SINTER_FN void store(T* to) const { SINTER_FOR(i, 0, m * n) to[i] = elements[i]; }
};

}  // namespace sinter::scalar
