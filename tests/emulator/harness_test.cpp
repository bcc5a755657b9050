// The emulator runs correct kernels, and catches each kind of mistake in small, wrong ones.
#include <numeric>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/emulator/launch.hpp"
#include "tests/emulator/on_emulated_gpu.hpp"

namespace sinter::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Emulator : public ::testing::Test {
 protected:
  void SetUp() override {
    if (const auto& reason = emulator::why_unavailable()) GTEST_SKIP() << *reason;
  }
};

// Runs `body` with an array `out`, which has a zero for each thread, and returns that array.
std::vector<int> run(const cuda::Grid& grid, std::string_view body, std::size_t lead = 0) {
  cuda::Generated kernel;
  kernel.entry_point = "probe";
  kernel.grid = grid;
  kernel.function = fmt::format(
      "extern \"C\" __global__ void __cluster_dims__({}, 1, 1) probe(int* out) {{\n"
      "const int thread = threadIdx.x, at = blockIdx.x * blockDim.x + thread;\n{}\n}}",
      grid.cluster, body);
  std::vector<int> out(std::size_t{grid.blocks} * grid.threads);
  const std::array parameters{out.data()};
  emulator::launch(kernel, std::as_bytes(std::span(parameters)),
                   {{{0, std::as_writable_bytes(std::span(out)), lead}}});
  return out;
}

std::string failure_of(const cuda::Grid& grid, std::string_view body, std::size_t lead = 0) {
  try {
    run(grid, body, lead);
  } catch (const DeviceError& error) {
    return error.what();
  }
  return "no failure";
}

cuda::Grid blocks(unsigned count, unsigned threads, unsigned cluster = 1) {
  return {.blocks = count, .threads = threads, .cluster = cluster};
}

TEST_F(Emulator, ReportsACompileError) {
  EXPECT_THAT(failure_of(blocks(1, 1), "out[at] = unheard_of;"),
              AllOf(HasSubstr("does not compile"), HasSubstr("unheard_of")));
}

TEST_F(Emulator, RefusesAGridThatTheDriverWould) {
  EXPECT_THAT(failure_of(blocks(1, 1025), ""), HasSubstr("too many threads"));
  EXPECT_THAT(failure_of(blocks(3, 1, 2), ""), HasSubstr("whole number of clusters"));
}

TEST_F(Emulator, CatchesAnAccessJustOutsideABuffer) {
  EXPECT_THAT(failure_of(blocks(3, 5), "out[at + 1] = 1;"),
              AllOf(HasSubstr("heap-buffer-overflow"), HasSubstr("thread 4 of block 2")));
  EXPECT_THAT(failure_of(blocks(3, 5), "out[at] = out[at - 1];"),
              HasSubstr("heap-buffer-overflow"));
}

TEST_F(Emulator, KeepsTheBoundsAndAlignmentOfABufferThatIsNotAligned) {
  EXPECT_THAT(run(blocks(1, 3), "out[at] = u64(out) % 256;", 20), Each(20));
  EXPECT_THAT(failure_of(blocks(1, 3), "out[at + 1] = 1;", 20), HasSubstr("heap-buffer-overflow"));
  EXPECT_THAT(failure_of(blocks(1, 3), "out[at] = out[at - 1];", 24),
              HasSubstr("use-after-poison"));
  EXPECT_THAT(failure_of(blocks(1, 3), "out[at - 1] = 1;", 20), HasSubstr("just before a buffer"));
}

TEST_F(Emulator, CatchesAnAccessJustOutsideASharedArray) {
  constexpr auto body = "__shared__ __align__(16) int cells[5];\n cells[thread] = 1;";
  EXPECT_THAT(run(blocks(1, 5), body), Each(0));
  EXPECT_THAT(failure_of(blocks(1, 6), body), HasSubstr("heap-buffer-overflow"));
}

TEST_F(Emulator, CatchesAMisalignedVector) {
  EXPECT_THAT(run(blocks(1, 8), "out[at] = load_vector<4>(out + 4)[0];"), Each(0));
  EXPECT_THAT(failure_of(blocks(1, 8), "out[at] = load_vector<4>(out + 2)[0];"),
              HasSubstr("misaligned"));
  EXPECT_THAT(failure_of(blocks(1, 8), "store_vector<4>(out + 2, {});"), HasSubstr("misaligned"));
  EXPECT_THAT(failure_of(blocks(1, 1), "__shared__ int cells[4];\n store_vector<4>(cells, {});"),
              HasSubstr("misaligned"));
}

TEST_F(Emulator, FillsSharedMemoryWithJunkForEachBlock) {
  EXPECT_THAT(run(blocks(3, 1), "__shared__ int cell[1];\n out[at] = cell[0]; cell[0] = 7;"),
              Each(-1));
}

TEST_F(Emulator, AMissingBarrierGivesAWrongAnswer) {
  const auto broadcast = [](unsigned threads, unsigned writer, std::string_view barrier) {
    return run(blocks(2, threads), fmt::format(R"(
        __shared__ int cell[1];
        if (thread == {}) cell[0] = 7;
        {}
        out[at] = cell[0];)",
                                               writer, barrier));
  };
  for (const unsigned writer : {0U, 31U}) {
    EXPECT_THAT(broadcast(32, writer, "__syncwarp();"), Each(7));
    EXPECT_THAT(broadcast(32, writer, ""), Contains(-1));
  }
  for (const unsigned writer : {0U, 63U}) {
    EXPECT_THAT(broadcast(64, writer, "__syncthreads();"), Each(7));
    EXPECT_THAT(broadcast(64, writer, "__syncwarp();"), Contains(-1));
  }
}

