#include "calls/fft/call.hpp"

#include <fmt/format.h>

#include "calls/fft/isolate_spectra.hpp"

namespace sinter::calls {

using enum Fourier::Kind;

std::string_view Fourier::name() const {
  constexpr std::string_view names[] = {"fft", "ifft", "rfft", "irfft"};
  return names[static_cast<std::size_t>(kind)];
}

Types Fourier::results(const Types& operands) const {
  auto [dtype, shape] = operands[0];
  const std::int64_t points = lengths[lengths.size() - 1];
  if (kind == from_real) {
    dtype = result_type(dtype, complex64);
    shape[lengths.size()] = points / 2 + 1;
  } else if (kind == to_real) {
    dtype = graph::real_dtype(dtype);
    shape[lengths.size()] = points;
  }
  return {{dtype, shape}};
}

std::vector<const Routine*> Fourier::routines() const {
  return {&fourier_on_fftw, &fourier_on_cufft};
}

CallWithRoutines::Rewrite Fourier::rewrite() const {
  return kind == to_real ? isolate_spectra : nullptr;
}

FourierStep::FourierStep(const CallSite& site)
    : kind(site.call<Fourier>().kind),
      lengths(site.call<Fourier>().lengths),
      outer(site.value.shape[0]),
      inner(site.value.shape[lengths.size() + 1]),
      is_double(graph::real_dtype(site.value.dtype) == float64) {}

Shape FourierStep::spectrum() const {
  Shape extents = lengths;
  std::int64_t& last = extents[extents.size() - 1];
  if (kind == from_real || kind == to_real) last = last / 2 + 1;
  return extents;
}

std::string FourierStep::describe() const {
  return fmt::format("{} of {} points{}", outer * inner, fmt::join(lengths, " x "),
                     inner > 1 ? ", side by side" : "");
}

Needs fourier_needs() {
  return {{[](const Alias& where, const passes::Value& operand) {
    return is_dense(where, operand) &&
           (graph::is_complex(operand.dtype) || where.layout.offset.is_multiple_of(2));
  }}};
}

}  // namespace sinter::calls
