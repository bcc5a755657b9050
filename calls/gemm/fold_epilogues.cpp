#include "calls/gemm/fold_epilogues.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <sinter/nn.hpp>

#include "calls/gemm/cuda.hpp"
#include "calls/with_number.hpp"
#include "passes/capture/capture.hpp"
#include "passes/rewrite/simplify.hpp"

namespace sinter::calls {
namespace {

using namespace passes;
using graph::Op;
using Activation = Epilogue::Activation;

// What a public function makes of one input, to be recognised in other programs. The casts to and
// from a half type are not part of it.
struct Pattern {
  Pattern(Array (*function)(const Array&), DType dtype) {
    const Array input = graph::make_stored(nullptr, dtype, {}, Device::cpu());
    program = simplify(capture(Walk(std::array{function(input)})).program);
    end = program.outputs[0];
    if (graph::is_half(dtype)) end = program[end].operands[0];
  }

  Program program;
  ValueId end;
};

bool is_product(const Value& value) { return call_as<Gemm>(value.primitive) != nullptr; }

// For a thin result cuBLAS may scale an operand and not the sums, which can overflow where they
// would not. float16 has room for that in its arithmetic.
bool may_scale_an_operand(const GemmStep& step) {
  constexpr std::int64_t thin = 16;
  return !step.tiling && step.dtype != float16 &&
         std::min(step.products[0].m, step.products[0].n) <= thin;
}

// How far a pattern has been followed.
struct Match {
  std::map<ValueId, ValueId> parts;  // The value that each of its own has been found as.
  std::optional<ValueId> input;
};

// An epilogue, as far as it has been read from its end towards its product.
struct Reading {
  Epilogue epilogue;
  std::optional<ValueId> product, c, bias;
  bool product_is_scaled = false, c_is_scaled = false;
  std::set<ValueId> absorbed;  // The values that follow from the product, and the product.
  std::vector<std::pair<Number, graph::Literal>> fixed;  // Numbers, and what they must be.
};

class Folder {
 public:
  Folder(Program& program, const Options& options, const Hardware& hardware)
      : program_(program), options_(options), hardware_(hardware), uses_(count_uses(program)) {}

  // Going backwards finds the longest epilogue of each product first, and never meets it again.
  bool run() {
    bool changed = false;
    PerValue<bool> absorbed(program_.values.size());
    for (const ValueId end : program_.values.ids_backwards()) {
      if (absorbed[end] || !is<graph::Map>(program_[end].primitive)) continue;
      Reading reading;
      if (!read_sum(before_activation(before_casts(end, reading), reading), false, reading) ||
          !fold(end, reading))
        continue;
      for (const ValueId id : reading.absorbed) absorbed[id] = true;
      changed = true;
    }
    return changed;
  }

 private:
  ValueId before_casts(ValueId id, Reading& reading) const {
    for (int casts = 0; casts < 2 && applies(program_[id], Op::cast); ++casts) {
      reading.absorbed.insert(id);
      id = program_[id].operands[0];
    }
    return id;
  }

  bool follows(const Program& pattern, ValueId part, ValueId id, Match& match,
               Reading& reading) const {
    const auto [found, is_new] = match.parts.emplace(part, id);
    if (!is_new) return found->second == id;
    const Value& wanted = pattern[part];
    const Value& value = program_[id];
    if (is<graph::Stored>(wanted.primitive) || applies(wanted, Op::cast)) {
      match.input = id;
      return true;
    }
    if (value.dtype != wanted.dtype || value.primitive.index() != wanted.primitive.index())
      return false;
    if (const auto* constant = wanted.as<graph::Constant>()) {
      reading.fixed.emplace_back(number_in(value), constant->value);
      return true;
    }
    reading.absorbed.insert(id);
    return value.primitive == wanted.primitive &&
           std::ranges::equal(wanted.operands, value.operands, [&](ValueId a, ValueId b) {
             return follows(pattern, a, b, match, reading);
           });
  }

