// The errors of `einsum`, and the steps that it takes. The reference cases check its values.
#include <string>

#include "tests/graph/expect_error.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

std::vector<Step> gpu_steps(const Array& y) { return plan({y}, {}, Target::cuda(90)).steps(); }

std::vector<StepKind> step_kinds(const Array& y) {
  std::vector<StepKind> kinds;
  for (const Step& step : gpu_steps(y)) kinds.push_back(step.kind);
  return kinds;
}

// `subscripts` applied to evaluated operands, in which each letter has an extent of its own.
Array on_inputs(const std::string& subscripts, DType dtype = float32) {
  std::vector<Shape> shapes(1);
  for (const char c : subscripts.substr(0, subscripts.find("->"))) {
    if (c == ',') {
      shapes.emplace_back();
    } else {
      shapes.back().push_back(c == 'b' || c == 'h' ? 2 : 20 + c - 'a');
    }
  }
  std::vector<Array> operands;
  operands.reserve(shapes.size());
  for (const Shape& shape : shapes) operands.push_back(input(shape, dtype));
  return einsum(subscripts, operands);
}

TEST(Einsum, SkipsSpacesAndTakesEmptySubscripts) {
  const Array a = array({{1, 2}, {3, 4}});
  EXPECT_TRUE(matches(einsum(" i j , j k -> k i ", a, a), {7, 15, 10, 22}));
  EXPECT_TRUE(matches(einsum("... j -> ... ", a), {3, 7}));
  EXPECT_TRUE(matches(einsum("", array(5)), {5}));
}

TEST(Einsum, MatrixProductsCopyNoOperand) {
  for (const char* subscripts :
       {"ij,jk", "ij,kj->ik", "ji,jk", "ji,kj", "ij,jk->ki", "bij,bjk->bik", "bij,bjk->kbi",
        "bhqd,bhkd->bhqk", "bsd,df->bsf", "bsd,bsf->df", "ij,bjk->bik", "oc,bcxy->boxy",
        "ibj,bjk->bik", "ijk,jkl"}) {
    for (const DType dtype : {float16, float32, complex128}) {
      EXPECT_EQ(step_kinds(on_inputs(subscripts, dtype)), std::vector{StepKind::gemm})
          << subscripts << " in " << dtype;
    }
  }
}

TEST(Einsum, TheResultOfAMatrixProductIsRowMajor) {
  for (const char* subscripts : {"ij,jk->ik", "ij,jk->ki", "bjk,ij->bik"})
    EXPECT_EQ(gpu_steps(flatten(on_inputs(subscripts))).size(), 1U) << subscripts;
}

TEST(Einsum, TransposesAndDiagonalsAreViews) {
  for (const char* subscripts : {"ij", "ji", "ijk->kij", "ii->i", "iji->ji", "iii->i"})
    EXPECT_EQ(gpu_steps(on_inputs(subscripts)).size(), 0U) << subscripts;
}

TEST(Einsum, OtherProductsFuse) {
  for (const char* subscripts :
       {"ii", "i,j", "ij,ij->ij", "ij,ji->ij", "ij,ij->i", "bij,bij->bi", "ij,j", "i,i,i->"}) {
    for (const DType dtype : {float16, float32, int8}) {
      EXPECT_EQ(step_kinds(on_inputs(subscripts, dtype) * 2), std::vector{StepKind::kernel})
          << subscripts << " in " << dtype;
    }
  }
}

TEST(Einsum, TakesTheCheapestPairFirst) {
  const Array tall = input({500, 20}), wide = input({20, 500});
  for (const Array& y : {einsum("ij,jk,kl", tall, wide, tall), einsum("ij,jk,kl", wide, tall, wide),
                         einsum("ij,kl,jk", tall, tall, wide)}) {
    const std::vector<Step> steps = gpu_steps(y);
    ASSERT_EQ(steps.size(), 2U);
    EXPECT_EQ(steps[0].bytes_written, 20 * 20 * 4);
  }
}

TEST(Einsum, MayHaveMoreLabelsThanAnArrayHasAxes) {
  const Array twelve = ones(std::vector(12, 2));
  EXPECT_TRUE(matches(einsum("abcdefghijkl,ghijklmnopqr", twelve, twelve), Values(4096, 64)));
  EXPECT_TRUE(matches(einsum("abcdefghijkl,mnopqrstuvwx->", twelve, twelve), {4096.0 * 4096}));
  EXPECT_ERROR(einsum("abcdefghijkl,m", twelve, ones({2})), LimitError, "einsum", "13 axes", "12");
  EXPECT_ERROR(
      einsum("abcdefghijkl,efghmnopqrst,ijklmnopuvwx->abcdqrstuvwx", twelve, twelve, twelve),
      LimitError, "einsum", "any two operands", "12");
}

TEST(Einsum, RefusesMalformedSubscripts) {
  const Array a = zeros({2, 3});
  EXPECT_ERROR(einsum("ij,jk", a), ValueError, "einsum", "operands is 1", "labels 2");
  EXPECT_ERROR(einsum("ij", a, a), ValueError, "einsum", "operands is 2", "labels 1");
  EXPECT_ERROR(einsum("", std::vector<Array>{}), ValueError, "einsum", "operands is 0");
  EXPECT_ERROR(einsum("i1", a), ValueError, "einsum", R"("1" in "i1")", "letters");
  EXPECT_ERROR(einsum("..j", a), ValueError, "einsum", "\"..j\"");
  EXPECT_ERROR(einsum("ij- >i", a), ValueError, "einsum", "\"- >i\"");
  EXPECT_ERROR(einsum("ij->i->j", a), ValueError, "einsum", "\"->j\"");
  EXPECT_ERROR(einsum("ij->i,j", a), ValueError, "einsum", "\",j\"");
  EXPECT_ERROR(einsum("...i...", a), ValueError, "einsum", "more than one ellipsis");
  EXPECT_ERROR(einsum("ij->ii", a), ValueError, "einsum", "repeats 'i'");
  EXPECT_ERROR(einsum("ij->I", a), ValueError, "einsum", "'I'", "no operand");
  EXPECT_ERROR(einsum("...j->j", a), ValueError, "einsum", "lacks \"...\"");
}

TEST(Einsum, RefusesShapesThatDoNotFit) {
  const Array a = zeros({2, 3}), b = zeros({4, 5});
  EXPECT_ERROR(einsum("ij,jk", a, b), ShapeError, "einsum", "(2, 3)", "(4, 5)", "'j'");
  EXPECT_ERROR(einsum("j,ij,jk", zeros({1}), a, b), ShapeError, "einsum", "(2, 3)", "(4, 5)");
  EXPECT_ERROR(einsum("...i,...j", a, b), ShapeError, "einsum", "(2, 3)", "(4, 5)", "'...'");
  EXPECT_ERROR(einsum("ii", a), ShapeError, "einsum", "(2, 3)", "diagonal");
  EXPECT_ERROR(einsum("i", a), ShapeError, "einsum", "\"i\"", "(2, 3)");
  EXPECT_ERROR(einsum("ijk...", a), ShapeError, "einsum", "3 axes", "(2, 3)");
}

}  // namespace
}  // namespace sinter::testing
