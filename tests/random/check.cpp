#include "tests/random/check.hpp"

#include <cstring>
#include <numeric>

#include <fmt/core.h>

#include <sinter/inspect.hpp>

#include "tests/emulator/emulated_gpu.hpp"
#include "tests/random/gradients.hpp"
#include "tests/random/term.hpp"

namespace sinter::programs {
namespace {

using naive::Range;
using naive::Wide;

// The numbers of an array that was read, the parts of a complex element in turn.
using Numbers = std::vector<Wide>;

std::size_t parts_of(const Tensor& a) { return a.format().kind == Kind::complex ? 2 : 1; }

const Range& range_at(const Tensor& a, std::size_t place) {
  const naive::Element& x = a.elements[place / parts_of(a)];
  return place % parts_of(a) == 0 ? x.re : x.im;
}

Numbers numbers_in(const Array& array) {
  const DType part = naive::part_dtype(array.dtype());
  const std::size_t width = static_cast<std::size_t>(naive::format_of(part).bits) / 8;
  const std::vector<std::byte> bytes = array.to_bytes();
  Numbers numbers(bytes.size() / width);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * width], width);
    numbers[i] = naive::value_of(bits, part);
  }
  return numbers;
}

Tally::Strictness strictness_of(const Range& x) {
  if (x.is_point()) return Tally::exactly;
  if (x.is_finite() && 16 * (x.high - x.low) <= std::max<Wide>(x.magnitude(), 1))
    return Tally::within_bound;
  return x.varies ? Tally::not_at_all : Tally::fused_with_not;
}

void count(const Tensor& expected, Tally& tally) {
  const std::size_t numbers = expected.size() * parts_of(expected);
  ++tally.arrays;
  ++tally.dtypes[expected.dtype];
  for (std::size_t place = 0; place < numbers; ++place) {
    const Tally::Strictness strictness = strictness_of(range_at(expected, place));
    ++tally.numbers[strictness];
    tally.array_shares[strictness] += 1 / static_cast<double>(numbers);
  }
}

// `fused` is what the fused run read here, if this is the unfused one.
std::optional<std::string> difference(const Tensor& expected, const Numbers& found,
                                      const Numbers* fused) {
  const DType part = naive::part_dtype(expected.dtype);
  for (std::size_t place = 0; place < found.size(); ++place) {
    const Range& range = range_at(expected, place);
    const auto instead_of = [&](const Range& wanted, const char* source) {
      return fmt::format("{}element {} is {}, but {} gives {}",
                         parts_of(expected) == 1 ? ""
                         : place % 2 == 0        ? "the real part of "
                                                 : "the imaginary part of ",
                         place / parts_of(expected), spelled({Range::exactly(found[place])}, part),
                         source, spelled({wanted}, part));
    };
    if (!range.contains(found[place])) return instead_of(range, "the reference");
    if (fused && !range.varies && !Range::exactly((*fused)[place]).contains(found[place]))
      return instead_of(Range::exactly((*fused)[place]), "the fused run");
  }
  return std::nullopt;
}

void count_loop(const Variables& variables, Tally& tally) {
  constexpr std::string_view refusal = "not fused because ";
  const std::string report = plan(variables).explain();
  if (report.find(" to a pass") != std::string::npos) ++tally.loops["fused"];
  const std::size_t start = report.find(refusal);
  if (start == std::string::npos) return;
  ++tally.loops[report.substr(start, report.find('\n', start) - start)];
  if (emulator::is_emulated(default_device()))
    throw emulator::Refusal("single steps would take too long");
}

