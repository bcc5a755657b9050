// Calls that would mean something surprising do not compile, and braces mean what they look like.
#include <gtest/gtest.h>

#include <sinter/sinter.hpp>

namespace sinter {
namespace {

// Only a dependent expression can fail without ending the compilation.
#define COMPILES(...)                      \
  []<class A>(std::type_identity<A>) {     \
    return requires(A a) { __VA_ARGS__; }; \
  }(std::type_identity<Array>{})

static_assert(COMPILES(sum(a, 1)) && COMPILES(sum(a, 1, {.keepdims = true})));
static_assert(!COMPILES(sum(a, true)) && !COMPILES(sum(a, 1, true)));
static_assert(!COMPILES(sum(a, 1.0)));
static_assert(!COMPILES(A({2, 3})) && !COMPILES(A{2, 3}) && !COMPILES(A(2)));
static_assert(!COMPILES(a[0]));
static_assert(COMPILES(a = a + 1) && COMPILES(a += 1));
static_assert(!COMPILES((a + 1) = a) && !COMPILES((a + 1) += 1) && !COMPILES(++(a + 1)));
static_assert(COMPILES(maximum(a, a)) && !COMPILES(max(a, a)) && !COMPILES(min(a, a)));
static_assert(!COMPILES(a + "1") && !COMPILES(a + float32));
static_assert(std::is_constructible_v<bool, Array> && !std::is_convertible_v<Array, bool>);
static_assert(!std::is_constructible_v<Shape, double> && !std::is_constructible_v<Shape, bool>);

static_assert(COMPILES(a.at(0) = 1) && COMPILES(a.at(0) = a) && COMPILES(a.at(a, 0) += 1.5));
static_assert(!COMPILES(a(0) = a) && !COMPILES(a(0) = 1) && !COMPILES(a(0) += 1));
static_assert(!COMPILES(a.flat(0) = a) && !COMPILES(a(0).fill(1)));
static_assert(COMPILES(a(0, 0, 0, 0, 0)) && !COMPILES(a(1.0)) && !COMPILES(a(true)));

// Only an array that has a name, and is not const, can be written to.
static_assert(!COMPILES(std::as_const(a).at(0)) && !COMPILES(std::as_const(a).flat_at(0)));
static_assert(!COMPILES((a + 1).at(0)) && !COMPILES(a(0).at(0)) && !COMPILES(a(0).flat_at(0)));

// The result of `.at()` is never read, and a named one is of no use.
template <class R>
constexpr bool is_written =
    requires { std::declval<R>() = 1; } || requires { std::declval<R>() += 1; } ||
    requires { std::declval<R>() -= 1; } || requires { std::declval<R>() *= 1; } ||
    requires { std::declval<R>() /= 1; } || requires { std::declval<R>().minimum(1); } ||
    requires { std::declval<R>().maximum(1); };
static_assert(is_written<Region> && !is_written<Region&> && !is_written<const Region&>);
static_assert(!std::is_copy_constructible_v<Region> && !std::is_move_constructible_v<Region>);
static_assert(!std::is_constructible_v<Array, Region> && !std::is_constructible_v<Array, Region&>);
static_assert(!std::is_constructible_v<Operand, Region&>);
static_assert(!COMPILES(a + a.at(0)) && !COMPILES(a.at(0) = a.at(1)) && !COMPILES(a(a.at(0))));
static_assert(!COMPILES(a = (a.at(0) = 1)));

TEST(Signatures, BracesAreAxesUnlessTheyNameAnOption) {
  const Array a = array({{1.0, 2.0, 3.0}, {4.0, 5.0, 9.0}});
  EXPECT_EQ(sum(a, {0}).shape(), Shape{3});
  EXPECT_EQ(sum(a, {1}).shape(), Shape{2});
  EXPECT_EQ(sum(a, {0, 1}).shape(), Shape{});
  EXPECT_EQ(sum(a, {.keepdims = true}).shape(), Shape(1, 1));
  EXPECT_EQ(var(a, {1}).shape(), Shape{2});
  EXPECT_DOUBLE_EQ(var(a, {.ddof = 1}).item<double>(), 8);
}

TEST(Signatures, ALiteralTakesItsDTypeFromItsElements) {
  EXPECT_EQ(array({1, 2}).dtype(), int64);
  EXPECT_EQ(array({1.0F}).dtype(), float32);
  EXPECT_EQ(array({1, 2}, uint8).dtype(), uint8);
  EXPECT_EQ(array(true).shape(), Shape{});
  EXPECT_EQ(array({{1, 2, 3}, {4, 5, 6}}).shape(), Shape(2, 3));
}

TEST(Signatures, NumbersOfEveryCppTypeAreWeak) {
  EXPECT_EQ((ones({}, int8) + std::uint64_t{1}).dtype(), int8);
  EXPECT_EQ((ones({}, float16) * 2.0L).dtype(), float16);
  EXPECT_EQ((ones({}, int8) * 2.0F).dtype(), float64);
  EXPECT_EQ((std::complex<double>(0, 1) * ones({}, float32)).dtype(), complex64);
}

TEST(Signatures, IncrementAndDecrementReturnWhatTheBuiltInOnesDo) {
  Array a = array(5);
  EXPECT_EQ((a++).item<int>(), 5);
  EXPECT_EQ((++a).item<int>(), 7);
  EXPECT_EQ((a--).item<int>(), 7);
  EXPECT_EQ((--a).item<int>(), 5);
}

}  // namespace
}  // namespace sinter
