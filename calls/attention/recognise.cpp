#include "calls/attention/recognise.hpp"

#include <map>
#include <numeric>

#include <fmt/format.h>

#include "calls/attention/call.hpp"
#include "calls/attention/causal_masks.hpp"
#include "calls/attention/formula.hpp"
#include "graph/view.hpp"
#include "passes/rewrite/keep_results.hpp"

namespace sinter::calls {
namespace {

std::int64_t count_of(const Shape& shape, std::size_t first, std::size_t end) {
  std::int64_t count = 1;
  for (std::size_t axis = first; axis < end; ++axis) count *= shape[axis];
  return count;
}

// Puts a formula's operands in the shapes that the call takes.
class Recogniser {
 public:
  // A lone batch axis counts as heads if the result `is_transposed` next, as in merging them.
  Recogniser(const passes::Program& program, Formula formula, ValueId last, bool is_transposed)
      : formula_(std::move(formula)), last_(last) {
    if (formula_.obstacle.empty()) formula_.obstacle = find_axes(program, is_transposed);
    if (formula_.obstacle.empty()) formula_.obstacle = find_masks(program);
    if (!formula_.obstacle.empty()) return;
    for (const ValueId number : formula_.numbers) pin(program, number);
  }

  const std::string& obstacle() const { return formula_.obstacle; }

  // Adds the call to `next`, and returns what stands for the last product.
  ValueId add(passes::Program& next, const passes::PerValue<ValueId>& renamed,
              const passes::Value& last) {
    next_ = &next;
    operation_ = last.operation;
    const std::vector factors = next[renamed[formula_.first_product]].operands;
    const std::int64_t width = next[factors[0]].shape.end()[-1];
    const std::int64_t value_width = last.shape.end()[-1];
    std::vector operands{
        reshaped(factors[0], {batch_, heads_, queries_, width}),
        reshaped(unshared(factors[1], true), {batch_, key_heads_, keys_, width}),
        reshaped(unshared(last.operands[1], false), {batch_, key_heads_, keys_, value_width})};
    if (const std::optional mask = add_mask(renamed)) operands.push_back(*mask);

    const auto call = std::make_shared<Attention>(AttentionSettings{.scale = formula_.scale,
                                                                    .causal = is_causal_,
                                                                    .has_mask = operands.size() > 3,
                                                                    .is_by_hand = true});
    const ValueId result = add(graph::Invoke{call}, last.dtype,
                               {batch_, queries_, heads_, value_width}, std::move(operands));
    return reshaped(viewed(result, {0, 2, 1, 3}), last.shape);
  }

 private:
  // These two return an obstacle, or nothing.
  std::string find_axes(const passes::Program& program, bool is_transposed) {
    constexpr std::int64_t widest_head = 256;
    const passes::Value &first = program[formula_.first_product], &last = program[last_];
    const passes::Value &k = program[first.operands[1]], &v = program[last.operands[1]];
    if (k.dtype != v.dtype || v.dtype != last.dtype) return "its products differ in dtype";
    const Shape& scores = formula_.scores;
    const std::size_t axes = first.shape.size() - 2;
    keys_ = scores.end()[-1];
    queries_ = scores.size() > 1 ? scores.end()[-2] : 1;
    if (first.shape != program[last.operands[0]].shape || first.shape[axes] % queries_ != 0)
      return "its products group the queries differently";
    if (std::max(k.shape[axes], v.shape[axes + 1]) > std::max(keys_, widest_head))
      return "its scores are smaller than its operands";
    const passes::Lengths& lengths = program.lengths;
    if (lengths.any_varies(last.shape) || lengths.varies(k.shape[axes]))
      return "a length other than that of its keys varies";

    const auto is_shared = [](const passes::Value& operand, std::size_t axis) {
      const auto* view = operand.as<graph::View>();
      return operand.shape[axis] == 1 || (view && !moving_axes(*view)[axis]);
    };
    own_axes_ = axes;
    while (own_axes_ > 1 && is_shared(k, own_axes_ - 1) && is_shared(v, own_axes_ - 1)) --own_axes_;
    key_heads_ = own_axes_ > 1 || (axes == 1 && is_transposed) ? first.shape[own_axes_ - 1] : 1;
    batch_ = count_of(first.shape, 0, own_axes_) / key_heads_;
    heads_ = first.size() / (batch_ * queries_ * keys_);
    if (lengths.any_varies({batch_, heads_}))
      return "it has as many sequences or heads as a padded axis has room for";
    return {};
  }

  std::string find_masks(const passes::Program& program) {
    const Shape& scores = formula_.scores;
    is_causal_ = std::erase_if(formula_.conditions, [&](const Formula::Condition& any) {
                   return is_causal(program, any.flags, any.shown, scores);
                 }) > 0;
    if (formula_.addend && !formula_.conditions.empty())
      return "it has both a mask that is added and one that is not causal";
    while (batch_axes_ + 2 < scores.size() && count_of(scores, 0, batch_axes_) < batch_)
      ++batch_axes_;
    const auto varies_by_head = [&](ValueId mask) {
      const Shape& shape = program[mask].shape;
      return shape.size() > 2 && count_of(shape, 0, shape.size() - 2) > 1;
    };
    bool needs_axes = formula_.addend && varies_by_head(*formula_.addend);
    for (const auto& condition : formula_.conditions) needs_axes |= varies_by_head(condition.flags);
    if (needs_axes && count_of(scores, 0, batch_axes_) != batch_)
      return "its mask does not line up with its heads";
    return {};
  }

