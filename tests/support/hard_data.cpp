#include "tests/support/hard_data.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include <gtest/gtest.h>

namespace sinter::testing {
namespace {

struct Format {
  int digits, least, most;  // The exponents of the smallest normal number, and of the largest.

  Wide epsilon() const { return std::ldexp(1.0L, 1 - digits); }
  Wide tiniest() const { return std::ldexp(epsilon(), least); }
  Wide largest() const { return std::ldexp(2 - epsilon(), most); }
  Wide rounded(Wide x) const {
    const int place = std::max(x == 0 ? least : std::ilogb(x), least) + 1 - digits;
    return std::ldexp(std::nearbyint(std::ldexp(x, -place)), place);
  }
};

Format format_of(DType dtype) {
  if (dtype == float16) return {11, -14, 15};
  if (dtype == bfloat16) return {8, -126, 127};
  return dtype == float32 ? Format{24, -126, 127} : Format{53, -1022, 1023};
}

class Maker {
 public:
  Maker(DType dtype, std::int64_t length, unsigned seed)
      : format(format_of(dtype)), data{dtype, {}, {}}, length_(length), dice_(seed) {}

  Wide between(Wide low, Wide high) { return std::uniform_real_distribution(low, high)(dice_); }

  void add(const char* kind, const std::function<Wide(std::int64_t)>& element) {
    data.kinds.emplace_back(kind);
    Line& line = data.lines.emplace_back();
    for (std::int64_t i = 0; i < length_; ++i) line.push_back(format.rounded(element(i)));
  }

  Format format;
  HardData data;

 private:
  std::int64_t length_;
  std::mt19937 dice_;
};

bool is_near(Wide got, const Expected& expected, Wide share, const Format& format) {
  if (std::isnan(expected.value) || std::isnan(got))
    return std::isnan(expected.value) && std::isnan(got);
  const Wide error = share * std::abs(expected.scale) + format.epsilon() * std::abs(expected.value);
  if (!std::isinf(got)) return std::abs(got - expected.value) <= error + 2 * format.tiniest();
  return (got > 0 ? expected.value : -expected.value) + error > format.largest();
}

}  // namespace

Array HardData::along(std::int64_t axis) const {
  const std::size_t count = lines.size();
  const std::size_t length = lines[0].size();
  std::vector<double> elements(count * length);
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t i = 0; i < length; ++i)
      elements[axis == 1 ? k * length + i : i * count + k] = static_cast<double>(lines[k][i]);
  }
  const DeviceScope on_host(Device::cpu());
  return from_host(elements, axis == 1 ? Shape{count, length} : Shape{length, count}).astype(dtype);
}

HardData hard_terms(DType dtype, std::int64_t length, unsigned seed) {
  Maker make(dtype, length, seed);
  const Format format = make.format;
  const Wide huge = format.largest();
  const Wide tiny = std::ldexp(1.0L, format.least);
  const Wide offset = std::ldexp(make.between(1, 1.5), format.digits - 2);
  const auto noise = [&] { return make.between(-1, 1); };
  const auto equal = [](Wide x) { return [x](std::int64_t) { return x; }; };
  make.add("ordinary", [&](auto) { return noise(); });
  make.add("equal", equal(offset));
  make.add("equal and huge", equal(huge * make.between(0.5, 1)));
  make.add("equal and tiny", equal(tiny * make.between(1, 2)));
  make.add("zeros", equal(0));
  make.add("a large offset", [&](auto) { return offset + 8 * noise(); });
  make.add("a huge offset", [&](auto) { return -huge * (0.9L + 4 * format.epsilon() * noise()); });
  make.add("an outlier first", [&](auto i) { return i == 0 ? offset : noise(); });
  make.add("huge", [&](auto) { return huge * noise(); });
  make.add("huge, in turn", [&](auto i) { return (i % 2 == 0 ? 0.9L : -0.9L) * huge; });
  make.add("huge, in pairs", [&](auto i) { return ((i + 1) % 4 < 2 ? 0.9L : -0.9L) * huge; });
  make.add("squares overflow", [&](auto) { return std::sqrt(huge) * 1.5L * noise(); });
  make.add("squares underflow", [&](auto) { return std::sqrt(tiny) * 1e-6L * noise(); });
  make.add("tiny", [&](auto) { return 16 * tiny * noise(); });
  make.add("zeros among huge", [&](auto) { return noise() < 0.5 ? 0 : huge * noise(); });
  make.add("every size", [&](auto) {
    return std::ldexp(noise(), static_cast<int>(make.between(format.least, format.most)));
  });
  return make.data;
}

HardData hard_factors(DType dtype, std::int64_t length, unsigned seed) {
  Maker make(dtype, length, seed);
  const int far = make.format.most - 3;
  const auto near_one = [&] { return std::exp(make.between(-1e-3, 1e-3)); };
  const auto power = [&](int exponent) { return std::ldexp(near_one(), exponent); };
  make.add("near 1", [&](auto) { return near_one(); });
  make.add("halves and doubles", [&](auto i) { return i % 2 == 0 ? 0.5 : -2; });
  make.add("both ends, in turn", [&](auto i) { return power(i % 2 == 0 ? far : -far); });
  make.add("up and then down", [&](auto i) {
    return power(2 * i + 1 == length ? 0 : 2 * i < length ? far : -far);
  });
  make.add("subnormal and huge", [&](auto i) {
    return i % 3 == 0 ? make.format.tiniest() : std::sqrt(power(0) / make.format.tiniest());
  });
  make.add("a zero first", [&](auto i) { return i == 0 ? 0 : power(far); });
  make.add("a zero last", [&](auto i) { return i + 1 == length ? 0 : power(far); });
  return make.data;
}

std::vector<double> doubles(const Array& a) {
  return a.to(Device::cpu()).astype(float64).to_vector<double>();
}

void expect_holds(const Property& property, const HardData& data, std::int64_t axis,
                  const Options& options) {
  const Array x = data.along(axis).to(default_device());
  eval(x);
  const Array result = property.function(x, axis);
  eval({result}, options);
  const std::vector got = doubles(result);
  const std::size_t count = data.lines.size();
  const std::size_t each = got.size() / count;
  const Wide share =
      property.roundings * format_of(data.dtype == float64 ? float64 : float32).epsilon();
  for (std::size_t k = 0; k < count; ++k) {
    const std::vector expected = property.reference(data.lines[k]);
    ASSERT_EQ(expected.size(), each) << property.name;
    for (std::size_t i = 0; i < each; ++i) {
      const double own = got[axis == 1 ? k * each + i : i * count + k];
      if (is_near(own, expected[i], share, format_of(result.dtype()))) continue;
      ADD_FAILURE() << property.name << " of " << data.lines[k].size() << " " << data.dtype
                    << " along axis " << axis << ", " << data.kinds[k] << ": result " << i << " is "
                    << own << ", not " << expected[i].value;
      break;
    }
  }
}

}  // namespace sinter::testing
