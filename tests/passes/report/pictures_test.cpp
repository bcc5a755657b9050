#include <gmock/gmock.h>

#include "tests/emulator/command.hpp"
#include "tests/emulator/on_emulated_gpu.hpp"
#include "tests/graph/expect_error.hpp"
#include "tests/io/scratch_folder.hpp"
#include "tests/support/environment.hpp"
#include "tests/support/samples.hpp"

namespace sinter::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

const Target h100 = Target::cuda(90);

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::size_t boxes_in(std::string_view dot) { return occurrences(dot, "[label=<"); }

bool has_graphviz() { return emulator::run_command({"/bin/sh", "-c", "command -v dot"}).succeeded; }

Array network() {
  const Array x = named(input({8, 64}), "pixels");
  const Array weights = named(input({64, 128}), "weights");
  return nn::softmax(named(matmul(x * 0.5, weights), "logits"));
}

TEST(Pictures, TheGraphAsWrittenShowsOpsDtypesShapesAndNames) {
  EXPECT_THAT(to_dot({network()}),
              AllOf(StartsWith("digraph"), HasSubstr("multiply(·, 0.5)"), HasSubstr("gemm"),
                    HasSubstr("float32 (8, 128)"), HasSubstr("<b>pixels</b>"),
                    HasSubstr("<b>logits</b>"), Not(HasSubstr("cluster"))));
}

TEST(Pictures, ThePlanHasAClusterForEachKernelAndBytesOnItsWayThroughMemory) {
  const Plan made = plan({network()}, {}, h100);
  EXPECT_EQ(occurrences(made.dot(), "subgraph cluster"), 2);
  EXPECT_THAT(made.dot(), AllOf(HasSubstr("2. cuBLAS gemm"), HasSubstr("32 KiB")));
  // The softmax uses the logits twice, and reads them once.
  EXPECT_EQ(occurrences(made.dot(), " 4 KiB"), 1);
  EXPECT_THAT(made.explain(),
              HasSubstr("stores \"logits\", float32 (8, 128), from matmul because"));
}

TEST(Pictures, AnArrowShowsOnlyTheBytesThatAreRead) {
  EXPECT_THAT(plan({exp(input({1024, 1024})(0))}).dot(), HasSubstr("\"  4 KiB\""));
}

TEST(Pictures, ACallShowsTheNameAndShapeThatItsUserKnows) {
  const Array ranked = named(sort(input({100}) * 4194304.0, 0), "ranked");
  EXPECT_THAT(plan({ranked}, {}, h100).dot(),
              AllOf(HasSubstr("<b>ranked</b>"), Not(HasSubstr("(1, 100)")), HasSubstr("4194304")));
}

TEST(Pictures, ThereIsOneAfterEachPass) {
  const Array x = input({8});
  const std::vector<Picture> all = pictures({exp(-(-x)) + exp(x)});
  const auto after = [&](std::string_view stage) {
    return std::ranges::find(all, stage, &Picture::stage)->dot;
  };
  ASSERT_EQ(all.front().stage, "written");
  ASSERT_EQ(all.back().stage, "plan");
  EXPECT_EQ(boxes_in(after("written")), 6);
  EXPECT_EQ(boxes_in(after("simplify")), 4);
  EXPECT_EQ(boxes_in(after("merge_common")), 3);
}

TEST(Pictures, ANameOutlivesEvaluationAndRewritesAndChangesNoPlan) {
  const Array x = input({8});
  const Array y = named(exp(x), "growth");
  EXPECT_THAT(plan({exp(x) + y}).dot(), HasSubstr("growth"));
  eval(y);
  EXPECT_THAT(to_dot({y + 1}), HasSubstr("growth"));
  EXPECT_THAT(to_dot({named(y, "") + 1}), Not(HasSubstr("growth")));
  eval(sin(x));
  reset_stats();
  eval(named(sin(x), "wave"));
  EXPECT_EQ(stats().plan_misses, 0);
}

TEST(Pictures, ALoopIsShownOnceWithItsCount) {
  Array x = input({64});
  for (int step = 0; step < 2000; ++step) x = tanh(x * (1 + step)) + 1;
  const std::string written = to_dot({x});
  EXPECT_EQ(boxes_in(written), 5);
  EXPECT_THAT(written, HasSubstr("the same 1999 times more: 5997 operations"));
  EXPECT_LE(boxes_in(plan({x}, {}, h100).dot()), 80);
}

TEST(Pictures, AnIrregularGraphCollapsesAroundItsNames) {
  std::vector<Array> values{input({64})};
  for (std::size_t i = 1, state = 1; i < 5000; ++i, state = state * 48271 % 2147483647) {
    const Array& other = values[state % i];
    values.push_back(state % 3 == 0 ? values.back() * other : values.back() - other);
  }
  named(values[2500], "halfway");
  for (const std::string& dot : {to_dot({values.back()}), pictures({values.back()})[3].dot}) {
    EXPECT_LE(boxes_in(dot), 80);
    EXPECT_LE(occurrences(dot, "->"), 160);
    EXPECT_THAT(dot, HasSubstr("<b>halfway</b>"));
  }
}

