#include "backend/runtime/backend.hpp"

#include <algorithm>

#include "backend/runtime/stopwatch.hpp"
#include "backend/runtime/threads.hpp"

namespace sinter::backend {

void* Backend::allocate_shared(std::size_t bytes) { return ::operator new(bytes); }

void Backend::upload(std::byte* destination, std::span<const std::byte> source) {
  std::ranges::copy(source, destination);
}

void Backend::download(std::span<std::byte> destination, const std::byte* source) {
  std::copy_n(source, destination.size(), destination.begin());
}

void Backend::copy(std::byte* destination, std::span<const std::byte> source) {
  constexpr std::int64_t piece = 4 << 20;
  const std::int64_t bytes = std::ssize(source);
  const auto copy_pieces = [&](std::int64_t first, std::int64_t end, int /*thread*/) {
    std::copy(source.begin() + first * piece, source.begin() + std::min(end * piece, bytes),
              destination + first * piece);
  };
  parallel_for(graph::ceil_div(bytes, piece), most_threads(), copy_pieces);
}

std::vector<double> Backend::time(std::span<const Command> launches, const Bindings& memory) {
  std::vector<double> seconds;
  for (const Command& launch : launches) seconds.push_back(seconds_for([&] { launch(memory); }));
  return seconds;
}

double Backend::bandwidth() {
  constexpr std::size_t beyond_caches = 128 << 20;
  const std::vector<std::byte> source(beyond_caches);
  std::vector<std::byte> destination(beyond_caches);
  const auto time_copy = [&] { return seconds_for([&] { copy(destination.data(), source); }); };
  return 2 * beyond_caches / std::min({time_copy(), time_copy(), time_copy()});
}

}  // namespace sinter::backend
