// Activations and `logaddexp` on hard data, against long double. Each bound is relative to the
// result, however small that is.
#include <numbers>

#include "tests/reference/hard_values.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::reference {
namespace {

SINTER_DEVICE_SUITE(HardActivations);

using Wide = long double;

Wide sigmoid(Wide x) { return 1 / (1 + std::exp(-x)); }
Wide softplus(Wide x) { return std::max(x, 0.0L) + std::log1p(std::exp(-std::fabs(x))); }
Wide hard_sigmoid(Wide x) { return std::clamp(x + 3, 0.0L, 6.0L) / 6; }
Wide elu(Wide x, Wide alpha) { return x > 0 ? x : alpha * std::expm1(x); }
Wide gelu_cubic(Wide x) {
  return std::sqrt(8 / std::numbers::pi_v<Wide>) * (x + 0.044715L * x * x * x);
}

// `x * gate`, which is zero in the limit on the left.
Wide gated(Wide x, Wide gate) { return x == -HUGE_VALL ? 0 : x * gate; }

struct Activation {
  const char* name;
  Array (*of_array)(const Array&);
  Wide (*exact)(Wide);
  Wide ulps;
};

#define ACTIVATION(name, ulps, formula)                                                        \
  Activation {                                                                                 \
    #name, [](const Array& x) { return nn::name(x); }, [](Wide x) -> Wide { return formula; }, \
        ulps                                                                                   \
  }

const std::vector<Activation> activations{
    ACTIVATION(leaky_relu, 2, x < 0 ? 0.01L * x : x),
    ACTIVATION(elu, 6, elu(x, 1)),
    ACTIVATION(selu, 8, 1.0507009873554804934L * elu(x, 1.6732632423543772848L)),
    ACTIVATION(sigmoid, 8, sigmoid(x)),
    ACTIVATION(log_sigmoid, 8, -softplus(-x)),
    ACTIVATION(softplus, 8, softplus(x)),
    ACTIVATION(silu, 16, gated(x, sigmoid(x))),
    ACTIVATION(mish, 16, gated(x, std::tanh(softplus(x)))),
    ACTIVATION(hard_sigmoid, 2, hard_sigmoid(x)),
    ACTIVATION(hard_swish, 3, gated(x, hard_sigmoid(x))),
    ACTIVATION(softsign, 2, std::isinf(x) ? std::copysign(1.0L, x) : x / (1 + std::fabs(x))),
    ACTIVATION(gelu, 16, gated(x, std::erfc(-x / std::numbers::sqrt2_v<Wide>) / 2)),
    ACTIVATION(gelu_tanh, 16, gated(x, sigmoid(gelu_cubic(x))))};

Tolerance bound(DType dtype, Wide ulps) {
  return {.ulps = itemsize(dtype) == 2 ? 1 : ulps, .signed_zeros = false};
}

TEST_P(HardActivations, KeepTheirBoundsAndLimits) {
  for (const DType dtype : {float16, bfloat16, float32, float64}) {
    HardValues hard(dtype);
    int turn = 0;
    HostArray x = hard.vector(3000, [&] {
      return ++turn % 3 == 0 ? hard.next() : hard.between(turn % 3 == 1 ? -16 : -40, 4);
    });
    std::ranges::copy(std::array<Wide, 6>{-HUGE_VALL, HUGE_VALL, NAN, 0, -5, -6},
                      x.elements.begin());
    const Array input = upload(x);
    std::vector<Array> results;
    results.reserve(activations.size());
    for (const Activation& activation : activations) results.push_back(activation.of_array(input));
    eval(results);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto exact = [&](Number a, Number) { return activations[i].exact(a.real()); };
      EXPECT_EQ(misses(results[i], x, x, exact, bound(dtype, activations[i].ulps)), "")
          << activations[i].name << " of " << dtype;
    }
  }
}

TEST_P(HardActivations, GluKeepsALargeValueBehindAGateThatUnderflows) {
  for (const DType dtype : {bfloat16, float32, float64}) {
    HardValues hard(dtype);
    const auto draw = [&] { return hard.next(); };
    const HostArray a = hard.vector(2000, draw), b = hard.vector(2000, draw);
    const auto exact = [](Number value, Number gate) { return value * sigmoid(gate.real()); };
    EXPECT_EQ(misses(nn::glu(concatenate({upload(a), upload(b)})), a, b, exact, bound(dtype, 16)),
              "");
  }
}

Number exact_logaddexp(Number a, Number b) {
  const Wide high = std::max(a.real(), b.real()), low = std::min(a.real(), b.real());
  return high + softplus(low - high);
}

TEST_P(HardActivations, LogaddexpKeepsItsBound) {
  for (const DType dtype : {float16, bfloat16, float32, float64}) {
    HardValues hard(dtype);
    const HostArray a = hard.vector(3000, [&] { return hard.next(); });
    const HostArray b = hard.vector(3000, [&] { return hard.between(-50, 2); });
    EXPECT_EQ(misses(logaddexp(upload(a), upload(b)), a, b, exact_logaddexp, bound(dtype, 16)), "");
  }
}

// Long double has digits to spare for a sum that is this near to 1.
TEST_P(HardActivations, LogaddexpOfProbabilitiesThatNearlySumToOne) {
  for (const auto& [dtype, nearness] : {std::pair(float32, 1e-5L), {float64, 1e-2L}}) {
    HardValues hard(dtype);
    const HostArray b = hard.vector(500, [&] { return hard.between(-30, -0.5); });
    std::size_t i = 0;
    const HostArray a = hard.vector(
        500, [&] { return std::log1p(-std::exp(b.elements[i++].real()) * (1 + nearness)); });
    const auto exact = [](Number p, Number q) {
      return std::log1p(std::expm1(p.real()) + std::exp(q.real()));
    };
    EXPECT_EQ(misses(logaddexp(upload(a), upload(b)), a, b, exact, bound(dtype, 16)), "");
  }
  // Twice a half is 1 but for the rounding of its logarithm.
  const Array half = array(-std::numbers::ln2);
  EXPECT_NEAR(logaddexp(half, half).item<double>(), 2.3190468138462996e-17, 1e-31);
}

}  // namespace
}  // namespace sinter::reference