  ValueId add(graph::Primitive primitive, DType dtype, const Shape& shape,
              std::vector<ValueId> operands) {
    return next_->values.add({std::move(primitive), dtype, shape, std::move(operands), operation_});
  }

  ValueId reshaped(ValueId id, const Shape& shape) {
    const passes::Value& value = (*next_)[id];
    return value.shape == shape ? id : add(graph::Reshape{}, value.dtype, shape, {id});
  }

  // With just these axes, in this order.
  ValueId viewed(ValueId id, const std::vector<std::size_t>& axes) {
    const passes::Value& value = (*next_)[id];
    auto [view, shape] = graph::transposed(value.shape, axes);
    return add(std::move(view), value.dtype, shape, {id});
  }

  // Keys or values, once for all the heads that share them.
  ValueId unshared(ValueId id, bool is_transposed) {
    const std::size_t rows = (*next_)[id].shape.size() - 2;
    std::vector<std::size_t> axes(own_axes_);
    std::iota(axes.begin(), axes.end(), std::size_t{0});
    axes.insert(axes.end(), {is_transposed ? rows + 1 : rows, is_transposed ? rows : rows + 1});
    return viewed(id, axes);
  }

  std::optional<ValueId> add_mask(const passes::PerValue<ValueId>& renamed) {
    std::optional<ValueId> mask;
    if (formula_.addend) mask = renamed[*formula_.addend];
    for (const auto [flags, shown] : formula_.conditions) {
      ValueId seen = renamed[flags];
      const Shape shape = (*next_)[seen].shape;
      if (!shown) seen = add(graph::Map{graph::Op::invert}, bool_, shape, {seen});
      mask = mask ? add(graph::Map{graph::Op::bitwise_and}, bool_,
                        graph::broadcast(shape, (*next_)[*mask].shape), {*mask, seen})
                  : seen;
    }
    return mask ? std::optional(with_four_axes(*mask)) : std::nullopt;
  }

  // The axes of the batch are all whole or all 1, and so are those of the heads.
  ValueId with_four_axes(ValueId mask) {
    const Shape own = (*next_)[mask].shape;
    const Shape scores = graph::broadcast(formula_.scores, {1, 1});
    const std::size_t rows = scores.size() - 2;
    Shape shape = graph::broadcast(own, graph::filled(scores.size(), 1));
    const auto fill = [&](std::size_t first, std::size_t end) {
      if (count_of(shape, first, end) == 1) return std::int64_t{1};
      for (std::size_t axis = first; axis < end; ++axis) shape[axis] = scores[axis];
      return count_of(shape, first, end);
    };
    const Shape four{fill(0, batch_axes_), fill(batch_axes_, rows), shape[rows], keys_};
    shape[rows + 1] = keys_;
    return reshaped(add(graph::broadcast_view(own, shape), (*next_)[mask].dtype, shape, {mask}),
                    four);
  }

  Formula formula_;
  ValueId last_;
  std::int64_t batch_ = 1, heads_ = 1, key_heads_ = 1, queries_ = 1, keys_ = 1;
  std::size_t own_axes_ = 0;    // Those of the products' batch along which the keys differ.
  std::size_t batch_axes_ = 0;  // Those of the scores that make up the call's batch.
  bool is_causal_ = false;
  passes::Program* next_ = nullptr;
  const char* operation_ = "";
};

}  // namespace

passes::Program recognise_attention(passes::Program program, const Options& /*options*/,
                                    const passes::Hardware& /*hardware*/,
                                    std::set<std::string>& remarks) {
  const passes::PerValue<int> uses = count_uses(program);
  passes::PerValue<bool> is_transposed(program.values.size()),
      is_taken_apart(program.values.size());
  std::map<ValueId, Recogniser> found;
  for (const ValueId id : program.values.ids_backwards()) {
    const passes::Value& value = program[id];
    if (is<graph::View>(value.primitive) && is_call(program[value.operands[0]].primitive))
      is_transposed[value.operands[0]] = !keeps_order(program, value);
    std::optional formula = read_formula(program, uses, id);
    if (!formula) continue;
    if (is_taken_apart[id]) formula->obstacle = "its result is the scores of another";
    const ValueId first_product = formula->first_product;
    Recogniser one(program, std::move(*formula), id, is_transposed[id]);
    remarks.insert(
        fmt::format("attention written by hand, giving {} {}, {}", value.dtype, value.shape,
                    one.obstacle().empty() ? "runs as one call, which does not round its scores"
                                           : "runs step by step because " + one.obstacle()));
    if (!one.obstacle().empty()) continue;
    is_taken_apart[first_product] = true;
    found.emplace(id, std::move(one));
  }
  if (found.empty()) return program;

  passes::PerValue<ValueId> renamed;
  program = rewrite(std::move(program), [&](passes::Program& next, passes::Value value) {
    const auto one = found.find(ValueId(renamed.size()));
    return renamed[renamed.add(one != found.end() ? one->second.add(next, renamed, value)
                                                  : next.values.add(std::move(value)))];
  });
  for (const ValueId id : found | std::views::keys) keep(program, renamed[id]);
  return dce(std::move(program));
}

}  // namespace sinter::calls
