// C++ functions on each element, and raw bytes.
#include <complex>
#include <stdexcept>

#include "tests/graph/expect_error.hpp"
#include "tests/support/on_device.hpp"

namespace {

using Bytes = std::vector<std::byte>;
using Integers = std::vector<std::int64_t>;

Bytes bytes(std::initializer_list<int> values) {
  Bytes all;
  for (const int value : values) all.push_back(static_cast<std::byte>(value));
  return all;
}

SINTER_DEVICE_SUITE(Host);

TEST_P(Host, VisitsElementsInRowMajorOrder) {
  const sn::Array a = transpose(sn::array({{1, 2, 3}, {4, 5, 6}}));
  std::vector<double> values;
  sn::for_each<double>(a, [&](double x) { values.push_back(x); });
  EXPECT_EQ(values, (std::vector<double>{1, 4, 2, 5, 3, 6}));

  std::vector<sn::Shape> places;
  sn::for_each<int>(a, [&](auto /*x*/, const sn::Shape& at) { places.push_back(at); });
  EXPECT_EQ(places, (std::vector<sn::Shape>{{0, 0}, {0, 1}, {1, 0}, {1, 1}, {2, 0}, {2, 1}}));

  places.clear();
  const auto note = [&](bool /*x*/, const auto& at) { places.push_back(at); };
  sn::for_each<bool>(sn::zeros({2, 0}), note);
  sn::for_each<bool>(sn::array(true), note);
  EXPECT_EQ(places, std::vector<sn::Shape>{sn::Shape{}});
}

TEST_P(Host, MapsToTheFunctionsType) {
  const sn::Array a = sn::array({{1.5, -2.0}, {0.25, 4.0}}, sn::float16);
  const sn::Array halves = sn::map<float>(a, [](float x) { return x / 2; });
  EXPECT_EQ(halves.dtype(), sn::float32);
  EXPECT_EQ(halves.shape(), a.shape());
  EXPECT_EQ(halves.to_vector<float>(), (std::vector<float>{0.75, -1, 0.125, 2}));

  const sn::Array signs = sn::map<double>(a, [](double x) { return x < 0; });
  EXPECT_EQ(signs.dtype(), sn::bool_);
  EXPECT_EQ(signs.to_vector<int>(), (std::vector{0, 1, 0, 0}));

  const auto place = [](double /*x*/, const sn::Shape& at) { return 10 * at[0] + at[1]; };
  EXPECT_EQ(sn::map<double>(a, place).to_vector<std::int64_t>(), (Integers{0, 1, 10, 11}));
  auto count = [n = 0](bool /*x*/) mutable { return n++; };
  EXPECT_EQ(sn::map<bool>(a, count).to_vector<std::int64_t>(), (Integers{0, 1, 2, 3}));

  const auto turn = [](double x) { return std::complex(0.0, x); };
  EXPECT_EQ(sn::map<double>(sn::array(2), turn).item<std::complex<double>>(),
            std::complex(0.0, 2.0));
  EXPECT_EQ(sn::map<double>(sn::zeros({0, 3}), turn).shape(), (sn::Shape{0, 3}));
}

TEST_P(Host, MapsOntoTheArraysDevice) {
  const sn::Array a = sn::arange(3);
  sn::set_default_device(sn::Device::cpu());
  EXPECT_EQ(sn::map<int>(a, [](int x) { return x; }).device(), GetParam());
}

TEST_P(Host, LetsTheFunctionChangeTheArrayOrThrow) {
  sn::Array a = sn::array({1, 2, 3});
  const sn::Array same = sn::map<int>(a, [&](int x) {
    a = sn::zeros({2, 2});
    return x;
  });
  EXPECT_EQ(same.to_vector<std::int64_t>(), (Integers{1, 2, 3}));
  EXPECT_THROW(sn::for_each<int>(a, [](int) { throw std::domain_error("no"); }), std::domain_error);
}

TEST_P(Host, BytesAreLittleEndianAndRowMajor) {
  const sn::Array a = from_bytes(bytes({1, 0, 2, 0, 3, 0, 0, 1}), {2, 2}, sn::int16);
  EXPECT_EQ(a.to_vector<std::int64_t>(), (Integers{1, 2, 3, 256}));
  EXPECT_EQ(transpose(a).to_bytes(), bytes({1, 0, 3, 0, 2, 0, 0, 1}));
  EXPECT_EQ(a(1).to_bytes(), bytes({3, 0, 0, 1}));
  EXPECT_EQ(broadcast_to(a(0, 1), {2}).to_bytes(), bytes({2, 0, 2, 0}));
  EXPECT_EQ(from_bytes({}, {0, 2}, sn::float32).to_bytes(), Bytes{});
}

TEST_P(Host, BytesKeepEveryBitAndNeedNoAlignment) {
  const Bytes nan = bytes({0, 1, 0, 0xa0, 0xff});
  const auto unaligned = std::span(nan).subspan(1);
  EXPECT_EQ(from_bytes(unaligned, {}, sn::float32).to_bytes(), bytes({1, 0, 0xa0, 0xff}));
  EXPECT_EQ(from_bytes(unaligned, {2}, sn::int16, sn::int64).to_vector<std::int64_t>(),
            (Integers{1, -96}));
}

TEST_P(Host, AnyNonzeroByteIsTrue) {
  EXPECT_EQ(from_bytes(bytes({0, 1, 2, 255}), {4}, sn::bool_).to_bytes(), bytes({0, 1, 1, 1}));
  EXPECT_EQ(from_bytes(bytes({0, 128}), {2}, sn::bool_, sn::int8).to_bytes(), bytes({0, 1}));
}

TEST(RawBytes, MustFillTheShape) {
  EXPECT_ERROR(from_bytes(Bytes(7), {2}, sn::float32), sn::ShapeError, "from_host", "(2,)", "1.75");
  EXPECT_THROW(from_bytes(Bytes(12), {2}, sn::float32), sn::ShapeError);
  EXPECT_THROW(from_bytes({}, {}, sn::bool_), sn::ShapeError);
  EXPECT_THROW(from_bytes({}, {1LL << 61}, sn::float64), sn::LimitError);
}

}  // namespace