TEST_F(Emulator, ThreadsThatReturnAreNotWaitedFor) {
  EXPECT_THAT(run(blocks(2, 3), "if (thread == 2) return; out[at] = __syncthreads_count(true);"),
              ElementsAre(2, 2, 0, 2, 2, 0));
}

TEST_F(Emulator, Shuffles) {
  const auto shuffled = [](std::string_view call) {
    return run(blocks(1, 4), fmt::format("out[at] = {};", call));
  };
  EXPECT_THAT(shuffled("__shfl_sync(15, thread, 34)"), Each(2));
  EXPECT_THAT(shuffled("__shfl_xor_sync(15, u64(thread) << 40, 1) >> 40"), ElementsAre(1, 0, 3, 2));
  EXPECT_THAT(shuffled("__shfl_up_sync(15, f32(thread), 2)"), ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(shuffled("__shfl_down_sync(15, thread, 1, 2)"), ElementsAre(1, 1, 3, 3));
  EXPECT_THAT(shuffled("__ballot_sync(thread < 2 ? 3 : 12, thread % 2)"), ElementsAre(2, 2, 8, 8));
}

TEST_F(Emulator, CatchesThreadsThatDoNotMeet) {
  EXPECT_THAT(failure_of(blocks(1, 32), "if (thread < 5) __shfl_sync(~0U, 1, 0); __syncthreads();"),
              AllOf(HasSubstr("deadlock"), HasSubstr("5 waiting for the warp"),
                    HasSubstr("27 waiting for the block")));
  EXPECT_THAT(failure_of(blocks(1, 64), "if (thread < 32) __syncthreads();\n __syncthreads();"),
              HasSubstr("a different barrier"));
  EXPECT_THAT(failure_of(blocks(1, 32), "if (thread < 16) __shfl_xor_sync(~0U, 1, 16);"),
              HasSubstr("lane 16, which does not take part"));
}

TEST_F(Emulator, ABlockMayWaitOnlyForEarlierOnes) {
  constexpr std::string_view wait = R"(
      const volatile int* other = out + at + {};
      if (other >= out && other < out + 3) while (*other == 0) __nanosleep(20);
      out[at] = at + 1;)";
  EXPECT_THAT(run(blocks(3, 1), fmt::format(wait, -1)), ElementsAre(1, 2, 3));
  EXPECT_THAT(failure_of(blocks(3, 1), fmt::format(wait, 1)), HasSubstr("spins without end"));
}

// Each thread reads its counterpart's cell in the next block of the cluster.
std::string pass_round_cluster(std::string_view before, std::string_view after) {
  return fmt::format(R"(
      __shared__ int cells[1024];
      const auto sync = [] {{ __cluster_barrier_arrive(); __cluster_barrier_wait(); }};
      cells[thread] = at;
      const u32 rank = (__clusterRelativeBlockRank() + 1) % 8;
      const auto next = [&] {{ return (int*)__cluster_map_shared_rank(cells + thread, rank); }};
      const int* cell;
      {}
      out[at] = *cell;
      {})",
                     before, after);
}

TEST_F(Emulator, BlocksOfAClusterReadEachOthersSharedMemory) {
  const std::vector<int> out =
      run(blocks(16, 1024, 8), pass_round_cluster("sync(); cell = next();", "sync();"));
  std::vector<int> expected(out.size());
  std::iota(expected.begin(), expected.end(), 0);
  for (int& at : expected) at = at / 8192 * 8192 + (at + 1024) % 8192;
  EXPECT_EQ(out, expected);
}

TEST_F(Emulator, CatchesSharedMemoryOutsideItsBlocksLife) {
  const auto failure = [](std::string_view before, std::string_view after) {
    return failure_of(blocks(16, 2, 8), pass_round_cluster(before, after));
  };
  EXPECT_THAT(failure("cell = next();", "sync();"), HasSubstr("use-after-poison"));
  EXPECT_THAT(failure("sync(); cell = next();", ""), HasSubstr("has exited"));
  EXPECT_THAT(failure("cell = next(); sync();", ""), HasSubstr("heap-use-after-free"));
}

TEST_F(Emulator, CatchesAMisusedClusterBarrier) {
  EXPECT_THAT(failure_of(blocks(2, 1, 2), "__cluster_barrier_wait();"),
              HasSubstr("without having arrived"));
  EXPECT_THAT(failure_of(blocks(2, 2, 2), R"(
      if (thread == 0) { __cluster_barrier_arrive_relaxed(); __cluster_barrier_wait(); }
      __syncthreads();)"),
              AllOf(HasSubstr("deadlock"), HasSubstr("2 waiting for the cluster")));
}

TEST_F(Emulator, ItsDevicesAreNotListed) {
  const Device gpu = emulator::emulated_gpu(sm_90);
  EXPECT_TRUE(gpu.is_cuda());
  EXPECT_EQ(gpu, emulator::emulated_gpu(sm_90));
  EXPECT_NE(gpu, emulator::emulated_gpu(sm_75));
  EXPECT_THAT(devices(), Not(Contains(gpu)));
  EXPECT_THAT(device_name(gpu), HasSubstr("sm_90, 2 multiprocessors"));
}

}  // namespace
}  // namespace sinter::testing
