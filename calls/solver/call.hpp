#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// A factorisation or a solve, of a batch of matrices along one axis. LAPACK and cuSOLVER keep
/// matrices by columns, so those marked ᵀ are transposed: `(batch, n, m)` for `m` rows. `info` is
/// an int32 for each matrix, which is 0 if it has an answer.
struct Solver final : CallWithRoutines {
  enum class Method : std::uint8_t {
    solve,       ///< a, b → x, info.
    triangular,  ///< a, b → x.
    lu,          ///< aᵀ → luᵀ, the row exchanged with each (counted from 1), the permutation.
    cholesky,    ///< aᵀ → lᵀ with anything above its diagonal, info.
    qr,          ///< aᵀ → rᵀ with anything below its diagonal, qᵀ.
    svd,         ///< Square aᵀ → s, uᵀ, vhᵀ, info.
    eigh,        ///< aᵀ → values, vectorsᵀ, info.
    eig,  ///< Likewise. For a real matrix the values are `(batch, 2, n)`, real parts first, and
          ///< each conjugate pair of vectors is its real and its imaginary part.
  };

  explicit Solver(Method which, std::int64_t vector_count = 0)
      : method(which), vectors(vector_count) {}

  Method method;
  std::int64_t vectors;  ///< How many columns `q`, `u` or `vectors` has, which may be none.
  bool is_lower = false;
  bool has_unit_diagonal = false;

  std::string_view name() const override;
  Types results(const Types& operands) const override;
  void write_key(KeyWriter& key) const override {
    key.put(method, vectors, is_lower, has_unit_diagonal);
  }
  std::optional<std::vector<Array>> decompose(const std::vector<Array>& operands) const override;
  std::vector<const Routine*> routines() const override;
  std::optional<Cotangents> vjp(const Adjoint& at) const override;
  std::optional<std::vector<Array>> vmap(const std::vector<Array>& operands,
                                         const std::vector<bool>& is_mapped) const override;
};

/// A `Solver` in a plan.
struct SolverStep {
  explicit SolverStep(const CallSite& site);

  Solver call;
  DType dtype;
  std::int64_t batch;
  std::int64_t m, n;  ///< The rows and columns of `a`.
  std::int64_t k;     ///< The columns of `b`, or else the less of `m` and `n`.

  /// One line for `explain()`.
  std::string describe() const;
};

/// What a library's routine needs, or why it cannot take the call.
Verdict library_needs(const CallSite& site);

extern const Routine& solver_on_lapack;
extern const Routine& solver_in_registers;
extern const Routine& solver_in_blocks;
extern const Routine& solver_by_way_of_the_host;
extern const Routine& solver_on_cusolver;

}  // namespace sinter::calls