// A fused run fills `reads`, and an unfused one compares with them.
std::optional<Failure> run(const Replay& replay, const Options& options,
                           std::vector<Numbers>& reads, Tally& tally) {
  Variables variables(replay.variables);
  reads.resize(replay.lines.size());
  for (std::size_t place = 0; place < replay.lines.size(); ++place) {
    const Line& line = replay.lines[place];
    const auto failure = [&](const std::string& what, bool is_exception = false) {
      return Failure{
          fmt::format("{}, at `{:.100}`: {}", options.fuse ? "fused" : "unfused", line.text, what),
          is_exception};
    };
    try {
      line.run(variables, options);
      if (line.is_counted_loop) count_loop(variables, tally);
      if (!line.expected) continue;
      const Array& array = variables[line.variable];
      if (array.dtype() != line.expected->dtype || array.shape() != line.expected->shape) {
        return failure(fmt::format("it is {} of shape {}, but should be {} of shape {}",
                                   spelled(array.dtype()), to_string(array.shape()),
                                   spelled(line.expected->dtype), braced(line.expected->shape)));
      }
      Numbers found = numbers_in(array);
      if (const auto what =
              difference(*line.expected, found, options.fuse ? nullptr : &reads[place]))
        return failure(*what);
      reads[place] = std::move(found);
    } catch (const emulator::Refusal&) {
      throw;
    } catch (const std::exception& error) {
      return failure(error.what(), true);
    }
  }
  return std::nullopt;
}

template <class Number>
std::string shares(const std::array<Number, 4>& counts) {
  const auto total = static_cast<double>(std::reduce(counts.begin(), counts.end()));
  const auto percent = [&](Tally::Strictness strictness) {
    return total > 0 ? 100 * static_cast<double>(counts[strictness]) / total : 0;
  };
  return fmt::format(
      "{:.1f}% exactly, {:.1f}% within a bound, {:.1f}% only fused with unfused, {:.1f}% not at "
      "all",
      percent(Tally::exactly), percent(Tally::within_bound), percent(Tally::fused_with_not),
      percent(Tally::not_at_all));
}

}  // namespace

Tensor tensor_in(const Array& array) {
  Tensor tensor(array.dtype(), Sizes(array.shape().begin(), array.shape().end()));
  const std::size_t parts = parts_of(tensor);
  for (std::size_t place = 0; const Wide number : numbers_in(array)) {
    naive::Element& x = tensor.elements[place / parts];
    (place++ % parts == 0 ? x.re : x.im) = Range::exactly(number);
  }
  return tensor;
}

std::string summary(const Tally& tally) {
  std::vector<std::string> statements, dtypes;
  for (const auto& [kind, count] : tally.statements)
    statements.push_back(fmt::format("{} {}", kind, count));
  for (const auto& [dtype, count] : tally.dtypes)
    dtypes.push_back(fmt::format("{} {}", to_string(dtype), count));
  std::string loops;
  for (const auto& [verdict, count] : tally.loops)
    loops += fmt::format("loops {}: {}\n", verdict, count);
  if (tally.differentiated > 0) loops += fmt::format("differentiated: {}\n", tally.differentiated);
  const std::string refused =
      tally.refused > 0 ? fmt::format("; the emulator could not finish {}", tally.refused) : "";
  return fmt::format(
      "programs: {}, in {} replays{}\nstatements: {}\narrays read: {} ({})\nnumbers read: {}\n"
      "compared, of all numbers: {}\ncompared, of the average array: {}\n{}",
      tally.programs, tally.replays, refused, listed(statements), tally.arrays, listed(dtypes),
      std::reduce(tally.numbers.begin(), tally.numbers.end()), shares(tally.numbers),
      shares(tally.array_shares), loops);
}

std::optional<Failure> check(const Program& program, Tally& tally) try {
  ++tally.programs;
  for (const std::string_view kind : program.replays.front().kinds) ++tally.statements[kind];
  if (program.is_differentiated) return check_gradients(program.replays.front(), tally);
  for (std::size_t number = 0; number < program.replays.size(); ++number) {
    const Replay& replay = program.replays[number];
    std::vector<Numbers> reads;
    for (const bool fuse : {true, false}) {
      if (!fuse && !program.also_runs_unfused) break;
      const Options options{.fuse = fuse,
                            .decompose_batch_norm = program.script.decompose_batch_norm};
      if (std::optional<Failure> failure = run(replay, options, reads, tally)) {
        failure->description = fmt::format("Replay {}, {}", number, failure->description);
        return failure;
      }
    }
    ++tally.replays;
    for (const Line& line : replay.lines) {
      if (line.expected) count(*line.expected, tally);
    }
  }
  return std::nullopt;
} catch (const emulator::Refusal&) {
  ++tally.refused;
  return std::nullopt;
}

}  // namespace sinter::programs
