#include "calls/solver/toolkit/cusolver.hpp"

#include "calls/solver/cuda.hpp"
#include "calls/solver/toolkit/addresses.hpp"
#include "calls/solver/toolkit/job.hpp"

namespace sinter::calls {
namespace {

using cuda::device_pointer;
using cuda::driver;

GpuJob job_for(const CallSite& site, ScratchLayout& scratch) {
  const GpuProblem problem(site, scratch);
  switch (problem.step.call.method) {
    case Solver::Method::lu: return lu_job(problem);
    case Solver::Method::cholesky: return cholesky_job(problem);
    case Solver::Method::qr: return qr_job(problem);
    case Solver::Method::svd: return svd_job(problem);
    case Solver::Method::eigh: return eigh_job(problem);
    case Solver::Method::eig: return eig_job(problem);
    default: return triangular_job(problem, SolverArrays(site).triangles());
  }
}

// Batched routines count elements in 32 bits, and some give each matrix a row of their grid.
std::int64_t most_in_a_call(const SolverStep& step) {
  const std::int64_t elements = step.m * std::max(step.n, step.k);
  return std::min(step.batch, std::clamp<std::int64_t>((1 << 28) / elements, 1, 65535));
}

}  // namespace

std::string routine_for(DType dtype, std::string_view name) {
  std::string own(name);
  const std::size_t letter = own.starts_with("cublas") ? own.find('D') : own.find("Dn") + 2;
  if (own[letter] != 'D') return own;
  own[letter] = static_cast<char>(letter_of(dtype) - 'a' + 'A');
  if (!graph::is_complex(dtype)) return own;
  if (own.compare(letter + 1, 2, "or") == 0) own.replace(letter + 1, 2, "un");
  if (own.compare(letter + 1, 2, "sy") == 0) own.replace(letter + 1, 2, "he");
  return own;
}

AnyPointer Portion::copy(AnyPointer to, std::size_t array,
                         std::optional<std::int64_t> bytes) const {
  const auto size = static_cast<std::size_t>(bytes.value_or(count * arrays_.step(array)));
  cuda::check(driver().cuMemcpyDtoDAsync(device_pointer(to), device_pointer((*this)[array]), size,
                                         queue_.stream()),
              "copying on the GPU");
  return to;
}

AnyPointer Portion::list(std::size_t array, std::int64_t offset) const {
  if (const char* error = list_addresses(scratch(offset), (*this)[array], arrays_.step(array),
                                         count, queue_.stream()))
    fail<DeviceError>("listing a batch of matrices failed: {}", error);
  return scratch(offset);
}

void Portion::wait() const {
  cuda::check(driver().cuStreamSynchronize(queue_.stream()), "waiting for the GPU");
}

GpuProblem::GpuProblem(const CallSite& site, ScratchLayout& layout)
    : step(site),
      dtype(step.dtype),
      m(static_cast<int>(step.m)),
      n(static_cast<int>(step.n)),
      k(static_cast<int>(step.k)),
      vectors(static_cast<int>(step.call.vectors)),
      is_batched(goes_as_a_batch(step)),
      at_once(is_batched ? most_in_a_call(step) : 1),
      libraries(cuda::libraries_of(site.hardware)),
      scratch(layout) {}

CublasHandle& GpuProblem::cublas() const {
  auto& handle = libraries.get<CublasHandle>();
  handle.start();
  return handle;
}

std::int64_t cusolver_workspace(const CallSite& site) {
  ScratchLayout scratch;
  job_for(site, scratch);
  return scratch.bytes();
}

backend::Command prepare_on_cusolver(const CallSite& site, const passes::Step& step) {
  ScratchLayout scratch;
  return
      [job = job_for(site, scratch), arrays = SolverArrays(site), batch = SolverStep(site).batch,
       &step, &queue = cuda::libraries_of(site.hardware).queue()](const backend::Bindings& memory) {
        if (job.waits && queue.is_capturing())
          throw DeviceError("a graph cannot hold a call that waits");
        const std::vector starts = arrays.starts(memory);
        for (std::int64_t first = 0; first < batch; first += job.most_at_once) {
          const auto count = static_cast<int>(std::min(job.most_at_once, batch - first));
          job.run(Portion(arrays, starts, memory.workspace(step), first, count, queue));
        }
      };
}

}  // namespace sinter::calls
