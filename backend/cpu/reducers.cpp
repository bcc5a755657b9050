#include "backend/cpu/reducers.hpp"

#include <algorithm>
#include <array>

#include "backend/cpu/simd.hpp"
#include "graph/scalar/combiners.hpp"
#include "graph/scalar_type.hpp"

namespace sinter::cpu {
namespace {

using graph::Combiner;
using scalar::f64;
using scalar::i64;
using Spread = scalar::Spread<f64>;

// Independent states, which the compiler keeps in vector registers.
constexpr std::int64_t lanes = 16;

// `State` runs over elements of `T`, and its result is stored as `Result`.
template <class State, class T, class Result>
struct Reduction {
  static void clear(void* states, std::int64_t rows) {
    std::fill_n(static_cast<State*>(states), rows, State::none());
  }

  static SINTER_FN void take(State& state, const T* __restrict values, const ReducerInput& tile,
                             std::int64_t at) {
    if constexpr (requires { state.position; }) {
      state.take(values[at], static_cast<const i64*>(tile.positions)[at]);
    } else {
      state.take(scalar::cast<decltype(state.result())>(values[at]));
    }
  }

  static SINTER_FN void take_rows(void* states, const ReducerInput& tile) {
    const auto* values = static_cast<const T*>(tile.values);
    const std::int64_t length = tile.length;
    // Wider states gain nothing from lanes, since they do not vectorise.
    const std::int64_t in_lanes = sizeof(State) <= 8 ? length / lanes * lanes : 0;
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      State state = static_cast<State*>(states)[row];
      if (in_lanes > 0) {
        std::array<State, lanes> partial;
        partial.fill(State::none());
        for (std::int64_t first = 0; first < in_lanes; first += lanes) {
#pragma omp simd
          for (std::int64_t lane = 0; lane < lanes; ++lane) {
            take(partial.data()[lane], values, tile, row * length + first + lane);
          }
        }
        for (const State& part : partial) state.merge(part);
      }
      for (std::int64_t i = in_lanes; i < length; ++i) take(state, values, tile, row * length + i);
      static_cast<State*>(states)[row] = state;
    }
  }

  static SINTER_FN void take_columns(void* states, const ReducerInput& tile) {
    auto* __restrict state = static_cast<State*>(states);
    const auto* values = static_cast<const T*>(tile.values);
    const std::int64_t rows = tile.rows;
    for (std::int64_t i = 0, length = tile.length; i < length; ++i) {
      for (std::int64_t row = 0; row < rows; ++row) take(state[row], values, tile, i * rows + row);
    }
  }

  static void merge(void* states, const void* others, std::int64_t rows) {
    for (std::int64_t row = 0; row < rows; ++row) {
      static_cast<State*>(states)[row].merge(static_cast<const State*>(others)[row]);
    }
  }

  static void finish(void* results, const void* states, std::int64_t rows) {
    for (std::int64_t row = 0; row < rows; ++row) {
      static_cast<Result*>(results)[row] =
          scalar::cast<Result>(static_cast<const State*>(states)[row].result());
    }
  }

  static Reducer functions() {
    if constexpr (scalar::is_float<T> && sizeof(State) <= 8) {
      return {clear, widest<take_rows>(), widest<take_columns>(), merge, finish};
    } else {
      return {clear, Widths<take_rows>::baseline, Widths<take_columns>::baseline, merge, finish};
    }
  }
};

// Welford's update does not vectorise, but a tile is in cache, where two passes over it are cheap.
template <class T>
struct TwoPassSpread {
  static SINTER_FN void take_rows(void* states, const ReducerInput& tile) {
    const std::int64_t length = tile.length;
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      const T* values = static_cast<const T*>(tile.values) + row * length;
      const f64 origin = values[0];
      f64 total = 0;
#pragma omp simd reduction(+ : total) simdlen(16)
      for (std::int64_t i = 0; i < length; ++i) total += values[i] - origin;
      const f64 mean = total / f64(length);
      f64 squares = 0;
#pragma omp simd reduction(+ : squares) simdlen(16)
      for (std::int64_t i = 0; i < length; ++i)
        squares += scalar::square(values[i] - origin - mean);
      static_cast<Spread*>(states)[row].merge({f64(length), origin, mean, squares});
    }
  }

