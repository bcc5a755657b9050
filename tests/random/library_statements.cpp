// Statements that are steps of their own: matrix products and layers.
#include <numeric>

#include <fmt/core.h>

#include <sinter/convolution.hpp>
#include <sinter/linalg.hpp>
#include <sinter/nn.hpp>

#include "tests/random/idioms.hpp"
#include "tests/random/naive/layers.hpp"
#include "tests/random/naive/products.hpp"
#include "tests/random/statements.hpp"

namespace sinter::programs {
namespace {

Tensor swapped_if(bool is_swapped, const Tensor& a) {
  return is_swapped ? moveaxis(a, a.rank() - 1, a.rank() - 2) : a;
}

// A product of an array with a new operand, which may have its batch, or a batch of its own.
Term draw_product(Composer& program, std::string_view kinds) {
  Choices& choices = program.choices();
  const Term a = program.array({.kinds = kinds, .least_rank = 2, .most_rank = 4});
  Sizes shape;
  if (choices.chance(35)) shape.assign(a.shape().begin(), a.shape().end() - 2);
  // A GPU has its own kernel for 16 or more tiny matrices.
  if (a.rank() == 2 && choices.chance(20)) shape = {choices.one_of<std::size_t>({2, 16, 19})};
  shape.insert(shape.end(), {a.shape().back(), draw_extent(choices)});
  const Term b = program.shaped(a.dtype(), shape);
  return {fmt::format("matmul({}, {})", a.text(), b.text()), matmul(a.value(), b.value()),
          [=](const Variables& v) { return matmul(a(v), b(v)); }};
}

Term times_vector(const Term& matrix, const Term& vector, bool is_on_left) {
  const std::size_t length = vector.value().size();
  const Tensor value = is_on_left
                           ? matmul(naive::reshape(vector.value(), {1, length}), matrix.value())
                           : matmul(matrix.value(), naive::reshape(vector.value(), {length, 1}));
  const Term& a = is_on_left ? vector : matrix;
  const Term& b = is_on_left ? matrix : vector;
  return {fmt::format("matmul({}, {})", a.text(), b.text()), naive::reshape(value, {value.size()}),
          [=](const Variables& v) { return matmul(a(v), b(v)); }};
}

// The options of `gemm` and `gemm_batched`, and operands to suit them.
class Gemm {
 public:
  explicit Gemm(Choices& choices)
      : dtype_(draw_dtype(choices, choices.chance(10) ? "i" : "fc")),
        alpha_(draw_factor(choices)),
        beta_(draw_factor(choices)),
        transpose_a_(choices.chance(30)),
        transpose_b_(choices.chance(30)) {}

  /// a, b and c.
  std::vector<Term> draw_operands(Composer& program, const Sizes& batch) const {
    Choices& choices = program.choices();
    const std::size_t m = draw_extent(choices), n = draw_extent(choices), k = draw_extent(choices);
    const auto matrix = [&](std::size_t rows, std::size_t columns, bool is_transposed) {
      Sizes shape = batch;
      shape.insert(shape.end(), {is_transposed ? columns : rows, is_transposed ? rows : columns});
      return program.shaped(dtype_, shape);
    };
    return {matrix(m, k, transpose_a_), matrix(k, n, transpose_b_), matrix(m, n, false)};
  }

  Tensor value(const std::vector<Term>& abc) const {
    return gemm(swapped_if(transpose_a_, abc[0].value()), swapped_if(transpose_b_, abc[1].value()),
                abc[2].value(), Term(alpha_).value(), Term(beta_).value());
  }
  GemmOptions options() const { return {alpha_, beta_, transpose_a_, transpose_b_}; }
  std::string text() const {
    return fmt::format("{{.alpha = {}, .beta = {}, .transpose_a = {}, .transpose_b = {}}}",
                       Term(alpha_).text(), Term(beta_).text(), transpose_a_, transpose_b_);
  }

 private:
  Scalar draw_factor(Choices& choices) const {
    constexpr double pool[] = {1, 2, 0, 3, -1, 0.5, 0.1};
    if (naive::format_of(dtype_).is_inexact()) return pool[choices.varied(std::size(pool))];
    return static_cast<int>(pool[choices.varied(4)]);
  }