TEST(Pictures, ANameStaysText) {
  const std::string name = "a<b>&\"c\" \\N\n}*/\x01\xff é\\";
  const Array y = named(sum(named(input({8}), name)), name);
  const Plan made = plan({y}, {}, h100);
  EXPECT_EQ(made.steps()[0].source, plan({sum(input({8}))}, {}, h100).steps()[0].source);
  EXPECT_THAT(made.explain(), HasSubstr(R"("a<b>&\"c\" \\N\n}*/\x01\xff é\\")"));
  if (!has_graphviz()) GTEST_SKIP() << "no Graphviz";
  const ScratchFolder folder;
  save_picture(folder / "a name; $(with) 'all'.svg", made.dot());
  EXPECT_THAT(contents_of(folder / "a name; $(with) 'all'.svg"),
              HasSubstr(R"(a&lt;b&gt;&amp;&quot;c&quot; \N\n}*/\x01\xff é\</text>)"));
}

TEST(Pictures, ALongNameIsCutBetweenCharacters) {
  std::string euros = "x";
  for (int i = 0; i < 7000; ++i) euros += "€";
  const Array x = named(input({8}), std::string(20000, '\x80'));
  const Array y = named(named(x + 1, std::string(20000, '&')) * 2, euros);
  for (const std::string& dot : {to_dot({y}), plan({y}).dot()}) {
    EXPECT_THAT(dot, HasSubstr("€€…</b>"));
    EXPECT_LT(dot.size(), 4000);
  }
  if (!has_graphviz()) GTEST_SKIP() << "no Graphviz";
  const ScratchFolder folder;
  save_picture(folder / "long.svg", to_dot({y}));
  EXPECT_THAT(contents_of(folder / "long.svg"), HasSubstr("€€…</text>"));
}

TEST(SavePicture, DrawsInTheFormatOfTheName) {
  if (!has_graphviz()) GTEST_SKIP() << "no Graphviz";
  const ScratchFolder folder;
  for (const auto& [name, start] :
       {std::pair{"a.png", "\x89PNG"}, {"a.pdf", "%PDF"}, {"a.svg", "<?xml"}}) {
    save_picture(folder / name, plan({network()}).dot());
    EXPECT_THAT(contents_of(folder / name), StartsWith(start));
  }
  EXPECT_ERROR(save_picture(folder / "a.svg", "digraph {"), FileError, "save_picture",
               "syntax error");
  EXPECT_THAT(contents_of(folder / "a.svg"), HasSubstr("logits"));
}

TEST(SavePicture, WithoutGraphvizWritesOnlyDot) {
  const ScratchFolder folder;
  const ScopedVariable path("PATH", folder.path());
  save_picture(folder / "a.dot", "digraph {}");
  EXPECT_EQ(contents_of(folder / "a.dot"), "digraph {}");
  EXPECT_ERROR(save_picture(folder / "a.svg", "digraph {}"), FileError, "save_picture", "a.svg",
               "install graphviz");
  EXPECT_FALSE(exists(folder / "a.svg"));
  EXPECT_ERROR(save_picture(folder / "a.bmp", "digraph {}"), ValueError, "save_picture", ".svg");
}

std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

SINTER_EMULATED_SUITE(Dump, sm_90);

TEST_P(Dump, WritesAFolderForEachNewPlan) {
  const ScratchFolder folder;
  const Sample x = sample({3, 47});
  const ScopedVariable dump("SINTER_DUMP", folder / "new");
  for (int run = 0; run < 3; ++run) eval(named(sum(x.array * run, 1), "totals"));
  eval(x.array + 1);
  EXPECT_EQ(names_in(folder / "new"), (std::set<std::string>{"plan-0001", "plan-0002"}));

  const fs::path first = folder / "new/plan-0001";
  EXPECT_THAT(names_in(first), AllOf(Contains("00-written.dot"), Contains("03-simplify.dot"),
                                     Contains("11-plan.dot")));
  EXPECT_EQ(exists(first / "11-plan.svg"), has_graphviz());
  EXPECT_THAT(contents_of(first / "explain.txt"), HasSubstr("stores \"totals\""));
  EXPECT_THAT(contents_of(first / "step-01-sum.cu"),
              AllOf(StartsWith("// kernel sum: reads 564 B"), HasSubstr("__global__"),
                    HasSubstr("#include \"preludes/step-01-sum.cuh\"")));
  EXPECT_TRUE(exists(first / "preludes/step-01-sum.cuh"));
}

TEST(DumpFailure, IsOneWarningAndTheProgramGoesOn) {
  const ScratchFolder folder;
  const Sample x = sample({5, 43});
  const ScopedVariable dump("SINTER_DUMP", folder.write("a file", ""));
  ::testing::internal::CaptureStderr();
  EXPECT_TRUE(matches(x.array + 1, tabulate(215, [&](auto i) { return x[i] + 1; })));
  EXPECT_TRUE(matches(x.array * 2, tabulate(215, [&](auto i) { return x[i] * 2; })));
  EXPECT_EQ(occurrences(::testing::internal::GetCapturedStderr(), "SINTER_DUMP: cannot write"), 1);
}

}  // namespace
}  // namespace sinter::testing
