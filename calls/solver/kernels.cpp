// Generated kernels for matrices so small that a library spends its time on launches, or has no
// routine for a batch of them.
#include "calls/solver/kernels.hpp"

#include <algorithm>

#include "backend/cuda/codegen/call_kernel.hpp"
#include "backend/cuda/codegen/routine.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view small_matrices, elimination, householder, jacobi;
}

namespace sinter::calls {
namespace {

using namespace cuda;
using enum Solver::Method;

// A kernel in which each thread, or each block, knows its `matrix` and its `part` of that.
class SolverKernel {
 public:
  enum class Worker : std::uint8_t { thread, block };

  SolverKernel(const CallSite& site, Worker worker, std::int64_t parts, std::int64_t threads)
      : site_(site),
        step_(site),
        arrays_(site.arrays()),
        is_unrolled_(worker == Worker::thread),
        signature_(true) {
    const std::int64_t workers = step_.batch * parts;
    grid_ = Grid::of(worker == Worker::block ? workers : ceil_div(workers, threads), threads);
    if (worker == Worker::block) {
      out_.line("const i64 own = blockIdx.x;");
    } else {
      out_.line("const i64 own = i64(blockIdx.x) * {} + threadIdx.x;", threads);
      out_.line("if (own >= {}) return;", signature_.integer("workers", workers));
    }
    const std::string each = parts == 1 ? "1" : signature_.integer("parts", parts);
    out_.line(
        "[[maybe_unused]] const i64 parts_each = {}, matrix = own / parts_each, part = own % "
        "parts_each;",
        each);
  }

  // The matrix's part of an operand, as a `Strided`.
  std::string operand(std::size_t position) {
    const std::string name = position == 0 ? "a" : "b";
    const graph::PerAxis& strides = arrays_[position].layout.strides;
    const auto stride = [&](std::size_t axis) {
      // Within a dense matrix, every address is then a constant.
      if (axis > 0 && position == 0 && is_unrolled_ &&
          (strides[axis] == 1 || strides[axis] == step_.m))
        return fmt::to_string(strides[axis]);
      return signature_.integer(fmt::format("{}_stride{}", name, axis), strides[axis]);
    };
    const std::string first = signature_.pointer(fmt::format("const {}", type_name(step_.dtype)),
                                                 name, address(arrays_[position]));
    const std::size_t down = site_.value.operands.size() == 1 ? 2 : 1;  // A lone one is transposed.
    const std::array steps{stride(0), stride(down), stride(3 - down)};
    return fmt::format("Strided<{}>{{{} + matrix * {}, {}, {}}}", type_name(step_.dtype), first,
                       steps[0], steps[1], steps[2]);
  }

  // The address of the matrix's part of a result.
  std::string result(std::size_t index) {
    const Alias& array = arrays_[site_.value.operands.size() + index];
    const passes::Value& value = site_.program[array.base];
    const std::string first =
        signature_.pointer(type_name(value.dtype), fmt::format("result{}", index), address(array));
    return fmt::format("{} + matrix * {}", first,
                       integer(fmt::format("result{}_step", index), value.size() / step_.batch));
  }
  std::string results() {
    std::vector<std::string> all;
    while (site_.value.operands.size() + all.size() < arrays_.size())
      all.push_back(result(all.size()));
    return fmt::to_string(fmt::join(all, ", "));
  }

  std::string integer(std::string name, std::int64_t value) {
    return signature_.integer(std::move(name), value);
  }
  std::string workspace(const passes::Step& step) {
    return signature_.pointer(
        type_name(step_.dtype), "scratch",
        {.kind = Argument::Kind::workspace, .workspace = step.workspace.value()});
  }

  Generated with(std::string_view name, const std::string& statement) {
    out_.line("{};", statement);
    return call_kernel(
        name,
        {prelude::small_matrices, prelude::elimination, prelude::householder, prelude::jacobi},
        grid_, out_, signature_);
  }

 private:
  const CallSite& site_;
  SolverStep step_;
  std::vector<Alias> arrays_;
  bool is_unrolled_;
  Signature signature_;
  SourceWriter out_;
  Grid grid_;
};

using enum SolverKernel::Worker;

bool fits_in_registers(const SolverStep& step) {
  constexpr std::int64_t longest_side = 8, most_bytes = 512;
  const Solver::Method method = step.call.method;
  if (method == triangular) {
    // Only the right-hand side is held. A long one needs many threads, which share their matrix.
    const bool are_many = step.k >= 16 && step.batch * step.k >= 1 << 16;
    return step.n * itemsize(step.dtype) <= most_bytes && step.n <= (are_many ? 64 : 16);
  }
  // Rotations keep a second matrix, wanted or not.
  const std::int64_t columns =
      step.n + (method == svd || method == eigh ? step.n : step.call.vectors);
  return std::max(step.m, step.n) <= longest_side &&
         step.m * columns * itemsize(step.dtype) <= most_bytes &&
         (method != lu || step.m == step.n);
}

struct InRegisters final : cuda::Routine {
  Verdict accept(const CallSite& site) const override {
    if (!fits_in_registers(SolverStep(site)))
      return Refusal{"a matrix is too large for one thread"};
    return Needs{};
  }