  ValueId before_activation(ValueId id, Reading& reading) const {
    if (const auto floor = with_number(program_, id, Op::maximum)) {
      reading.absorbed.insert(id);
      reading.fixed.emplace_back(floor->number, graph::Literal());
      reading.epilogue.activation = Activation::relu;
      return floor->array;
    }
    static const auto* const gelus =
        new std::array{Pattern(nn::gelu_tanh, float16), Pattern(nn::gelu_tanh, float32)};
    for (const Pattern& gelu : *gelus) {
      Reading trial = reading;
      Match match;
      if (!follows(gelu.program, gelu.end, id, match, trial)) continue;
      reading = std::move(trial);
      reading.epilogue.activation = Activation::gelu_tanh;
      return match.input.value();
    }
    return id;
  }

  // A factor that is left out is 1.
  static std::optional<Number> with_sign(std::optional<Number> factor, bool negated, DType dtype) {
    if (!negated) return factor;
    if (!factor) factor = Number{graph::make_literal(1, dtype), dtype};
    factor->negated = true;
    return factor;
  }

  bool read_sum(ValueId id, bool negated, Reading& reading) const {
    id = before_casts(id, reading);
    const Value& value = program_[id];
    const bool subtracts = applies(value, Op::subtract);
    if (!subtracts && !applies(value, Op::add)) return read_product(id, negated, reading);
    reading.absorbed.insert(id);
    for (const std::size_t side : {0U, 1U}) {
      const auto is_negated = [&](std::size_t term) { return negated != (subtracts && term == 1); };
      Reading trial = reading;
      if (read_addend(value.operands[1 - side], is_negated(1 - side), value.size(), trial) &&
          read_sum(value.operands[side], is_negated(side), trial)) {
        reading = std::move(trial);
        return true;
      }
    }
    return false;
  }

  // One that only adds or drops axes of extent 1 is a view.
  bool is_reshape(ValueId id) const {
    const Value& value = program_[id];
    if (!is_view(value.primitive) || value.size() != program_[value.operands[0]].size())
      return false;
    const std::optional<Alias> where = try_alias(program_, id);
    return where && is_row_major(where->layout, value.shape);
  }

  bool read_product(ValueId id, bool negated, Reading& reading) const {
    const auto scaled = with_number(program_, id, Op::multiply);
    if (scaled) {
      reading.absorbed.insert(id);
      id = before_casts(scaled->array, reading);
    }
    if (is_reshape(id)) {
      reading.absorbed.insert(id);
      id = program_[id].operands[0];
    }
    if (!is_product(program_[id])) return false;
    reading.absorbed.insert(id);
    reading.product = id;
    reading.product_is_scaled = scaled.has_value();
    reading.epilogue.alpha = with_sign(scaled ? std::optional(scaled->number) : std::nullopt,
                                       negated, program_[id].dtype);
    return true;
  }

  // One that is not in memory already is better added by the kernel that computes it.
  bool read_addend(ValueId id, bool negated, std::int64_t size, Reading& reading) const {
    const auto scaled = with_number(program_, id, Op::multiply);
    if (scaled) id = scaled->array;
    const Value& cast = program_[id];
    if (applies(cast, Op::cast) &&
        cast.dtype == graph::compute_dtype(program_[cast.operands[0]].dtype))
      id = cast.operands[0];
    const std::optional<Alias> where = try_alias(program_, id);
    if (!where) return false;
    const Value& base = program_[where->base];
    if (!is<graph::Stored>(base.primitive) && !comes_from_call(base.primitive)) return false;
    const Value& addend = program_[id];
    if (!graph::is_inexact(addend.dtype)) return false;
    const std::optional beta =
        with_sign(scaled ? std::optional(scaled->number) : std::nullopt, negated, addend.dtype);
    const bool is_row = !beta && addend.size() < size && !addend.shape.empty() &&
                        addend.size() == addend.shape[addend.shape.size() - 1];
    if (beta) reading.epilogue.beta = beta;
    reading.c_is_scaled |= scaled.has_value();
    return !std::exchange(is_row ? reading.bias : reading.c, id);
  }