  DType dtype_;
  Scalar alpha_, beta_;
  bool transpose_a_, transpose_b_;
};

// Images, with their channels first for the naive evaluator, and perhaps last for the library.
class Images {
 public:
  explicit Images(Choices& choices)
      : dtype(draw_dtype(choices, "f")),
        channels_last(choices.chance(30)),
        shape{choices.between(1, 3), choices.one_of<std::size_t>({1, 2, 3, 4, 8})} {
    constexpr std::size_t weights[] = {3, 5, 1};
    for (std::size_t axes = 1 + choices.weighted(weights); axes > 0; --axes) {
      const std::size_t window = choices.between(1, 3);
      shape.push_back(window + choices.below(6));
      windows.window.push_back(window);
      windows.stride.push_back(choices.chance(40) ? choices.between(2, 3) : 1);
      windows.padding.push_back(choices.below(window / 2 + 1));
      windows.dilation.push_back(1);
    }
  }

  Term draw(Composer& program, Sizes own, Palette most_awkward) const {
    if (channels_last) std::rotate(own.begin() + 1, own.begin() + 2, own.end());
    return program.shaped(dtype, own, most_awkward);
  }
  Tensor for_naive(const Term& a) const {
    return channels_last ? moveaxis(a.value(), a.rank() - 1, 1) : a.value();
  }
  Tensor from_naive(const Tensor& a) const {
    return channels_last ? moveaxis(a, 1, a.rank() - 1) : a;
  }

