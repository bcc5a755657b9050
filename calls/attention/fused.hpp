// How a call of attention, or of its gradient, is put to cuDNN. It includes none of cuDNN's
// headers.
#pragma once

#include "calls/attention/call.hpp"
#include "calls/layer/cudnn_routine.hpp"
#include "calls/layer/strided_shape.hpp"

namespace sinter::calls {

/// cuDNN's widths and strides are whole vectors.
inline constexpr std::int64_t elements_in_a_vector = 8, widest_for_cudnn = 256;

/// Whether cuDNN can read an operand with four axes where it lies.
bool suits_fused_attention(const Alias& where, const passes::Value& operand);

/// Its arrays are `(batch, heads, rows, columns)`. Before the operands are placed, their strides
/// are only foreseen.
struct FusedAttention {
  explicit FusedAttention(const CallSite& site);

  /// Why cuDNN would refuse it or get it wrong, if it would.
  std::optional<std::string> objection(int architecture) const;

  /// Causality is measured from the last key, and not simply from the first.
  bool has_shifted_diagonal() const {
    return settings.causal && (settings.has_key_lengths || extents.queries != extents.keys);
  }

  bool is_gradient;
  AttentionSettings settings;
  AttentionExtents extents;
  DType dtype;
  StridedShape q, k, v, y, dy;
  StridedShape bias;  ///< What stands for the mask, which cuDNN can only add.

  /// Whether cuDNN is told each sequence's numbers of queries and keys.
  bool has_lengths;
  /// If not, the gradient of `q` is summed atomically, since a fixed order stores all the scores.
  bool is_repeatable;

  /// Where the arrays that are neither operands nor results lie in the workspace.
  struct Scratch {
    std::int64_t query_lengths, key_lengths;  ///< As int32.
    std::int64_t bias;
    std::int64_t rows;  ///< A float32 for each query: its total, or for a gradient `sum(dy * y)`.
    std::int64_t dq;    ///< As float32, where it is summed atomically.
    std::int64_t end;
  } scratch = {};
};

namespace dnn {

/// As `CudnnRoutine::choose`.
std::optional<Engine> attention_engine(cudnnContext* handle, const CallSite& site);

}  // namespace dnn
}  // namespace sinter::calls
