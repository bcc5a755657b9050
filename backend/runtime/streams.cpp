#include "backend/runtime/streams.hpp"

#include <utility>

namespace sinter::backend {
namespace {

thread_local constinit StreamChoice* innermost = nullptr;

}  // namespace

StreamChoice::StreamChoice(Device device, CUstream_st* stream)
    : device_(device), stream_(stream), outer_(std::exchange(innermost, this)) {}

// Scopes that are members of objects need not end in order.
StreamChoice::~StreamChoice() {
  StreamChoice** link = &innermost;
  while (*link && *link != this) link = &(*link)->outer_;
  if (*link) *link = outer_;
}

std::optional<CUstream_st*> StreamChoice::current(Device device) {
  for (const StreamChoice* choice = innermost; choice; choice = choice->outer_) {
    if (choice->device_ == device) return choice->stream_;
  }
  return std::nullopt;
}

}  // namespace sinter::backend
