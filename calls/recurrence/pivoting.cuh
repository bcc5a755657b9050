// A tridiagonal system by one thread, with partial pivoting.

namespace sinter::scalar::recurrence {

template <class Stored, class T>
SINTER_FN void assign(Stored& element, T value) {
  element = cast<Stored>(value);
}

// The rows of the triangular system go to `kept`, `pitch` apart. Returns whether it has a solution.
template <class T, class System, class Index>
SINTER_FN bool solve_by_pivoting(const System& system, Index line, Index length, Equation<T>* kept,
                                 i64 pitch) {
  constexpr int batch = 32 / sizeof(T);  // Rows whose loads are under way together.
  const auto row_at = [&](Index i) {
    const T upper = cast<T>(system.upper.at(line, i));
    return Equation<T>{cast<T>(system.lower.at(line, i)), cast<T>(system.diagonal.at(line, i)),
                       i < length - 1 ? upper : T(), cast<T>(system.b.at(line, i))};
  };
  Equation<T> rows[batch] = {row_at(0)};
  Elimination<T> elimination = {{rows[0].second, rows[0].third, T(), rows[0].b}};
  SINTER_NO_UNROLL for (Index i = 1; i < length; i += batch) {
    SINTER_UNROLL for (int k = 0; k < batch; ++k) rows[k] = row_at(minimum(i + k, length - 1));
    SINTER_UNROLL for (int k = 0; k < batch; ++k) {
      if (i + k < length) kept[(i + k - 1) * pitch] = elimination.take(rows[k]);
    }
  }
  kept[(length - 1) * pitch] = elimination.rest;

  T next = T(), after_next = T();
  SINTER_NO_UNROLL for (Index i = length - 1; i >= 0; i -= batch) {
    SINTER_UNROLL for (int k = 0; k < batch; ++k) rows[k] = kept[maximum<Index>(i - k, 0) * pitch];
    SINTER_UNROLL for (int k = 0; k < batch; ++k) {
      const T x = rows[k].solve(next, after_next);
      if (i >= k) assign(system.x.at(line, i - k), x);
      after_next = next;
      next = x;
    }
  }
  return !elimination.is_singular();
}

// `threads` threads share the lines that are in doubt.
template <class T, class System, class Index>
SINTER_FN void settle_doubts(const System& system, Index lines, Index length, Index threads,
                             const bool* doubts, Equation<T>* kept, bool* is_solvable) {
  const Index thread = Index(blockIdx.x) * blockDim.x + threadIdx.x;
  if (thread >= threads) return;
  SINTER_NO_UNROLL for (Index line = thread; line < lines; line += threads) {
    if (doubts[line] && !solve_by_pivoting(system, line, length, kept + thread, threads))
      *is_solvable = false;
  }
}

}  // namespace sinter::scalar::recurrence
