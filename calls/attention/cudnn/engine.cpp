// The graphs that cuDNN knows as attention and as its gradient. It matches them operation for
// operation, so one that seems needless here cannot be left out.
#include <limits>

#include "calls/attention/fused.hpp"
#include "calls/layer/cudnn/fusion.hpp"

namespace sinter::calls::dnn {
namespace {

class AttentionGraph {
 public:
  explicit AttentionGraph(const CallSite& site)
      : call_(site),
        all_(call_.extents),
        after_inputs_(call_.settings.operand_count()),
        q_(graph_.array(0, call_.dtype, call_.q)),
        k_transposed_(graph_.array(1, call_.dtype, call_.k.swapped(2, 3))),
        scale_(graph_.number(call_.settings.scale, float32)) {
    if (call_.has_lengths) {
      const StridedShape each = StridedShape::dense({all_.batch, 1, 1, 1});
      queries_ = graph_.scratch(call_.scratch.query_lengths, int32, each);
      keys_ = graph_.scratch(call_.scratch.key_lengths, int32, each);
    }
    if (call_.is_gradient) {
      add_gradients();
    } else {
      add_attention();
    }
  }

  std::optional<Engine> choose(cudnnHandle_t handle, const CallSite& site) const {
    return graph_.choose(handle, site, call_.scratch.end, std::numeric_limits<std::int64_t>::max());
  }

 private:
  using Term = Fusion::Term;

  void add_attention() {
    const Term all = causal(scores());
    const Term top = graph_.reduce(CUDNN_REDUCE_TENSOR_MAX, all, graph_.passing(rows_.shape));
    const Term weights =
        graph_.map(CUDNN_POINTWISE_EXP, {graph_.map(CUDNN_POINTWISE_SUB, {all, top})});
    const Term total = graph_.reduce(CUDNN_REDUCE_TENSOR_ADD, weights, graph_.passing(rows_.shape));
    graph_.map(CUDNN_POINTWISE_ADD, {top, graph_.map(CUDNN_POINTWISE_LOG, {total})},
               call_.settings.gives_totals ? graph_.array(after_inputs_ + 1, float32, rows_)
                                           : graph_.scratch(call_.scratch.rows, float32, rows_));
    const Term p =
        graph_.map(CUDNN_POINTWISE_DIV, {weights, total}, graph_.passing(pairs_, call_.dtype));
    over_keys(p, graph_.array(2, call_.dtype, call_.v),
              graph_.array(after_inputs_, call_.dtype, call_.y));
  }

  void add_gradients() {
    const Term dy = graph_.array(after_inputs_, call_.dtype, call_.dy);
    const Term y = graph_.array(after_inputs_ + 1, call_.dtype, call_.y);
    const Term totals = graph_.array(after_inputs_ + 2, float32, rows_);
    const Term dy_dot_y =
        graph_.reduce(CUDNN_REDUCE_TENSOR_ADD, graph_.map(CUDNN_POINTWISE_MUL, {dy, y}),
                      graph_.passing(rows_.shape));
    const Term mean_dp = graph_.map(CUDNN_POINTWISE_MUL, {dy_dot_y, graph_.number(1, float32)},
                                    graph_.scratch(call_.scratch.rows, float32, rows_));
    const Term p = graph_.map(CUDNN_POINTWISE_EXP,
                              {causal(graph_.map(CUDNN_POINTWISE_SUB, {scores(), totals}))});
    over_queries(p, dy, gradient(2, call_.v));

    const Term dp = pairings(dy, graph_.array(2, call_.dtype, call_.v.swapped(2, 3)));
    const Term centred = graph_.map(CUDNN_POINTWISE_SUB, {dp, mean_dp});
    const Term ds =
        graph_.map(CUDNN_POINTWISE_MUL, {graph_.map(CUDNN_POINTWISE_MUL, {centred, p}), scale_});
    over_queries(ds, q_, gradient(1, call_.k));

    const Term k = graph_.transposed(k_transposed_, float32), dq = gradient(0, call_.q);
    if (call_.is_repeatable) {
      over_keys(ds, k, dq);
    } else {
      const Term sums =
          graph_.scratch(call_.scratch.dq, float32, StridedShape::dense(call_.q.shape));
      graph_.map(CUDNN_POINTWISE_IDENTITY, {over_keys(ds, k, sums)}, dq);
    }
  }

