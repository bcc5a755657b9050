#include "backend/cuda/source/op_preludes.hpp"

#include <algorithm>

#include "backend/cuda/prelude/prelude.hpp"

namespace sinter::cuda {

void add_op_preludes(std::vector<std::string_view>& parts,
                     const std::function<bool(graph::Op)>& applies) {
  using graph::Op;
  const auto any_of = [&](std::initializer_list<Op> ops) {
    return std::ranges::any_of(ops, std::cref(applies));
  };
  const bool variates = any_of({Op::draw_gamma, Op::draw_poisson, Op::draw_binomial});
  const bool incomplete = any_of({Op::gammainc, Op::gammaincc, Op::betainc});
  const bool bessel = any_of({Op::jn, Op::yn, Op::i0e, Op::i1e, Op::k0e, Op::k1e});
  const bool gamma = variates || incomplete ||
                     any_of({Op::gamma, Op::gammaln, Op::digamma, Op::polygamma, Op::betaln});

  if (applies(Op::sorts_before)) parts.push_back(prelude::order);
  if (variates || any_of({Op::draw, Op::high_product})) parts.push_back(prelude::random);
  if (variates || incomplete || any_of({Op::ndtri, Op::erfinv, Op::erfcx}))
    parts.push_back(prelude::gaussian);
  if (gamma || bessel) parts.push_back(prelude::fitted);
  if (gamma) parts.push_back(prelude::gamma);
  if (incomplete) parts.push_back(prelude::incomplete);
  if (bessel) parts.push_back(prelude::bessel);
  if (variates) parts.push_back(prelude::variates);
}

}  // namespace sinter::cuda
