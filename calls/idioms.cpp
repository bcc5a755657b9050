#include "calls/attention/recognise.hpp"
#include "calls/batch_norm/move_channels.hpp"
#include "calls/gemm/split_gates.hpp"
#include "passes/rewrite/recognise_idioms.hpp"

namespace sinter::passes {

std::span<const Idiom> idioms() {
  static constexpr Idiom all[] = {calls::recognise_attention, calls::split_gates,
                                  calls::move_channels_last};
  return all;
}

}  // namespace sinter::passes
