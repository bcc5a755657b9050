// Products of matrices that are too small, or too scattered, for cuBLAS.

namespace sinter::scalar {

// A complex 1 would turn an infinite part into NaN.
template <class T>
SINTER_FN T scaled(T x, T factor) {
  return equal(factor, cast<T>(1)) ? x : multiply(factor, x);
}

template <class T>
struct Matrix {
  const T* data;
  i64 leading;
  i64 is_transposed;

  SINTER_FN T at(i64 row, i64 column) const {
    return data[is_transposed ? column * leading + row : row * leading + column];
  }
  SINTER_FN Matrix transposed() const { return {data, leading, !is_transposed}; }
};

// An entry in the table of a list.
template <class T, class Result>
struct Product {
  Matrix<T> a, b, c;
  Result* result;
  i64 m, n, k;
  i64 first_tile;
};

// The last of `count` entries to start by `tile`.
template <class Entry>
SINTER_FN i64 entry_of(const Entry* table, i64 count, i64 tile) {
  i64 entry = 0;
  for (; count > 1; count -= count / 2) {
    if (table[entry + count / 2].first_tile <= tile) entry += count / 2;
  }
  return entry;
}

// A team of threads that computes one tile of a product. Each keeps `rows × columns` sums.
template <class Sum, int team_rows, int team_columns, int rows, int columns, int depth>
struct ProductTeam {
  static constexpr int size = team_rows * team_columns;
  static constexpr int height = team_rows * rows;
  static constexpr int width = team_columns * columns;

  // One thread's share of `extent` rows, for `depth` of the inner extent.
  template <int extent>
  struct Share {
    static constexpr int count = (extent * depth + size - 1) / size;
    Sum elements[count];

    // Neighbouring threads take neighbours in memory.
    template <class Visit>
    static SINTER_FN void for_each(bool is_transposed, Visit visit) {
      SINTER_UNROLL for (int i = 0; i < count; ++i) {
        const u32 e = threadIdx.x % size + i * size;
        if (e >= extent * depth) continue;
        visit(i, is_transposed ? e % extent : e / depth, is_transposed ? e / extent : e % depth);
      }
    }

    template <class T>
    SINTER_FN void fetch(Matrix<T> from, i64 first_row, i64 end_row, i64 first, i64 end) {
      for_each(from.is_transposed, [&](int i, u32 row, u32 inner) {
        const bool exists = first_row + row < end_row && first + inner < end;
        elements[i] = cast<Sum>(exists ? from.at(first_row + row, first + inner) : T());
      });
    }

    SINTER_FN void stage(Sum* to, bool is_transposed) const {
      for_each(is_transposed,
               [&](int i, u32 row, u32 inner) { to[inner * (extent + 1) + row] = elements[i]; });
    }
  };

  Sum* room;
  i64 top, left;  // Of the tile.
  Sum sums[rows][columns];

  SINTER_FN int row(int r) const { return threadIdx.x % size / team_columns * rows + r; }
  SINTER_FN int column(int c) const { return threadIdx.x % team_columns + c * team_columns; }

  // The teams of a block wait for each other, so all go as far as `reach`, the longest inner
  // extent.
  template <class T, class Result>
  SINTER_FN void accumulate(const Product<T, Result>& product, i64 reach) {
    Sum* const of_a = room;
    Sum* const of_b = room + depth * (height + 1);
    for (i64 first = 0; first < reach; first += depth) {
      Share<height> a;
      Share<width> b;
      a.fetch(product.a, top, product.m, first, product.k);
      b.fetch(product.b.transposed(), left, product.n, first, product.k);
      if (first > 0) __syncthreads();
      a.stage(of_a, product.a.is_transposed);
      b.stage(of_b, !product.b.is_transposed);
      __syncthreads();
      SINTER_UNROLL for (int inner = 0; inner < depth; ++inner) {
        SINTER_UNROLL for (int r = 0; r < rows; ++r) {
          SINTER_UNROLL for (int c = 0; c < columns; ++c) {
            sums[r][c] = multiply_add(of_a[inner * (height + 1) + row(r)],
                                      of_b[inner * (width + 1) + column(c)], sums[r][c]);
          }
        }
      }
    }
  }

  // Stores `finish(sum, i, j)` for each element.
  template <class T, class Result, class Finish>
  SINTER_FN void store(const Product<T, Result>& product, Finish finish) const {
    SINTER_UNROLL for (int r = 0; r < rows; ++r) {
      SINTER_UNROLL for (int c = 0; c < columns; ++c) {
        const i64 i = top + row(r), j = left + column(c);
        if (i < product.m && j < product.n)
          product.result[i * product.n + j] = cast<Result>(finish(sums[r][c], i, j));
      }
    }
  }
};

}  // namespace sinter::scalar
