#include <sinter/special.hpp>

#include "tests/reference/call_table.hpp"

namespace sinter::reference {
namespace {

// clang-format off
const CallTable table{
    UNARY(gamma), UNARY(gammaln), UNARY(gammasgn), UNARY(digamma), BINARY(polygamma),
    BINARY(gammainc), BINARY(gammaincc), BINARY(beta), BINARY(betaln),
    OP("betainc", betainc(a.operand(0), a.operand(1), a.operand(2))),
    UNARY(j0), UNARY(j1), BINARY(jn), UNARY(y0), UNARY(y1), BINARY(yn),
    UNARY(i0), UNARY(i1), UNARY(i0e), UNARY(i1e), UNARY(k0), UNARY(k1), UNARY(k0e), UNARY(k1e),
    UNARY(erfinv), UNARY(erfcinv), UNARY(erfcx), UNARY(ndtr), UNARY(log_ndtr), UNARY(ndtri),
    UNARY(expit), UNARY(log_expit), UNARY(logit), BINARY(xlogy), BINARY(xlog1py), UNARY(entr),
};
// clang-format on

}  // namespace
}  // namespace sinter::reference
