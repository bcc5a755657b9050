#include "backend/cuda/source/prelude.hpp"

#include <gmock/gmock.h>

namespace sinter::cuda {
namespace {

using ::testing::AllOf, ::testing::HasSubstr, ::testing::Not;

TEST(Prelude, IsEmptyForSourceThatNamesNothing) {
  EXPECT_EQ(prelude_for("int my_gamma = 0;  // Not gamma(x), or a Row.\n"), "");
}

TEST(Prelude, HasWhatItsDeclarationsNameAndNoMore) {
  EXPECT_THAT(prelude_for("store_last(to, chunk);"),
              AllOf(HasSubstr("void store_last("), HasSubstr("void store_vector("),
                    HasSubstr("struct Chunk"), HasSubstr("#define SINTER_FN"),
                    Not(HasSubstr("load_vector")), Not(HasSubstr("struct Row"))));
}

TEST(Prelude, HasEveryOverloadAndSpecialisationOfAName) {
  EXPECT_THAT(prelude_for("isnan(c64())"),
              AllOf(HasSubstr("bool isnan(T a)"), HasSubstr("bool isnan(Complex<T> z)")));
  EXPECT_THAT(prelude_for("isnan(f32())"), Not(HasSubstr("Complex<T> z")));
  EXPECT_THAT(prelude_for("Bits"), AllOf(HasSubstr("16) Bits {"), HasSubstr("struct Bits<2>")));
  EXPECT_THAT(prelude_for("atan"), HasSubstr("SINTER_LIBM_1(atan)"));
}

}  // namespace
}  // namespace sinter::cuda
