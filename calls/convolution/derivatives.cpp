#include <sinter/manipulation.hpp>

#include "calls/convolution/call.hpp"
#include "ops/core/rules.hpp"

namespace sinter::calls {

// The sum of `dy * conv(x, w)` is linear in all three, and each pass is its gradient in one.
std::optional<Cotangents> Convolution::vjp(const Adjoint& at) const {
  const auto other = [&](Pass which, std::size_t operand, const Array& first, const Array& second) {
    Convolution call = *this;
    call.pass = which;
    call.shape = at.operands[operand].shape();
    return graph::make_call(std::move(call), {first, second})[0];
  };
  const Array &a = at.operands[0], &b = at.operands[1], g = at.cotangent();
  switch (pass) {
    case Pass::forward:
      return Cotangents{other(Pass::input, 0, g, b), other(Pass::weights, 1, g, a)};
    case Pass::input:
      return Cotangents{other(Pass::forward, 0, g, b), other(Pass::weights, 1, a, g)};
    case Pass::weights: break;
  }
  return Cotangents{other(Pass::forward, 0, b, g), other(Pass::input, 1, a, g)};
}

// Images that share their weights make a longer batch.
std::optional<std::vector<Array>> Convolution::vmap(const std::vector<Array>& operands,
                                                    const std::vector<bool>& is_mapped) const {
  if (pass == Pass::weights || is_mapped[1]) return std::nullopt;
  const Array& images = operands[0];
  Convolution call = *this;
  call.shape[0] *= images.shape(0);
  const Shape folded =
      graph::extended({call.shape[0]}, std::span(images.shape().begin() + 2, images.shape().end()));
  return std::vector{
      reshape(graph::make_call(std::move(call), {reshape(images, folded), operands[1]})[0],
              graph::extended({images.shape(0)}, shape))};
}

}  // namespace sinter::calls
