#include <sinter/nn.hpp>

#include "tests/reference/call_table.hpp"

namespace sinter::reference {
namespace {

using namespace nn;

Array call_cross_entropy(const Arguments& a) {
  static const std::map<std::string, Reduction> reductions{
      {"mean", Reduction::mean}, {"sum", Reduction::sum}, {"none", Reduction::none}};
  return cross_entropy(a.array(0), a.array(1),
                       {.axis = a.integer(2),
                        .reduction = reductions.at(a.words.at(3)),
                        .label_smoothing = a.real(4),
                        .ignore_index = a.has(5) ? std::optional(a.integer(5)) : std::nullopt});
}

// clang-format off
const CallTable table{
    UNARY(sigmoid), UNARY(log_sigmoid), UNARY(silu), UNARY(softplus), UNARY(selu), UNARY(relu6),
    UNARY(hard_sigmoid), UNARY(hard_swish), UNARY(mish), UNARY(softsign),
    OP("leaky_relu", a.has(1) ? leaky_relu(a.array(0), a.real(1)) : leaky_relu(a.array(0))),
    OP("elu", a.has(1) ? elu(a.array(0), a.real(1)) : elu(a.array(0))),
    OP("glu", glu(a.array(0), a.integer(1))),
    OP("log_softmax", log_softmax(a.array(0), a.integer(1))),
    OP("logsumexp.axes", logsumexp(a.array(0), a.axes(1), {.keepdims = a.flag(2)})),
    OP("rms_norm", rms_norm(a.array(0), a.array(1), {.eps = a.real(2)})),
    OP("cross_entropy", call_cross_entropy(a)),
};
// clang-format on

}  // namespace
}  // namespace sinter::reference