  DType dtype;
  bool channels_last;
  Sizes shape;
  naive::Windows windows;
};

}  // namespace

void matrix_product(Composer& program) { program.assign(draw_product(program, "bifc")); }

void vector_product(Composer& program) {
  Choices& choices = program.choices();
  const Term a =
      draw_map(program, program.array({.kinds = "ifc", .least_rank = 2, .most_rank = 2}));
  const bool is_on_left = choices.chance(50);
  const Term vector = program.shaped(a.dtype(), {a.shape()[is_on_left ? 0 : 1]});
  const Term once = times_vector(a, vector, is_on_left);
  program.assign(choices.chance(35) ? times_vector(a, once, !is_on_left) : once);
}

void product_with_epilogue(Composer& program) {
  Choices& choices = program.choices();
  Term y = draw_product(program, "fc");
  const DType dtype = y.dtype();
  const auto scaled_at_times = [&](const Term& x) {
    return choices.chance(50) ? call("multiply", draw_number(choices, dtype), x) : x;
  };
  y = scaled_at_times(y);
  if (choices.chance(60)) {
    const Term c = scaled_at_times(program.shaped(dtype, y.shape()));
    const char* function = choices.one_of({"add", "subtract"});
    y = choices.chance(30) ? call(function, c, y) : call(function, y, c);
  }
  if (choices.chance(50)) y = call("add", y, program.shaped(dtype, {y.shape().back()}));
  if (y.value().format().kind == Kind::floating && choices.chance(40))
    y = choices.chance(50) ? call("nn::gelu_tanh", y)
                           : call("maximum", y, draw_number(choices, dtype));
  program.assign(y);
}

void scaled_product(Composer& program) {
  Choices& choices = program.choices();
  const Gemm call(choices);
  const Sizes batch = choices.chance(30) ? Sizes{choices.one_of<std::size_t>({2, 17})} : Sizes{};
  const std::vector<Term> abc = call.draw_operands(program, batch);
  program.assign(
      {fmt::format("gemm({}, {})", listed(abc), call.text()), call.value(abc),
       [=](const Variables& v) { return gemm(abc[0](v), abc[1](v), abc[2](v), call.options()); }});
}

void listed_products(Composer& program) {
  const Gemm call(program.choices());
  std::vector<Term> as, bs, cs;
  std::vector<Tensor> values;
  for (std::size_t count = program.choices().between(1, 3); count > 0; --count) {
    const std::vector<Term> abc = call.draw_operands(program, {});
    as.push_back(abc[0]);
    bs.push_back(abc[1]);
    cs.push_back(abc[2]);
    values.push_back(call.value(abc));
  }
  program.assign(fmt::format("gemm_batched({{{}}}, {{{}}}, {{{}}}, {})", listed(as), listed(bs),
                             listed(cs), call.text()),
                 values, [=](const Variables& v) {
                   return gemm_batched(build_all(as, v), build_all(bs, v), build_all(cs, v),
                                       call.options());
                 });
}

void kronecker_product(Composer& program) {
  Choices& choices = program.choices();
  const DType dtype = draw_dtype(choices, "ifc");
  Sizes shape = choices.chance(50) ? Sizes{choices.between(1, 5)} : Sizes{};
  const bool are_square = !choices.chance(25);
  std::vector<Term> factors;
  std::size_t length = 1;
  for (std::size_t count = choices.between(1, 4); count > 0; --count) {
    const std::size_t columns = choices.one_of<std::size_t>({1, 2, 2, 3, 3, 4, 5, 8, 9});
    Sizes own = choices.chance(40) ? shape : Sizes{};
    own.insert(own.end(), {are_square ? columns : choices.between(1, 4), columns});
    factors.push_back(program.shaped(dtype, own, Palette::ordinary));
    length *= columns;
  }
  shape.push_back(length);
  const Term x = program.shaped(dtype, shape, Palette::ordinary);
  program.assign({fmt::format("kron_matvec({{{}}}, {})", listed(factors), x.text()),
                  kron_matvec(values_of(factors), x.value()),
                  [=](const Variables& v) { return kron_matvec(build_all(factors, v), x(v)); }});
}

void convolution(Composer& program) {
  Choices& choices = program.choices();
  Images images(choices);
  for (std::size_t& dilation : images.windows.dilation) dilation = choices.chance(15) ? 2 : 1;
  const naive::Windows& windows = images.windows;
  const std::size_t groups =
      choices.chance(25) ? std::gcd(images.shape[1], choices.between(2, 4)) : 1;
  Sizes w_shape{groups * choices.one_of<std::size_t>({1, 2, 3, 8}), images.shape[1] / groups};
  w_shape.insert(w_shape.end(), windows.window.begin(), windows.window.end());
  const naive::Convolution conv{images.shape, w_shape, windows, groups,
                                program.primitive().for_gpu};
  const std::size_t pass = choices.below(3);
  Sizes beyond(windows.window.size());  // What a transposed convolution must add to reach x.
  for (std::size_t i = 0; i < beyond.size() && pass == 1; ++i) {
    beyond[i] = images.shape[i + 2] + 2 * windows.padding[i] - 1 -
                (conv.y_shape()[i + 2] - 1) * windows.stride[i] -
                (windows.window[i] - 1) * windows.dilation[i];
  }
  const nn::ConvOptions options{windows.stride,       windows.padding,
                                windows.dilation,     static_cast<std::int64_t>(groups),
                                images.channels_last, beyond};
  const std::string options_text = fmt::format(
      "{{.stride = {}, .padding = {}, .dilation = {}, .groups = {}, .channels_last = {}, "
      ".output_padding = {}}}",
      braced(windows.stride), braced(windows.padding), braced(windows.dilation), groups,
      images.channels_last, braced(beyond));
  const Term a = images.draw(program, pass == 0 ? images.shape : conv.y_shape(), Palette::ordinary);
  const Term b = images.draw(program, pass == 2 ? images.shape : w_shape, Palette::ordinary);
  const Tensor first = images.for_naive(a), second = images.for_naive(b);
  if (pass == 0) {
    program.assign({fmt::format("nn::conv({}, {})", listed({a, b}), options_text),
                    images.from_naive(conv.y(first, second)),
                    [=](const Variables& v) { return nn::conv(a(v), b(v), options); }});
  } else if (pass == 1) {
    program.assign({fmt::format("nn::conv_transpose({}, {})", listed({a, b}), options_text),
                    images.from_naive(conv.x(first, second)),
                    [=](const Variables& v) { return nn::conv_transpose(a(v), b(v), options); }});
  } else {
    const Tensor dw = images.from_naive(conv.w(first, second));
    program.assign({fmt::format("nn::conv_weight_gradient({}, {}, {})", listed({a, b}),
                                braced(dw.shape), options_text),
                    dw, [=, shape = dw.shape](const Variables& v) {
                      return nn::conv_weight_gradient(a(v), b(v), shape, options);
                    }});
  }
}

void pooling(Composer& program) {
  Choices& choices = program.choices();
  const Images images(choices);
  const naive::Windows& windows = images.windows;
  const bool is_max = choices.varied(2, 20) == 0, is_backward = choices.chance(40);
  const nn::PoolOptions options{windows.stride, windows.padding, choices.varied(2) == 0,
                                images.channels_last};
  std::vector<Term> operands{images.draw(program, images.shape, Palette::special)};
  if (is_backward) {
    operands.insert(operands.begin(),
                    images.draw(program, windows.result_shape(images.shape), Palette::ordinary));
  }
  const Tensor x = images.for_naive(operands.back()), first = images.for_naive(operands.front());
  const Tensor* dy = is_backward ? &first : nullptr;
  program.assign(
      {fmt::format("nn::{}_pool{}({}, {}, {{.stride = {}, .padding = {}, .count_padding = {}, "
                   ".channels_last = {}}})",
                   is_max ? "max" : "avg", is_backward ? "_backward" : "", listed(operands),
                   braced(windows.window), braced(windows.stride), braced(windows.padding),
                   options.count_padding, options.channels_last),
       images.from_naive(is_max ? max_pool(x, dy, windows)
                                : avg_pool(x, dy, windows, options.count_padding)),
       [=, window = windows.window](const Variables& v) {
         const std::vector<Array> arrays = build_all(operands, v);
         if (!is_backward)
           return (is_max ? nn::max_pool : nn::avg_pool)(arrays[0], window, options);
         return (is_max ? nn::max_pool_backward : nn::avg_pool_backward)(arrays[0], arrays[1],
                                                                         window, options);
       }});
}

void batch_norm(Composer& program) {
  Choices& choices = program.choices();
  const Term x = program.array({.kinds = "f", .least_rank = 2, .has_elements = true});
  const std::size_t axis = choices.chance(40) ? choices.below(x.rank()) : 1;
  const nn::BatchNormOptions options{choices.varied(2, 20) == 0 ? 0.25 : 0x1p-10,
                                     static_cast<std::int64_t>(axis)};
  const auto per_channel = [&] {
    return program.shaped(naive::working_dtype(x.dtype()), {x.shape()[axis]}, Palette::ordinary);
  };
  const auto text_of = [&](const char* pass, const std::vector<Term>& operands) {
    return fmt::format("nn::batch_norm{}({}, {{.eps = {}, .axis = {}}})", pass, listed(operands),
                       options.eps, axis);
  };
  const std::size_t pass = choices.below(3);
  if (pass == 0) {
    const std::vector in{x, per_channel(), per_channel()};
    program.assign(text_of("", in), naive::batch_norm(values_of(in), axis, options.eps),
                   [=](const Variables& v) {
                     const auto [y, mean, inv_std] =
                         nn::batch_norm(x(v), in[1](v), in[2](v), options);
                     return std::vector{y, mean, inv_std};
                   });
  } else if (pass == 1) {
    const std::vector in{x, per_channel(), per_channel(), per_channel(),
                         call("abs", per_channel())};
    program.assign(
        {text_of("_inference", in), batch_norm_inference(values_of(in), axis, options.eps),
         [=](const Variables& v) {
           return nn::batch_norm_inference(x(v), in[1](v), in[2](v), in[3](v), in[4](v), options);
         }});
  } else {
    const std::vector in{program.shaped(x.dtype(), x.shape(), Palette::ordinary), x, per_channel(),
                         per_channel(), call("abs", per_channel())};
    program.assign(text_of("_backward", in), batch_norm_backward(values_of(in), axis),
                   [=](const Variables& v) {
                     const auto [dx, dgamma, dbeta] = nn::batch_norm_backward(
                         in[0](v), x(v), in[2](v), in[3](v), in[4](v), options);
                     return std::vector{dx, dgamma, dbeta};
                   });
  }
}

}  // namespace sinter::programs
