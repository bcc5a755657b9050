// Eigenvalues and singular values by plane rotations, by one thread.

namespace sinter::scalar {

// The rotation that makes the Hermitian matrix ((first, corner), (·, second)) diagonal.
template <class T>
struct Rotation {
  Real<T> cosine, shift;  // The diagonal becomes `first - shift` and `second + shift`.
  T sine;

  // For a matrix whose largest element is near 1.
  SINTER_FN static bool is_needed(Real<T> first, Real<T> second, T corner) {
    constexpr Real<T> eps = is_same<Real<T>, f32> ? 0x1p-23 : 0x1p-52;
    return rough_size(corner) >
           maximum(2 * eps * sqrt(fabs(first)) * sqrt(fabs(second)), eps * eps * eps * eps);
  }

  SINTER_FN static Rotation of(Real<T> first, Real<T> second, T corner) {
    const Real<T> size = size_of(corner), gap = (second - first) / 2;
    const Real<T> tangent = size / (gap + copysign(hypot(gap, size), gap));
    const Real<T> cosine = 1 / sqrt(1 + tangent * tangent);
    return {cosine, tangent * size, corner / size * (tangent * cosine)};
  }

  SINTER_FN void turn(T& p, T& q) const {
    const T old = p;
    p = multiply_add(-conjugate(sine), q, p * cosine);
    q = multiply_add(sine, old, q * cosine);
  }
};

// Calls `rotate(p, q)` for every pair until none needs it. Returns whether that happened.
template <int n, class Rotate>
SINTER_FN bool sweep_until_still(Rotate rotate) {
  SINTER_NO_UNROLL
  for (int sweep = 0; sweep < 40; ++sweep) {
    bool has_moved = false;
    SINTER_FOR(p, 0, n) SINTER_FOR(q, p + 1, n) has_moved |= rotate(p, q);
    if (!has_moved) return true;
  }
  return false;
}

// Returns what it has multiplied by.
template <class T, int n>
SINTER_FN Real<T> normalise(Small<T, n>& a) {
  Real<T> largest = 0;
  SINTER_FOR(i, 0, n * n) largest = maximum(largest, rough_size(a.elements[i] * Real<T>(0.5)));
  const Real<T> scale = normaliser(largest);
  SINTER_FOR(i, 0, n * n) a.elements[i] = a.elements[i] * scale;
  return scale;
}

// Puts the keys in rising order, and the columns of each matrix with them.
template <class Key, int n, class... Matrices>
SINTER_FN void sort_columns(Key (&keys)[n], Matrices&... matrices) {
  SINTER_FOR(p, 0, n) SINTER_FOR(q, p + 1, n) {
    const bool is_before = keys[q] < keys[p];
    exchange_if(is_before, keys[p], keys[q]);
    SINTER_FOR(i, 0, n)(exchange_if(is_before, matrices(i, p), matrices(i, q)), ...);
  }
}

template <int n, bool wants_vectors, class T>
SINTER_FN void eigh(Strided<T> lower, Real<T>* values, T* vectors, i32* info) {
  Small<T, n> a;
  auto v = Small<T, n>::identity();
  SINTER_FOR(j, 0, n) SINTER_FOR(i, 0, n) a(i, j) = i >= j ? lower(i, j) : conjugate(lower(j, i));
  const Real<T> scale = normalise(a);
  Real<T> diagonal[n];
  SINTER_FOR(i, 0, n) diagonal[i] = real_part(a(i, i));
  *info = !sweep_until_still<n>([&](int p, int q) {
    if (!Rotation<T>::is_needed(diagonal[p], diagonal[q], a(p, q))) return false;
    const auto rotation = Rotation<T>::of(diagonal[p], diagonal[q], a(p, q));
    diagonal[p] -= rotation.shift;
    diagonal[q] += rotation.shift;
    a(p, q) = a(q, p) = number<T>(0);
    SINTER_FOR(i, 0, n) {
      rotation.turn(v(i, p), v(i, q));
      if (i == p || i == q) continue;
      rotation.turn(a(i, p), a(i, q));
      a(p, i) = conjugate(a(i, p));
      a(q, i) = conjugate(a(i, q));
    }
    return true;
  });
  sort_columns(diagonal, v);
  SINTER_FOR(i, 0, n) values[i] = diagonal[i] / scale;
  if (wants_vectors) v.store(vectors);
}

// The columns are turned until they are orthogonal. Their QR gives U even where one of them is 0.
template <int n, bool wants_vectors, class T>
SINTER_FN void svd(Strided<T> matrix, Real<T>* values, T* left, T* right, i32* info) {
  auto a = Small<T, n>::of(matrix);
  auto v = Small<T, n>::identity();
  const Real<T> scale = normalise(a);
  *info = !sweep_until_still<n>([&](int p, int q) {
    Real<T> first = 0, second = 0;
    T corner = {};
    SINTER_FOR(i, 0, n) {
      first += squared_size(a(i, p));
      second += squared_size(a(i, q));
      corner = multiply_add(conjugate(a(i, p)), a(i, q), corner);
    }
    if (!Rotation<T>::is_needed(first, second, corner)) return false;
    const auto rotation = Rotation<T>::of(first, second, corner);
    SINTER_FOR(i, 0, n) {
      rotation.turn(a(i, p), a(i, q));
      rotation.turn(v(i, p), v(i, q));
    }
    return true;
  });
  Real<T> negated[n];
  SINTER_FOR(j, 0, n) negated[j] = -Crew<1, 1>::length(&a(0, j), 0, n);
  sort_columns(negated, a, v);
  SINTER_FOR(j, 0, n) values[j] = -negated[j] / scale;
  if (!wants_vectors) return;
  SINTER_FOR(j, 0, n) SINTER_FOR(i, 0, n) right[j * n + i] = conjugate(v(j, i));
  T taus[n];
  Crew<1, 1>::qr(a.elements, n, n, taus, v.elements, n);
  SINTER_FOR(j, 0, n)
  SINTER_FOR(i, 0, n) left[j * n + i] = real_part(a(j, j)) < 0 ? -v(i, j) : v(i, j);
}

// For cuSOLVER's batched routine, which gives V where the others give Vᴴ. It takes one element.
template <class T>
SINTER_FN void take_adjoint(T* a, int n, int row, int column) {
  if (row < column) return;
  const T lower = a[column * n + row], upper = a[row * n + column];
  a[column * n + row] = conjugate(upper);
  a[row * n + column] = conjugate(lower);
}

}  // namespace sinter::scalar
