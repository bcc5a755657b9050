#include "calls/sparse/call.hpp"

namespace sinter::calls {
namespace {

// An entry picks a whole row, so a copy of a column-major operand soon pays for itself.
bool has_dense_rows(const Alias& where, const passes::Value& operand) {
  return operand.shape[1] == 1 || where.layout.strides[1] == 1;
}

}  // namespace

Types SparseProduct::results(const Types& operands) const {
  return {{operands[0].dtype, {operands[2].shape[0] - 1, operands[4].shape[1]}}};
}

std::vector<const Routine*> SparseProduct::routines() const {
  return {&sparse_product_on_cpu, &sparse_product_on_gpu};
}

Needs SparseStep::needs() {
  using passes::is_dense;
  return {{is_dense, is_dense, is_dense, is_dense, has_dense_rows}};
}

SparseStep::SparseStep(const CallSite& site)
    : dtype(site.value.dtype),
      index_dtype(site.operand(1).dtype),
      rows(site.value.shape[0]),
      entries(site.operand(0).size()),
      width(site.value.shape[1]),
      values(site.operand_at(0)),
      columns(site.operand_at(1)),
      row_starts(site.operand_at(2)),
      splits(site.operand_at(3)),
      x(site.operand_at(4)),
      pitch(x.layout.strides[0]),
      result(site.id) {}

std::string describe(const SparseStep& step) {
  return fmt::format("{} entries in {} rows, by {} column{}", step.entries, step.rows, step.width,
                     step.width > 1 ? "s" : "");
}

}  // namespace sinter::calls
