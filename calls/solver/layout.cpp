#include "calls/solver/layout.hpp"

namespace sinter::calls {

SolverArrays::SolverArrays(const CallSite& site) : aliases_(site.arrays()) {
  const SolverStep solver(site);
  for (std::size_t i = 0; i < aliases_.size(); ++i) {
    const passes::Value& array =
        i < site.value.operands.size() ? site.operand(i) : site.program[aliases_[i].base];
    steps_.push_back(array.bytes() / solver.batch);
  }
  if (solver.call.method != Solver::Method::triangular) return;
  triangles_ = as_matrices(aliases_[0], site.operand(0).shape).value();
  steps_[0] = triangles_.batch_stride * itemsize(solver.dtype);
}

std::vector<std::byte*> SolverArrays::starts(const backend::Bindings& memory) const {
  std::vector<std::byte*> all;
  all.reserve(aliases_.size());
  for (const Alias& array : aliases_) all.push_back(memory.at(array));
  return all;
}

}  // namespace sinter::calls
