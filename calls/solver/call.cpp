#include "calls/solver/call.hpp"

#include <algorithm>

#include <sinter/reduction.hpp>

#include "calls/solver/stack.hpp"

namespace sinter::calls {

using enum Solver::Method;

std::string_view Solver::name() const {
  constexpr std::string_view names[] = {
      "solve", "solve_triangular", "lu", "cholesky", "qr", "svd", "eigh", "eig"};
  return names[static_cast<std::size_t>(method)];
}

Types Solver::results(const Types& operands) const {
  const auto& [dtype, shape] = operands[0];
  const auto [batch, n, m] = std::tuple(shape[0], shape[1], shape[2]);
  const graph::Type info{int32, {batch}}, values{graph::real_dtype(dtype), {batch, n}};
  const graph::Type columns{dtype, {batch, vectors, m}};
  switch (method) {
    case solve: return {operands[1], info};
    case triangular: return {operands[1]};
    case lu: return {operands[0], {int32, {batch, std::min(m, n)}}, {int32, {batch, m}}};
    case cholesky: return {operands[0], info};
    case qr: return {operands[0], columns};
    case svd: return {values, columns, columns, info};
    case eigh: return {values, columns, info};
    case eig: break;
  }
  return {{dtype, {batch, graph::is_complex(dtype) ? 1 : 2, n}}, columns, info};
}

std::optional<std::vector<Array>> Solver::decompose(const std::vector<Array>& operands) const {
  if (method != solve) return std::nullopt;
  const std::vector factors = solver_results(Solver(lu), {matrix_transpose(operands[0])});
  const Array packed = matrix_transpose(factors[0]);
  return std::vector{substituted(packed, factors[2], operands[1]),
                     is_singular(packed).astype(int32)};
}

std::vector<const Routine*> Solver::routines() const {
  if (method == eig) return {&solver_on_lapack, &solver_by_way_of_the_host, &solver_on_cusolver};
  if (method == qr || method == lu)
    return {&solver_on_lapack, &solver_in_registers, &solver_in_blocks, &solver_on_cusolver};
  if (method == solve) return {&solver_in_registers};
  return {&solver_on_lapack, &solver_in_registers, &solver_on_cusolver};
}

SolverStep::SolverStep(const CallSite& site)
    : call(site.call<Solver>()),
      dtype(site.operand(0).dtype),
      batch(site.operand(0).shape[0]),
      m(site.operand(0).shape[2]),
      n(site.operand(0).shape[1]),
      k(site.value.operands.size() > 1 ? site.operand(1).shape[2] : std::min(m, n)) {}

std::string SolverStep::describe() const {
  std::string text = fmt::format("{} of {} x {}", batch, m, n);
  if (call.method == solve || call.method == triangular)
    text += fmt::format(", with {} right-hand sides", k);
  return text;
}

Verdict library_needs(const CallSite& site) {
  const SolverStep step(site);
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  if (step.call.method == qr && step.call.vectors > step.k && step.m * step.call.vectors > most) {
    fail<LimitError>(
        "a complete q or u of {0} x {0} has 2^31 elements or more; ask svd for full_matrices = "
        "false, or qr for the reduced mode",
        step.m);
  }
  if (std::max(step.batch, step.m * std::max({step.n, step.k, step.call.vectors})) > most) {
    fail<LimitError>("{} cannot take {}; keep the batch, and the elements of a matrix, below 2^31",
                     step.call.name(), step.describe());
  }
  if (step.call.method != triangular) return Needs{{passes::is_dense}};
  const auto suits_blas = [](const Alias& where, const passes::Value& a) {
    return as_matrices(where, a.shape).has_value();
  };
  return Needs{{suits_blas, passes::is_dense}};
}

}  // namespace sinter::calls
