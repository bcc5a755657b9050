#include <sinter/fft.hpp>

#include "calls/fft/call.hpp"
#include "ops/core/lookup.hpp"
#include "ops/core/rules.hpp"

namespace sinter::calls {

std::optional<Cotangents> Fourier::vjp(const Adjoint& at) const {
  const Array g = at.cotangent();
  if (kind == Kind::forward || kind == Kind::inverse)
    return Cotangents{graph::make_call(
        Fourier(kind == Kind::forward ? Kind::inverse : Kind::forward, lengths), {g})[0]};
  // An element of half a spectrum stands for its mirror image too, unless it is its own.
  const std::int64_t points = lengths[lengths.size() - 1];
  const Array k = expand_dims(ops::positions_up_to(points / 2 + 1, g.device()), 1);
  const Array is_own_image = k == 0 || 2 * k == points;
  Shape axes;
  while (axes.size() < lengths.size()) axes.push_back(std::ssize(axes) + 1);
  if (kind == Kind::from_real)
    return Cotangents{
        fft::irfftn(where(is_own_image, g, 0.5 * g), {lengths, axes, fft::Norm::forward})};
  const Array spectrum = fft::rfftn(g, {lengths, axes});
  return Cotangents{where(is_own_image, spectrum, 2 * spectrum)};
}

std::optional<std::vector<Array>> Fourier::vmap(const std::vector<Array>& operands,
                                                const std::vector<bool>& is_mapped) const {
  const Array& x = operands[0];
  if (x.shape(-1) == 1)
    return ops::with_longer_batch(std::make_shared<Fourier>(*this), operands, is_mapped);
  // Lines that lie side by side join the batch in front.
  const Array results =
      ops::with_longer_batch(std::make_shared<Fourier>(*this), {swapaxes(x, 1, -1)}, is_mapped)[0];
  return std::vector{swapaxes(results, 1, -1)};
}

}  // namespace sinter::calls