  Term gradient(std::size_t operand, const StridedShape& like) {
    return graph_.array(after_inputs_ + 3 + operand, call_.dtype,
                        StridedShape::dense(like.swapped(1, 2).shape).swapped(1, 2));
  }

  // These three are products that have the queries, or else the keys, as their rows.
  Term pairings(const Term& a, const Term& b) {
    return graph_.multiply(a, b, {queries_, keys_, {}}, graph_.passing(pairs_));
  }
  Term over_keys(const Term& pairs, const Term& b, const Term& result) {
    return graph_.multiply(pairs, b, {queries_, {}, keys_}, result);
  }
  void over_queries(const Term& pairs, const Term& b, const Term& result) {
    Shape each_head = result.axes.shape;
    each_head[1] = all_.heads;
    const bool is_shared = all_.group() > 1;
    const Term product =
        graph_.multiply(graph_.transposed(pairs, call_.dtype), b, {keys_, {}, queries_},
                        is_shared ? graph_.passing(each_head, call_.dtype) : result);
    if (is_shared) graph_.reduce(CUDNN_REDUCE_TENSOR_ADD, product, result);
  }

  Term scores() {
    Term all = graph_.map(CUDNN_POINTWISE_MUL, {pairings(q_, k_transposed_), scale_});
    if (call_.settings.has_mask) {
      // cuDNN accepts a bias of one row, but gets the gradients wrong unless a stride repeats it.
      StridedShape bias = call_.bias;
      if (bias.shape[2] != all_.queries) bias.strides[2] = 0;
      bias.shape[2] = all_.queries;
      all = graph_.map(CUDNN_POINTWISE_ADD,
                       {all, graph_.scratch(call_.scratch.bias, call_.dtype, bias)});
    }
    if (!queries_ || !keys_) return all;
    const Term query = graph_.positions(all, 2), key = graph_.positions(all, 3);
    const Term is_query = exact(CUDNN_POINTWISE_CMP_LT, query, *queries_, bool_);
    const Term is_key = exact(CUDNN_POINTWISE_CMP_LT, key, *keys_, bool_);
    return hidden_unless(exact(CUDNN_POINTWISE_LOGICAL_AND, is_query, is_key, bool_), all);
  }

  Term causal(const Term& all) {
    if (!call_.settings.causal) return all;
    Term last_seen = graph_.positions(all, 2);
    const Term key = graph_.positions(all, 3);
    if (call_.has_shifted_diagonal()) {
      last_seen = exact(CUDNN_POINTWISE_ADD, last_seen,
                        keys_ ? *keys_ : graph_.number(all_.keys, int32), int32);
      last_seen = exact(CUDNN_POINTWISE_SUB, last_seen,
                        queries_ ? *queries_ : graph_.number(all_.queries, int32), int32);
    }
    return hidden_unless(exact(CUDNN_POINTWISE_CMP_GE, last_seen, key, bool_), all);
  }

  Term exact(cudnnPointwiseMode_t op, const Term& a, const Term& b, DType dtype) {
    return graph_.map(op, {a, b}, graph_.passing(pairs_, dtype), dtype);
  }

  Term hidden_unless(const Term& is_seen, const Term& all) {
    const Term hidden = graph_.number(-std::numeric_limits<double>::infinity(), float32);
    return graph_.map(CUDNN_POINTWISE_BINARY_SELECT, {all, hidden, is_seen});
  }

  const FusedAttention call_;
  const AttentionExtents& all_;
  const std::size_t after_inputs_;
  const Shape pairs_{all_.batch, all_.heads, all_.queries, all_.keys};
  const StridedShape rows_ = StridedShape::dense({all_.batch, all_.heads, all_.queries, 1});
  Fusion graph_;
  const Term q_, k_transposed_, scale_;
  std::optional<Term> queries_, keys_;  // How many each sequence has.
};

}  // namespace

std::optional<Engine> attention_engine(cudnnHandle_t handle, const CallSite& site) {
  constexpr std::size_t first_to_hide_by_infinity = 91002;
  if (api().cudnnGetVersion() < first_to_hide_by_infinity) return std::nullopt;
  return AttentionGraph(site).choose(handle, site);
}

}  // namespace sinter::calls::dnn