  CallStep plan(const CallSite& site) const override {
    return {StepKind::kernel, {}, SolverStep(site).describe() + "; each in a thread's registers"};
  }

  std::vector<Generated> kernels(const CallSite& site,
                                 const passes::Step& /*step*/) const override {
    const SolverStep step(site);
    const Solver& call = step.call;
    const bool has_sides = call.method == solve || call.method == triangular;
    SolverKernel kernel(site, thread, has_sides ? step.k : 1, 64);
    std::string settings = fmt::to_string(step.n), operands = kernel.operand(0);
    if (has_sides) operands += fmt::format(", {}, part, parts_each", kernel.operand(1));
    if (call.method == triangular)
      settings += fmt::format(", {}, {}", call.is_lower, call.has_unit_diagonal);
    if (call.method == qr) settings = fmt::format("{}, {}, {}", step.m, step.n, call.vectors);
    if (call.method == svd || call.method == eigh)
      settings += fmt::format(", {}", call.vectors > 0);
    return {kernel.with(call.name(), fmt::format("{}<{}>({}, {})", call.name(), settings, operands,
                                                 kernel.results()))};
  }
};
constexpr InRegisters in_registers;

std::int64_t warps_for(const SolverStep& step) {
  const std::int64_t columns = std::max(step.n, step.call.vectors);
  return columns > 64 ? 16 : columns > 16 || step.batch < 1024 ? 4 : 1;
}

Generated lu_in_blocks(const CallSite& site, bool has_library_run) {
  const SolverStep step(site);
  SolverKernel kernel(site, block, 1, 32 * warps_for(step));
  const std::array arguments{kernel.operand(0), kernel.integer("m", step.m),
                             kernel.integer("n", step.n), kernel.results()};
  return kernel.with("lu",
                     fmt::format("finish_lu<{}>({})", has_library_run, fmt::join(arguments, ", ")));
}

// The libraries have no QR of a batch, and no LU of one that is not square.
struct InBlocks final : cuda::Routine {
  Verdict accept(const CallSite& site) const override {
    const SolverStep step(site);
    const auto real = [](std::int64_t count) { return static_cast<double>(count); };
    // Rough microseconds on an H100.
    const double terms = real(step.m) * real(step.n + step.call.vectors) * real(step.k);
    const double in_blocks = real(ceil_div(step.batch, site.hardware.multiprocessors)) *
                             (terms / 4000 + real(step.m * step.k) / 100);
    const double one_by_one = real(step.batch) * (60 + 6 * real(step.k) + terms / 5e6);
    if (in_blocks > one_by_one || (step.call.method == lu && step.m == step.n))
      return Refusal{"a library is quicker"};
    library_needs(site);  // It has the same limits.
    return Needs{};
  }

  CallStep plan(const CallSite& site) const override {
    const SolverStep step(site);
    const std::int64_t taus = step.call.method == qr ? step.batch * step.k : 0;
    return {
        StepKind::kernel, {}, step.describe() + "; a block for each", taus * itemsize(step.dtype)};
  }

  std::vector<Generated> kernels(const CallSite& site, const passes::Step& planned) const override {
    const SolverStep step(site);
    if (step.call.method == lu) return {lu_in_blocks(site, false)};
    SolverKernel kernel(site, block, 1, 32 * warps_for(step));
    const std::array arguments{kernel.operand(0),
                               kernel.integer("m", step.m),
                               kernel.integer("n", step.n),
                               kernel.integer("count", step.call.vectors),
                               kernel.results(),
                               kernel.workspace(planned) + " + matrix * (m < n ? m : n)"};
    return {kernel.with(
        "qr", fmt::format("qr_in_a_block<{}>({})", warps_for(step), fmt::join(arguments, ", ")))};
  }
};
constexpr InBlocks in_blocks;

}  // namespace

const passes::Routine& solver_in_registers = in_registers;
const passes::Routine& solver_in_blocks = in_blocks;

Generated batched_lu_kernel(const CallSite& site) { return lu_in_blocks(site, true); }

Generated nan_kernel(const CallSite& site) {
  const SolverStep step(site);
  SolverKernel kernel(site, block, 1, 1024);
  const std::array arguments{kernel.operand(0), kernel.integer("m", step.m),
                             kernel.integer("n", step.n), kernel.result(0), kernel.result(1)};
  return kernel.with("lu_nan", fmt::format("keep_nan({})", fmt::join(arguments, ", ")));
}

Generated permutation_kernel(const CallSite& site) {
  const SolverStep step(site);
  SolverKernel kernel(site, thread, step.m, 128);
  const std::array names{kernel.result(2), kernel.result(1), kernel.integer("k", step.k)};
  return kernel.with("permutation", fmt::format("({})[part] = row_before({}, {}, part)", names[0],
                                                names[1], names[2]));
}

Generated adjoint_kernel(const CallSite& site) {
  const SolverStep step(site);
  SolverKernel kernel(site, thread, step.n * step.n, 256);
  const std::array names{kernel.result(2), kernel.integer("n", step.n)};
  return kernel.with(
      "adjoint", fmt::format("take_adjoint({0}, {1}, part % {1}, part / {1})", names[0], names[1]));
}

}  // namespace sinter::calls
