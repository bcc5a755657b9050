#include "calls/gemm/call.hpp"

#include <sinter/elementwise.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>

#include "calls/gemm/cost.hpp"
#include "calls/gemm/fold_epilogues.hpp"
#include "calls/gemm/fold_weights.hpp"

namespace sinter::calls {

Types Gemm::results(const Types& operands) const {
  Shape shape = operands[0].shape;
  shape[shape.size() - 1] = operands[1].shape[shape.size() - 1];
  return {{result, shape}};
}

void Gemm::write_key(KeyWriter& key) const {
  const auto& [alpha, beta, adds_c, adds_bias, activation] = epilogue;
  key.put(result, adds_c, adds_bias, activation);
  for (const std::optional<passes::Number>& factor : {alpha, beta}) {
    key.put(factor.has_value());
    if (!factor) continue;
    const auto& [value, dtype, variable, negated] = *factor;
    key.put(value.bits[0], value.bits[1], dtype, negated,
            variable ? passes::number(*variable) + 1 : 0);
  }
}

std::vector<const Routine*> Gemm::routines() const {
  return {&gemm_on_openblas, &gemm_in_tiles, &gemm_on_cublas};
}

// The matrix, if the other factor is a vector.
std::optional<std::size_t> Gemm::streamed_operand(const Types& operands) const {
  const std::size_t last = operands[0].shape.size() - 1;
  if (operands[1].shape[last] == 1) return 0;
  return operands[0].shape[last - 1] == 1 ? std::optional<std::size_t>(1) : std::nullopt;
}

// A generated kernel reads the matrix again for each of a few rows, which beats planning again.
bool Gemm::allows_padding(const Types& operands, std::span<const graph::AxisSet> padded) const {
  constexpr std::int64_t most_rows = 16;
  const std::size_t rows = operands[0].shape.size() - 2;
  return streamed_operand(operands) ||
         (!padded[0][rows] && operands[0].shape[rows] <= most_rows && rows + 2 < max_ndim);
}

std::optional<std::string> Gemm::reason_to_decompose(const CallSite& site,
                                                     const passes::Neighbours& neighbours) const {
  return reason_to_generate(site, neighbours);
}

std::optional<std::vector<Array>> Gemm::decompose(const std::vector<Array>& operands) const {
  const Array &a = operands[0], &b = operands[1];
  const DType wide = graph::compute_dtype(a.dtype());
  const std::optional<std::size_t> matrix =
      streamed_operand({{a.dtype(), a.shape()}, {b.dtype(), b.shape()}});
  if (!matrix) {
    const Array terms = expand_dims(a, -1).astype(wide) * expand_dims(b, -3).astype(wide);
    return std::vector{sum(terms, -2).astype(result)};
  }
  const Array terms =
      operands[*matrix].astype(wide) * swapaxes(operands[1 - *matrix], -1, -2).astype(wide);
  return std::vector{sum(terms, *matrix == 0 ? -1 : -2, {.keepdims = true}).astype(result)};
}

Gemm::Rewrite Gemm::rewrite() const {
  return [](passes::Program& program, const Options& options, const passes::Hardware& hardware) {
    return (hardware.is_gpu() ? fold_epilogues : fold_weights)(program, options, hardware);
  };
}

bool Gemm::computes_operand(const CallSite& site, ValueId operand) const {
  return !site.hardware.is_gpu() && is_scaled_int8_matrix(site.program, operand);
}

Types GemmList::results(const Types& operands) const {
  std::int64_t total = 0;
  for (std::size_t set = 0; set + numbers < operands.size(); set += set_size()) {
    const Shape shape{operands[set].shape[0], operands[set + 1].shape[1]};
    graph::check_shape(shape);
    graph::check_shape({total += graph::element_count(shape)});
  }
  return {{operands[0].dtype, {total}}};
}

std::vector<const Routine*> GemmList::routines() const {
  return {&gemm_on_openblas, &gemm_in_tiles};
}

}  // namespace sinter::calls
