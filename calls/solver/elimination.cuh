// Gaussian elimination and its kin. One thread takes a matrix, unless a block is named.

namespace sinter::scalar {

// Leaves the factors in `a`, and exchanges the elements of `companion` as it does the rows.
template <class T, int n, class Companion>
SINTER_FN void eliminate(Small<T, n>& a, int (&pivots)[n], Companion (&companion)[n]) {
  SINTER_FOR(j, 0, n) {
    pivots[j] = j;
    Real<T> largest = rough_size(a(j, j));
    SINTER_FOR(i, j + 1, n) {
      if (rough_size(a(i, j)) > largest) {
        largest = rough_size(a(i, j));
        pivots[j] = i;
      }
    }
    SINTER_FOR(i, j + 1, n) {
      SINTER_FOR(column, 0, n) exchange_if(pivots[j] == i, a(j, column), a(i, column));
      exchange_if(pivots[j] == i, companion[j], companion[i]);
    }
    SINTER_FOR(i, j + 1, n) {
      if (largest != 0) a(i, j) = a(i, j) / a(j, j);
      // Unfused, so that rows which are multiples of one another cancel exactly.
      SINTER_FOR(column, j + 1, n) a(i, column) = a(i, column) - a(i, j) * a(j, column);
    }
  }
}

// With the `l` of those factors, or with their `u`.
template <bool is_lower, class T, int n>
SINTER_FN void substitute(Small<T, n>& a, T (&x)[n]) {
  SINTER_FOR(step, 0, n) {
    const int i = is_lower ? step : n - 1 - step;
    SINTER_FOR(earlier, 0, step) {
      const int j = is_lower ? earlier : n - 1 - earlier;
      x[i] = multiply_add(-a(i, j), x[j], x[i]);
    }
    if (!is_lower) x[i] = x[i] / a(i, i);
  }
}

// These two take one of `k` right-hand sides. `x` is its first element.
template <int n, class T>
SINTER_FN void solve(Strided<T> matrix, Strided<T> b, i64 side, i64 k, T* x, i32* info) {
  auto a = Small<T, n>::of(matrix);
  T own[n];
  int pivots[n];
  SINTER_FOR(i, 0, n) own[i] = b(i, side);
  eliminate(a, pivots, own);
  substitute<true>(a, own);
  substitute<false>(a, own);
  bool is_singular = false;
  SINTER_FOR(i, 0, n) {
    x[i * k + side] = own[i];
    is_singular |= rough_size(a(i, i)) == 0;
  }
  if (side == 0) *info = is_singular;
}

// What is left of the side moves up a place at each step. So the steps need no unrolling, which for
// a long side would take seconds to compile.
template <int n, bool is_lower, bool has_unit_diagonal, class T>
SINTER_FN void solve_triangular(Strided<T> a, Strided<T> b, i64 side, i64 k, T* x) {
  constexpr int first = is_lower ? 0 : n - 1, onward = is_lower ? 1 : -1;
  T rest[n];
  SINTER_FOR(i, 0, n) rest[i] = b(first + i * onward, side);
  SINTER_NO_UNROLL
  for (int step = 0; step < n; ++step) {
    const i64 j = first + step * onward;
    const T found = has_unit_diagonal ? rest[0] : rest[0] / a(j, j);
    x[j * k + side] = found;
    SINTER_FOR(i, 1, n) {
      if (i < n - step) rest[i - 1] = multiply_add(-a(j + i * onward, j), found, rest[i]);
    }
  }
}

template <int n, class T>
SINTER_FN void lu(Strided<T> matrix, T* factors, i32* exchanges, i32* permutation) {
  auto a = Small<T, n>::of(matrix);
  int pivots[n], rows[n];
  SINTER_FOR(i, 0, n) rows[i] = i;
  eliminate(a, pivots, rows);
  a.store(factors);
  SINTER_FOR(i, 0, n) {
    exchanges[i] = pivots[i] + 1;
    permutation[i] = rows[i];
  }
}

template <int n, class T>
SINTER_FN void cholesky(Strided<T> a, T* factor, i32* info) {
  Small<T, n> l = {};
  bool is_definite = true;
  SINTER_FOR(j, 0, n) {
    SINTER_FOR(i, j, n) {
      T rest = a(i, j);
      SINTER_FOR(column, 0, j) rest = multiply_add(-l(i, column), conjugate(l(j, column)), rest);
      if (i == j) is_definite &= real_part(rest) > 0;
      l(i, j) = i == j ? number<T>(sqrt(real_part(rest))) : rest / real_part(l(j, j));
    }
  }
  l.store(factor);
  *info = !is_definite;
}

// The row that a library's `count` exchanges bring to `row`.
SINTER_FN int row_before(const i32* exchanges, int count, int row) {
  for (int j = count - 1; j >= 0; --j) {
    const int other = exchanges[j] - 1;
    row = row == j ? other : row == other ? j : row;
  }
  return row;
}

// By a block, for any shape. `a` ends as the factors, column by column.
template <class T>
SINTER_FN void lu_in_a_block(Strided<T> matrix, int m, int n, T* a, i32* exchanges) {
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;
  for (i64 j = warp; j < n; j += warps) {
    for (int i = lane; i < m; i += 32) a[j * m + i] = matrix(i, j);
  }
  for (int j = 0; j < m && j < n; ++j) {
    __syncthreads();
    // Every warp finds the first of the largest elements.
    T* pivots = a + i64(j) * m;
    int best = j;
    for (int i = j + lane; i < m; i += 32) {
      if (rough_size(pivots[i]) > rough_size(pivots[best])) best = i;
    }
    for (int gap = 16; gap > 0; gap /= 2) {
      const int other = __shfl_xor_sync(~0U, best, gap);
      const Real<T> own = rough_size(pivots[best]), rival = rough_size(pivots[other]);
      if (rival > own || (rival == own && other < best)) best = other;
    }
    const T pivot = pivots[best];
    __syncthreads();
    if (threadIdx.x == 0) exchanges[j] = best + 1;
    for (i64 column = threadIdx.x; column < n; column += blockDim.x)
      exchange_if(true, a[column * m + j], a[column * m + best]);
    if (rough_size(pivot) == 0) continue;
    __syncthreads();
    for (int i = j + 1 + threadIdx.x; i < m; i += blockDim.x) pivots[i] = pivots[i] / pivot;
    __syncthreads();
    for (i64 column = j + 1 + warp; column < n; column += warps) {
      T* own = a + column * m;
      for (int i = j + 1 + lane; i < m; i += 32) own[i] = own[i] - pivots[i] * own[j];
    }
  }
  __syncthreads();
}

// By a block. cuSOLVER may turn a NaN into a pivot of 0, which would pass for a singular matrix.
template <class T>
SINTER_FN void keep_nan(Strided<T> matrix, int m, int n, T* factors, i32* exchanges) {
  const int k = m < n ? m : n;
  bool found = false;
  for (i64 j = threadIdx.x; j < k; j += blockDim.x) found |= !(rough_size(factors[j * m + j]) > 0);
  if (!__syncthreads_or(found)) return;
  found = false;
  for (i64 i = threadIdx.x; i < i64(m) * n; i += blockDim.x)
    found |= isnan(rough_size(matrix(i / n, i % n)));
  if (!__syncthreads_or(found)) return;
  for (i64 j = threadIdx.x; j < k; j += blockDim.x) {
    factors[j * m + j] = number<T>(sqrt(Real<T>(-1)));
    exchanges[j] = i32(j + 1);
  }
}

// A block finishes one matrix of a batch. It factorises that itself unless `has_library_run`, or if
// the matrix is singular: cuBLAS goes wrong after a pivot that is 0.
template <bool has_library_run, class T>
SINTER_FN void finish_lu(Strided<T> matrix, int m, int n, T* factors, i32* exchanges,
                         i32* permutation) {
  bool needs_work = !has_library_run;
  for (i64 j = threadIdx.x; has_library_run && j < n; j += blockDim.x)
    needs_work |= !(rough_size(factors[j * m + j]) > 0);
  if (__syncthreads_or(needs_work)) lu_in_a_block(matrix, m, n, factors, exchanges);
  for (int row = threadIdx.x; row < m; row += blockDim.x)
    permutation[row] = row_before(exchanges, m < n ? m : n, row);
}

}  // namespace sinter::scalar
