// The calls of the sampled and polynomial cases.
#include <sinter/calculus.hpp>
#include <sinter/linalg.hpp>
#include <sinter/polynomial.hpp>
#include <sinter/signal.hpp>

#include "tests/reference/call_table.hpp"

namespace sinter::reference {
namespace {

ConvolveMode mode(const std::string& word) {
  using enum ConvolveMode;
  return word == "full" ? full : word == "same" ? same : valid;
}

Array call_interp(const Arguments& a) {
  InterpOptions options;
  if (a.is_given(3)) options.left = a.operand(3);
  if (a.is_given(4)) options.right = a.operand(4);
  if (a.is_given(5)) options.period = a.real(5);
  return interp(a.operand(0), a.array(1), a.array(2), options);
}

Array call_gradient(const Arguments& a) {
  GradientOptions options{.axes = a.axes(2), .edge_order = static_cast<int>(a.integer(3))};
  for (std::size_t i = 4; a.has(i); ++i) options.spacing.push_back(a.operand(i));
  return a.one_of(gradient(a.array(1), options));
}

Array call_unwrap(const Arguments& a) {
  UnwrapOptions options{.axis = a.integer(1)};
  if (a.is_given(2)) options.period = a.scalar(2);
  if (a.is_given(3)) options.discont = a.real(3);
  return unwrap(a.array(0), options);
}

// clang-format off
#define FILTER(f) OP(#f, f(a.array(0), a.array(1), mode(a.words.at(2))))
#define WINDOW(f) OP(#f, f(a.integer(0)))
#define PAIR(f) OP(#f, f(a.array(0), a.array(1)))

const CallTable table{
    FILTER(convolve), FILTER(correlate),
    WINDOW(hanning), WINDOW(hamming), WINDOW(blackman), WINDOW(bartlett),
    OP("kaiser", kaiser(a.integer(0), a.real(1))), OP("unwrap", call_unwrap(a)),
    OP("interp", call_interp(a)), OP("gradient", call_gradient(a)),
    OP("trapezoid", trapezoid(a.array(0), {.x = a.optional_array(1), .dx = a.real(2), .axis = a.integer(3)})),

    PAIR(polyadd), PAIR(polysub), PAIR(polymul), UNARY(poly),
    OP("polyder", polyder(a.array(0), a.integer(1))),
    OP("polyint", polyint(a.array(0), a.integer(1), a.operand(2))),
    OP("vander", vander(a.array(0), {.columns = a.optional_axis(1), .increasing = a.flag(2)})),
    PAIR(vdot), PAIR(matvec), PAIR(vecmat), OP("cross", cross(a.array(0), a.array(1), a.integer(2))),
};
// clang-format on

}  // namespace
}  // namespace sinter::reference
