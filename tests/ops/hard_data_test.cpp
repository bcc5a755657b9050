// Reductions, scans, statistics and norms of hard data, against plain loops in long double.
#include "tests/support/hard_data.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing {
namespace {

using Results = std::vector<Expected>;
using Axis = std::int64_t;

template <class Function>
Line each(Line line, Function function) {
  for (Wide& x : line) x = function(x);
  return line;
}

Wide count(const Line& line) { return static_cast<Wide>(line.size()); }
Wide total(const Line& line) { return std::accumulate(line.begin(), line.end(), 0.0L); }
Wide power_sum(const Line& line, Wide power) {
  return total(each(line, [&](Wide x) { return std::pow(std::abs(x), power); }));
}

// Differences from an element are exact where they are small.
Line deviations(const Line& line) {
  const Line steps = each(line, [&](Wide x) { return x - line.back(); });
  return each(steps, [mean = total(steps) / count(line)](Wide x) { return x - mean; });
}
Wide variance(const Line& line, Wide ddof = 0) {
  return power_sum(deviations(line), 2) / (count(line) - ddof);
}

// An element is as accurate as the deviation allows, however near the mean it is.
Results standardised(const Line& line) {
  const Wide deviation = std::sqrt(variance(line));
  const Wide divisor = std::sqrt(deviation * deviation + 1e-5L);
  Results all;
  for (const Wide x : deviations(line))
    all.emplace_back(x / divisor, (std::abs(x) + deviation) / divisor);
  return all;
}

// `logsumexp` less the maximum.
Wide log_total(Line line) {
  const Wide top = std::ranges::max(line);
  line.erase(std::ranges::find(line, top));
  return std::log1p(total(each(line, [&](Wide x) { return std::exp(x - top); })));
}

Results running_sums(const Line& line) {
  Results all;
  Wide sum = 0, size = 0;
  for (const Wide x : line) all.emplace_back(sum += x, size += std::abs(x));
  return all;
}

// Each factor may cost a rounding.
Results running_products(const Line& line) {
  Results all;
  Wide mantissa = 1;
  int exponent = 0;
  for (const Wide x : line) {
    int more = 0;
    mantissa = std::frexp(mantissa * x, &more);
    exponent += more;
    const Wide product = std::ldexp(mantissa, std::clamp(exponent, -2000, 2000));
    all.emplace_back(product, product * static_cast<Wide>(all.size()));
  }
  return all;
}

// The layers take the last axis.
template <class Layer>
auto by_rows(Layer layer) {
  return [layer](const Array& x, Axis axis) {
    const Array rows = axis == 1 ? x : transpose(x);
    const Array y = layer(rows, ones({rows.shape(1)}, x.dtype()));
    return axis == 1 ? y : transpose(y);
  };
}

Array with_nans(const Array& x, Axis axis) {
  return concatenate({take(x, Slice{0, 1}, axis) * NAN, x}, axis);
}

const auto mean_of = [](const Line& x) -> Results {
  return {{total(x) / count(x), power_sum(x, 1) / count(x)}};
};
const auto deviation_of = [](const Line& x) -> Results { return {std::sqrt(variance(x))}; };

Property norm_of_order(double ord) {
  return {"norm", [=](const Array& x, Axis axis) { return norm(x, {.ord = ord, .axes = axis}); },
          [=](const Line& x) -> Results { return {std::pow(power_sum(x, ord), 1 / Wide(ord))}; }};
}

// One for each kind of running state.
const std::vector<Property> main_properties = {
    {"sum", [](const Array& x, Axis axis) { return sum(x, axis); },
     [](const Line& x) -> Results { return {running_sums(x).back()}; }},
    {"cumsum", [](const Array& x, Axis axis) { return cumsum(x, axis); }, running_sums},
    {"layer_norm",
     by_rows([](const Array& x, const Array& one) { return nn::layer_norm(x, one, 0 * one); }),
     standardised},
    {"logsumexp", [](const Array& x, Axis axis) { return nn::logsumexp(x, axis); },
     [](const Line& x) -> Results {
       const Wide top = std::ranges::max(x);
       return {{top + log_total(x), std::abs(top) + log_total(x)}};
     }},
};

const std::vector<Property> other_properties = {
    {"mean", [](const Array& x, Axis axis) { return mean(x, axis); }, mean_of},
    {"nanmean", [](const Array& x, Axis axis) { return nanmean(with_nans(x, axis), axis); },
     mean_of},
    {"average",
     [](const Array& x, Axis axis) {
       return average(x, axis, {.weights = full(x.shape(), 6e4, x.dtype())});
     },
     mean_of},
    {"var", [](const Array& x, Axis axis) { return var(x, axis, {.ddof = 0.5}); },
     [](const Line& x) -> Results { return {variance(x, 0.5)}; }},
    {"stddev", [](const Array& x, Axis axis) { return stddev(x, axis); }, deviation_of},
    {"nanstddev", [](const Array& x, Axis axis) { return nanstddev(with_nans(x, axis), axis); },
     deviation_of, 64},
    {"rms", [](const Array& x, Axis axis) { return rms(x, axis); },
     [](const Line& x) -> Results { return {std::sqrt(power_sum(x, 2) / count(x))}; }},
    norm_of_order(2),
    norm_of_order(3),
    norm_of_order(-2),
    {"batch_norm",
     [](const Array& x, Axis axis) {
       const Array one = ones({x.shape(1 - axis)}, x.dtype());
       if (axis == 0) return nn::batch_norm(x, one, 0 * one).y;
       return squeeze(nn::batch_norm(expand_dims(x, 0), one, 0 * one).y, 0);
     },
     standardised, 1024},  // cuDNN keeps the channels that are within 16 deviations of zero.
    {"rms_norm", by_rows([](const Array& x, const Array& one) { return nn::rms_norm(x, one); }),
     [](const Line& x) {
       const Wide divisor = std::sqrt(power_sum(x, 2) / count(x) + 1e-5L);
       const Line y = each(x, [&](Wide element) { return element / divisor; });
       return Results(y.begin(), y.end());
     }},
    {"log_softmax", [](const Array& x, Axis axis) { return nn::log_softmax(x, axis); },
     [](const Line& x) {
       const Line y = each(x, [top = std::ranges::max(x), rest = log_total(x)](Wide element) {
         return (element - top) - rest;
       });
       return Results(y.begin(), y.end());
     },
     128},  // A gap of 80 is rounded before its exponential is taken.
};

const std::vector<Property> product_properties = {
    {"prod", [](const Array& x, Axis axis) { return prod(x, axis); },
     [](const Line& x) -> Results { return {running_products(x).back()}; }, 1},
    {"cumprod", [](const Array& x, Axis axis) { return cumprod(x, axis); }, running_products, 1},
};

void check(const std::vector<Property>& properties, const HardData& data, Axis axis) {
  for (Property property : properties) {
    // No wider dtype takes up the roundings of a long float64 sum.
    if (data.dtype == float64) property.roundings += static_cast<double>(data.lines[0].size()) / 4;
    expect_holds(property, data, axis);
  }
}

SINTER_DEVICE_SUITE(HardLines);

TEST_P(HardLines, OfEachDtype) {
  for (unsigned seed = 1; const DType dtype : {float32, float64, bfloat16, float16}) {
    for (const Axis axis : {0, 1}) {
      const HardData terms = hard_terms(dtype, axis == 0 ? 37 : 300, seed++);
      check(main_properties, terms, axis);
      check(other_properties, terms, axis);
      check(product_properties, hard_factors(dtype, 300, seed++), axis);
    }
  }
}

TEST_P(HardLines, OfEachLength) {
  for (unsigned seed = 100; const std::int64_t length : {2, 3, 1024, 9001}) {
    for (const Axis axis : {0, 1}) {
      const HardData terms = hard_terms(float32, length, seed++);
      check(main_properties, terms, axis);
      if (length <= 1024) check(other_properties, terms, axis);
      check(product_properties, hard_factors(float32, length, seed++), axis);
    }
  }
}

// These are split over a GPU's blocks.
TEST_P(HardLines, ThatAreLong) {
  const std::int64_t length = GetParam().is_cuda() ? 300'001 : 20'001;
  for (const DType dtype : {float32, float64}) {
    const Axis axis = dtype == float32 ? 1 : 0;
    check(main_properties, hard_terms(dtype, length, 200), axis);
    check(product_properties, hard_factors(dtype, length, 201), axis);
  }
}

// A short reduction that feeds another is done by one thread.
TEST_P(HardLines, InsideAnotherReduction) {
  const auto folded = [](Property property) {
    property.function = [inner = property.function](const Array& x, Axis axis) {
      return max(inner(broadcast_to(x, {4, x.shape(0), x.shape(1)}), axis + 1), 0);
    };
    return property;
  };
  for (const DType dtype : {float32, float64}) {
    check({folded(main_properties[0]), folded(other_properties[0])}, hard_terms(dtype, 8, 300), 1);
    check({folded(product_properties[0])}, hard_factors(dtype, 8, 301), 1);
  }
}

SINTER_EMULATED_SUITE(HardLinesEmulated, sm_90);

TEST_P(HardLinesEmulated, ByRowsAndByColumns) {
  for (const Axis axis : {0, 1}) {
    const std::int64_t length = axis == 0 ? 300 : 9001;
    check(main_properties, hard_terms(float32, length, 400), axis);
    check(product_properties, hard_factors(float32, length, 401), axis);
  }
}

}  // namespace
}  // namespace sinter::testing
