#include "tests/random/gradients.hpp"

#include <sinter/error.hpp>

#include "tests/differences/check.hpp"
#include "tests/random/inputs.hpp"

namespace sinter::programs {
namespace {

Arrays reads_of(const Replay& replay, const InputSwap::Swap& swap) {
  const InputSwap swapping([&](const void* identity, const Array& input) {
    return input.dtype() >= float16 ? swap(identity, input) : input;
  });
  Variables variables(replay.variables);
  Arrays reads;
  for (const Line& line : replay.lines) {
    line.run(variables, {});
    if (line.expected) reads.push_back(variables[line.variable]);
  }
  return reads;
}

// Differences would see the steps of such rounding, or of arithmetic with extreme numbers, and
// derivatives do not.
bool rounds_coarsely(const Line& line) {
  return std::ranges::any_of(
      std::array{"float16", "float32", "complex64", "uint64", "bit_cast", "1e+30", "1e-40"},
      [&](const char* name) { return line.text.find(name) != std::string::npos; });
}

}  // namespace

std::optional<Failure> check_gradients(const Replay& replay, Tally& tally) {
  if (std::ranges::any_of(replay.lines, rounds_coarsely)) return std::nullopt;
  std::mt19937_64 source(7);
  Arrays inputs;
  std::map<const void*, std::size_t> places;
  try {
    const Arrays reads = reads_of(replay, [&](const void* identity, const Array& input) {
      if (places.emplace(identity, inputs.size()).second)
        inputs.push_back(testing::made_ordinary(input, source));
      return inputs[places[identity]];
    });
    for (const Array& read : reads) read.to_bytes();
  } catch (const Error&) {
    return std::nullopt;  // The new numbers may select other elements, which then do not fit.
  }
  const auto function = [&](const Arrays& given) {
    return reads_of(replay, [&](const void* identity, const Array& /*input*/) {
      return given[places.at(identity)];
    });
  };
  try {
    const testing::Finding finding = testing::check_derivatives(function, inputs);
    tally.differentiated += finding.is_smooth ? 1 : 0;
    if (!finding.fault.empty()) return Failure{finding.fault};
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("the number of its steps") == std::string_view::npos)
      return Failure{error.what(), true};
  }
  return std::nullopt;
}

}  // namespace sinter::programs
