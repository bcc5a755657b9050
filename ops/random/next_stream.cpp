#include "ops/random/next_stream.hpp"

#include "graph/recording.hpp"

namespace sinter::ops {

const Counter::State& state_of(const std::shared_ptr<Counter>& counter) {
  Counter::Word& stream = counter->state.stream;
  if (Recording* recording = Recording::current()) {
    recording->use(counter);
  } else if (stream.unknown) {
    stream = {stream.number + stream.unknown->item<std::uint64_t>()};
  }
  return counter->state;
}

}  // namespace sinter::ops