  static SINTER_FN void take_columns(void* states, const ReducerInput& tile) {
    constexpr std::int64_t strip = 64;
    for (std::int64_t first = 0; first < tile.rows; first += strip) {
      const std::int64_t width = std::min(strip, tile.rows - first);
      const T* origin = static_cast<const T*>(tile.values) + first;
      f64 mean[strip] = {};
      f64 squares[strip] = {};
      for (std::int64_t i = 0; i < tile.length; ++i) {
        for (std::int64_t k = 0; k < width; ++k)
          mean[k] += f64(origin[i * tile.rows + k]) - origin[k];
      }
      for (f64& total : mean) total /= f64(tile.length);
      for (std::int64_t i = 0; i < tile.length; ++i) {
        for (std::int64_t k = 0; k < width; ++k) {
          squares[k] += scalar::square(f64(origin[i * tile.rows + k]) - origin[k] - mean[k]);
        }
      }
      for (std::int64_t k = 0; k < width; ++k) {
        static_cast<Spread*>(states)[first + k].merge(
            {f64(tile.length), origin[k], mean[k], squares[k]});
      }
    }
  }

  static Reducer functions() {
    using Common = Reduction<Spread, T, T>;
    return {Common::clear, widest<take_rows>(), widest<take_columns>(), Common::merge,
            Common::finish};
  }
};

// Single-precision sums run in double, which keeps a sum of any length accurate.
template <class T>
using Total = std::conditional_t<scalar::is_float<T>, f64,
                                 std::conditional_t<scalar::is_complex<T>, scalar::c128, T>>;

template <class T>
Reducer reducer_of(Combiner combiner) {
  if constexpr (scalar::is_float<T>) {
    if (combiner == Combiner::spread) return TwoPassSpread<T>::functions();
  }
  if constexpr (scalar::is_float<T> || sizeof(T) >= 8) {  // Narrow integers are widened first.
    if (combiner == Combiner::sum) return Reduction<scalar::Sum<Total<T>>, T, T>::functions();
    if (combiner == Combiner::prod) return Reduction<scalar::Prod<T>, T, T>::functions();
  }
  switch (combiner) {
    case Combiner::min: return Reduction<scalar::Min<T>, T, T>::functions();
    case Combiner::max: return Reduction<scalar::Max<T>, T, T>::functions();
    case Combiner::argmin: return Reduction<scalar::ArgMin<T>, T, i64>::functions();
    case Combiner::argmax: return Reduction<scalar::ArgMax<T>, T, i64>::functions();
    default: return {};
  }
}

template <class State, class T>
struct Running {
  static void scan(void* results, void* states, const ReducerInput& tile, bool by_column) {
    const auto* __restrict values = static_cast<const T*>(tile.values);
    auto* __restrict out = static_cast<T*>(results);
    auto* __restrict running = static_cast<State*>(states);
    const auto advance = [&](State& state, std::int64_t at) {
      state.take(scalar::cast<decltype(state.value)>(values[at]));
      out[at] = scalar::cast<T>(state.value);
    };
    const std::int64_t rows = tile.rows;
    const std::int64_t length = tile.length;
    if (by_column) {
      for (std::int64_t i = 0; i < length; ++i) {
        for (std::int64_t row = 0; row < rows; ++row) advance(running[row], i * rows + row);
      }
      return;
    }
    for (std::int64_t row = 0; row < rows; ++row) {
      State state = running[row];
      for (std::int64_t i = 0; i < length; ++i) advance(state, row * length + i);
      running[row] = state;
    }
  }

  static Scanner functions() { return {Reduction<State, T, T>::clear, scan}; }
};

}  // namespace

Scanner scanner(Combiner combiner, DType dtype) {
  return graph::visit_dtype(dtype, [&]<class T>(std::type_identity<T>) -> Scanner {
    if constexpr (scalar::is_float<T> || sizeof(T) >= 8) {
      if (combiner == Combiner::sum) return Running<scalar::RunningSum<Total<T>>, T>::functions();
      if (combiner == Combiner::prod) return Running<scalar::RunningProd<T>, T>::functions();
    }
    if constexpr (!scalar::is_half<T>) {
      if (combiner == Combiner::min) return Running<scalar::Min<T>, T>::functions();
      if (combiner == Combiner::max) return Running<scalar::Max<T>, T>::functions();
    }
    return {};
  });
}

Reducer reducer(Combiner combiner, DType dtype) {
  return graph::visit_dtype(dtype, [&]<class T>(std::type_identity<T>) -> Reducer {
    if constexpr (scalar::is_half<T>) {
      return {};
    } else {
      return reducer_of<T>(combiner);
    }
  });
}

}  // namespace sinter::cpu
