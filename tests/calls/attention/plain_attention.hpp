// Attention and its gradients by plain loops, in double precision.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "calls/attention/call.hpp"
#include "tests/support/tensors.hpp"

namespace sinter::testing {

/// The element of a tensor with four axes, which broadcasts.
inline auto& element(auto& tensor, std::int64_t a, std::int64_t b, std::int64_t c, std::int64_t d) {
  const Shape& n = tensor.shape;
  const std::int64_t place = ((a % n[0] * n[1] + b % n[1]) * n[2] + c % n[2]) * n[3] + d;
  return tensor.values[static_cast<std::size_t>(place)];
}

struct AttentionCase {
  std::int64_t batch = 2, heads = 2, key_heads = heads;
  std::int64_t queries = 40, keys = queries, width = 16, value_width = width;
  bool causal = false;
  Shape mask_shape = {};
  std::vector<std::int64_t> lengths = {};
  double scale = 0.25;
  bool is_by_hand = false;
  bool mask_adds = false;  ///< Otherwise it hides the keys where it is not positive.
};

/// Random operands, which a test may change, and the right answers for them.
struct PlainAttention : AttentionCase {
  explicit PlainAttention(const AttentionCase& sizes) : AttentionCase(sizes) {
    if (!mask_shape.empty()) mask = Tensor::random(mask_shape, 5);
  }

  std::int64_t length_of(std::int64_t sequence) const {
    return lengths.empty() ? keys : lengths[static_cast<std::size_t>(sequence)];
  }

  /// Puts `value` in the keys and values that are past their lengths.
  void fill_past_lengths(double value) {
    for (Tensor* cache : {&k, &v}) {
      for (std::int64_t i = 0; i < cache->size(); ++i) {
        const std::int64_t row = i / cache->shape[3];
        if (row % keys >= length_of(row / keys / key_heads)) (*cache)[i] = value;
      }
    }
  }

  Tensor result() const {
    Tensor y = Tensor::filled(dy.shape, 0);
    for_each_query([&](std::int64_t b, std::int64_t h, std::int64_t i, const Values& weights) {
      if (is_by_hand && weights.empty()) std::fill_n(&element(y, b, h, i, 0), value_width, NAN);
      for (std::int64_t j = 0; const double weight : weights)
        add(weight, &element(v, b, h / group(), j++, 0), value_width, &element(y, b, h, i, 0));
    });
    return y;
  }

  /// Those of `q`, `k` and `v`, for the cotangent `dy`.
  std::array<Tensor, 3> gradients() const {
    Tensor dq = Tensor::filled(q.shape, 0), dk = Tensor::filled(k.shape, 0);
    Tensor dv = Tensor::filled(v.shape, 0);
    const Tensor y = result();
    for_each_query([&](std::int64_t b, std::int64_t h, std::int64_t i, const Values& weights) {
      const double* cotangent = &element(dy, b, h, i, 0);
      const double mean = dot(cotangent, &element(y, b, h, i, 0), value_width);
      for (std::int64_t j = 0, shared = h / group(); const double weight : weights) {
        const double slope =
            scale * weight * (dot(cotangent, &element(v, b, shared, j, 0), value_width) - mean);
        add(slope, &element(k, b, shared, j, 0), width, &element(dq, b, h, i, 0));
        add(slope, &element(q, b, h, i, 0), width, &element(dk, b, shared, j, 0));
        add(weight, cotangent, value_width, &element(dv, b, shared, j++, 0));
      }
    });
    return {dq, dk, dv};
  }

  Arrays inputs(const Format& format) const {
    return {format.upload(q), format.upload(k), format.upload(v)};
  }

  nn::AttentionOptions options() const {
    nn::AttentionOptions given{.scale = scale, .causal = causal};
    if (mask) given.mask = Format().upload(*mask) > 0;
    if (!lengths.empty()) given.key_lengths = from_host(lengths, {batch});
    return given;
  }

  /// These two are for the call itself, which has more meanings than `nn::attention`.
  calls::AttentionSettings settings() const {
    return {scale, causal, mask.has_value(), !lengths.empty(), is_by_hand};
  }
  Arrays operands(const Format& format) const {
    Arrays all = inputs(format);
    if (mask) all.push_back(mask_adds ? format.upload(*mask) : format.upload(*mask) > 0);
    if (!lengths.empty()) all.push_back(from_host(lengths, {batch}));
    return all;
  }

  Tensor q = Tensor::random({batch, heads, queries, width}, 1);
  Tensor k = Tensor::random({batch, key_heads, keys, width}, 2);
  Tensor v = Tensor::random({batch, key_heads, keys, value_width}, 3);
  Tensor dy = Tensor::random({batch, heads, queries, value_width}, 4);
  std::optional<Tensor> mask;

 private:
  std::int64_t group() const { return heads / key_heads; }

  static double dot(const double* a, const double* b, std::int64_t count) {
    double total = 0;
    for (std::int64_t i = 0; i < count; ++i) total += a[i] * b[i];
    return total;
  }
  static void add(double factor, const double* from, std::int64_t count, double* to) {
    for (std::int64_t i = 0; i < count; ++i) to[i] += factor * from[i];
  }

  double score(std::int64_t b, std::int64_t h, std::int64_t i, std::int64_t j) const {
    const double given = mask ? element(*mask, b, h, i, j) : 1;
    if ((causal && j > i + length_of(b) - queries) || (!mask_adds && given <= 0)) return -HUGE_VAL;
    const double product = dot(&element(q, b, h, i, 0), &element(k, b, h / group(), j, 0), width);
    return scale * product + (mask_adds ? given : 0);
  }

  // A query that sees nothing has no weights.
  void for_each_query(const auto& visit) const {
    for (std::int64_t row = 0; row < batch * heads * queries; ++row) {
      const std::int64_t b = row / queries / heads, h = row / queries % heads, i = row % queries;
      Values weights = tabulate(length_of(b), [&](std::int64_t j) { return score(b, h, i, j); });
      if (std::ranges::count(weights, -HUGE_VAL) == std::ssize(weights)) weights.clear();
      double top = -HUGE_VAL, total = 0;
      for (const double weight : weights) top = std::max(top, weight);
      for (double& weight : weights) total += weight = std::exp(weight - top);
      for (double& weight : weights) weight /= total;
      visit(b, h, i, weights);
    }
  }
};

}  // namespace sinter::testing