  // Whether the values on the way are like the product, and are needed for nothing else.
  bool is_private(ValueId end, const Reading& reading, DType dtype) const {
    std::map<ValueId, int> uses;
    for (const ValueId id : reading.absorbed) {
      for (const ValueId operand : program_[id].operands) ++uses[operand];
    }
    return std::ranges::all_of(reading.absorbed, [&](ValueId id) {
      const Value& value = program_[id];
      if (value.size() != program_[end].size()) return false;
      if (id == end) return value.dtype == dtype;
      return (value.dtype == dtype || value.dtype == graph::compute_dtype(dtype)) &&
             uses[id] == uses_[id] && (options_.fuse || !value.ends_operation);
    });
  }

  // Some of cuBLASLt's kernels turn NaN into 0 in a ReLU, and its GELU is up to 40 ULP off in
  // float32.
  bool is_exact_enough(Activation activation, DType dtype) const {
    if (activation == Activation::none) return true;
    if (graph::compute_dtype(dtype) != float32) return false;
    return options_.fast_math || (activation == Activation::gelu_tanh && graph::is_half(dtype));
  }

  // A library takes a factor of 0 as leave to skip an array, which would lose its NaNs.
  bool numbers_suit(const Reading& reading) const {
    const auto is_zero = [&](const std::optional<Number>& factor) {
      return factor && matches(program_, *factor, graph::any_zero(factor->dtype));
    };
    return !is_zero(reading.epilogue.alpha) && !is_zero(reading.epilogue.beta) &&
           std::ranges::all_of(reading.fixed, [&](const auto& fixed) {
             return matches(program_, fixed.first, {fixed.second});
           });
  }

  bool fold(ValueId end, Reading& reading) {
    const Value& product = program_[reading.product.value()];
    const DType dtype = program_[product.operands[0]].dtype;
    if (!is_private(end, reading, dtype) || !is_exact_enough(reading.epilogue.activation, dtype))
      return false;
    Value call = program_[end];
    Routing routing = *product.routing;
    for (const std::optional<Number>& factor : {reading.epilogue.alpha, reading.epilogue.beta}) {
      if (factor) routing.numbers.push_back(*factor);
    }
    call.routing = std::make_shared<Routing>(std::move(routing));
    call.operands = product.operands;
    if (reading.c) call.operands.push_back(*reading.c);
    if (reading.bias) call.operands.push_back(*reading.bias);
    reading.epilogue.adds_c = reading.c.has_value();
    reading.epilogue.adds_bias = reading.bias.has_value();
    call.primitive = graph::Invoke{std::make_shared<Gemm>(call.dtype, reading.epilogue)};
    // The strides of a write are not settled yet.
    const auto is_settled = [&](ValueId operand) {
      return program_[operand].dtype == dtype &&
             !is_write(program_[alias(program_, operand).base].primitive);
    };
    if (!std::ranges::all_of(call.operands, is_settled) || !numbers_suit(reading)) return false;
    const CallSite site{program_, call, end, options_, hardware_};
    const std::optional<GemmStep> step = gemm_step(site);
    if (!step) return false;
    // cuBLAS would multiply c by a complex 1, which turns an infinite part into NaN.
    if (!step->tiling && graph::is_complex(dtype) && !options_.fast_math &&
        (reading.bias || (reading.c && !reading.c_is_scaled)))
      return false;
    if (reading.product_is_scaled && may_scale_an_operand(*step) && !options_.fast_math)
      return false;
    if (!step->tiling && !(hardware_.has_libraries && cublas_workspace(*step, site))) return false;
    program_.values[end] = std::move(call);
    return true;
  }

  Program& program_;
  const Options& options_;
  const Hardware& hardware_;
  PerValue<int> uses_;
};

}  // namespace

bool fold_epilogues(Program& program, const Options& options, const Hardware& hardware) {
  return hardware.is_gpu() && Folder(program, options, hardware).run();
}

}  // namespace sinter::calls
