#include "backend/cpu/cpu_backend.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>
#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/cpu/gemm.hpp"
#include "backend/cpu/interpreter.hpp"
#include "backend/cpu/sort.hpp"

namespace sinter::cpu {
namespace {

class HostMemory final : public backend::BlockSource {
 public:
  void* acquire(std::int64_t bytes) override {
    // The kernel may promise more memory than it has, and then kill the process that uses it.
    if (bytes > physical_bytes) return nullptr;
    constexpr std::size_t huge_page = 2 << 20;
    const auto size = static_cast<std::size_t>(bytes);
    const bool is_large = size >= 2 * huge_page;
    void* block = nullptr;
    if (posix_memalign(&block, is_large ? huge_page : 64, size) != 0) return nullptr;
    if (is_large) madvise(block, size, MADV_HUGEPAGE);  // Only a hint, so failure is harmless.
    return block;
  }

  void release(void* block) noexcept override { std::free(block); }

  const std::int64_t physical_bytes =
      std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGE_SIZE);
};

class CpuBackend final : public backend::Backend {
 public:
  std::string name() const override {
    return fmt::format("CPU ({} threads)", omp_get_max_threads());
  }
  const passes::Hardware& hardware() const override { return hardware_; }
  backend::BlockCache& memory() override { return cache_; }

  void* allocate_shared(std::size_t bytes) override { return ::operator new(bytes); }

  void upload(std::byte* destination, std::span<const std::byte> source) override {
    std::ranges::copy(source, destination);
  }

  void download(std::span<std::byte> destination, const std::byte* source) override {
    std::copy_n(source, destination.size(), destination.begin());
  }

  backend::Launch prepare(const passes::Plan& plan, const Options& /*options*/) override {
    std::vector<backend::Launch> all;
    for (const passes::Launch launch : launches(plan)) {
      if (const auto* gemm = std::get_if<passes::GemmStep>(&launch[0].work)) {
        all.push_back(prepare_gemm(*gemm));
      } else if (std::holds_alternative<passes::SortStep>(launch[0].work)) {
        all.push_back(prepare_sort(launch[0]));
      } else {
        all.push_back(prepare_kernels(launch));
      }
    }
    return [all = std::move(all)](const backend::Bindings& memory) {
      for (const backend::Launch& launch : all) launch(memory);
    };
  }

  void list_positions(std::int64_t* positions, std::span<const bool> flags) override {
    // Writing every position and keeping only the flagged ones needs no branch. Stopping at the
    // last flag keeps that inside the buffer.
    while (!flags.empty() && !flags.back()) flags = flags.first(flags.size() - 1);
    for (std::int64_t position = 0; const bool flag : flags) {
      *positions = position++;
      positions += flag ? 1 : 0;
    }
  }

  void synchronize() override {}

 private:
  passes::Hardware hardware_;
  HostMemory source_;
  backend::BlockCache cache_{Device::cpu(), source_, source_.physical_bytes / 8};
};

}  // namespace

std::unique_ptr<backend::Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace sinter::cpu
