#include "graph/operation.hpp"

#include <atomic>

namespace sinter::graph {
namespace {

std::atomic<std::uint64_t> calls_begun{0};
thread_local const char* current_name = nullptr;
thread_local std::uint64_t current_serial = 0;

}  // namespace

Operation::Operation(const char* name) : outermost_(current_name == nullptr) {
  if (!outermost_) return;
  current_name = name;
  current_serial = calls_begun.fetch_add(1, std::memory_order_relaxed);
}

Operation::~Operation() {
  if (outermost_) current_name = nullptr;
}

const char* Operation::name() { return current_name != nullptr ? current_name : "sinter"; }

std::uint64_t Operation::serial() { return current_serial; }

}  // namespace sinter::graph
