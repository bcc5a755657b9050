// Runs random programs until a count or a time is reached, and reports those that fail.
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <stdexcept>

#include <fmt/core.h>
#include <unistd.h>

#include "passes/plan/verify.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/emulator/launch.hpp"
#include "tests/random/shrink.hpp"
#include "tests/random/small_cpu.hpp"

namespace {

using namespace sinter::programs;

constexpr const char* usage = R"(usage: sinter_random [option value]...
  --device D    cpu, small-cpu, cuda, cuda:N or emulated; by default Sinter's own choice
  --seed S      the seed of the first program; each next one adds 1 (default 0)
  --count C     how many programs all the shards run together (default 1000)
  --shard I/N   run every Nth of them, from the Ith on, counting from 0
  --seconds T   start no program after this time
  --length L    the typical number of statements in a program
  --theme T     anything, grids, lengths, loops, steps or gradients (default anything)
  --failures F  stop after this many (default 5)
  --print       list the programs instead of running them
)";

struct Arguments {
  std::uint64_t seed = 0, count = 1000, shard = 0, shards = 1, failures = 5;
  std::optional<std::chrono::seconds> time;
  bool prints = false;
  Primitive primitive;
};

std::uint64_t number_in(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end())
    throw std::invalid_argument(fmt::format("'{}' is not a whole number", text));
  return number;
}

sinter::Device device_named(std::string_view name) {
  if (name == "cpu") return sinter::Device::cpu();
  if (name == "small-cpu") return small_cpu();
  if (name == "cuda") return sinter::Device::cuda();
  if (name == "emulated") {
    if (const auto& reason = sinter::emulator::why_unavailable()) throw std::runtime_error(*reason);
    return sinter::emulator::emulated_gpu(sinter::emulator::sm_90);
  }
  if (!name.starts_with("cuda:"))
    throw std::invalid_argument(fmt::format("'{}' is not a device", name));
  return sinter::Device::cuda(static_cast<int>(number_in(name.substr(5))));
}

Theme theme_named(std::string_view name) {
  const auto* found = std::ranges::find(theme_names, name);
  if (found == theme_names.end())
    throw std::invalid_argument(fmt::format("'{}' is not a theme", name));
  return static_cast<Theme>(found - theme_names.begin());
}

Arguments parse(const std::vector<std::string_view>& words) {
  Arguments arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string_view option = *word;
    const auto value = [&] {
      if (++word == words.end())
        throw std::invalid_argument(fmt::format("{} needs a value", option));
      return *word;
    };
    if (option == "--device") {
      set_default_device(device_named(value()));
    } else if (option == "--seed") {
      arguments.seed = number_in(value());
    } else if (option == "--count") {
      arguments.count = number_in(value());
    } else if (option == "--shard") {
      const std::string_view shard = value();
      arguments.shard = number_in(shard.substr(0, shard.find('/')));
      arguments.shards = number_in(shard.substr(shard.find('/') + 1));
      if (arguments.shard >= arguments.shards)
        throw std::invalid_argument("a shard is I/N, with I below N");
    } else if (option == "--seconds") {
      arguments.time = std::chrono::seconds(number_in(value()));
    } else if (option == "--length") {
      arguments.primitive.length = number_in(value());
      if (arguments.primitive.length < 2) throw std::invalid_argument("the length is at least 2");
    } else if (option == "--theme") {
      arguments.primitive.theme = theme_named(value());
    } else if (option == "--failures") {
      arguments.failures = number_in(value());
    } else if (option == "--print") {
      arguments.prints = true;
    } else {
      throw std::invalid_argument(fmt::format("{} is not an option", option));
    }
  }
  arguments.primitive.for_gpu =
      sinter::default_device().is_cuda() && sinter::default_device() != small_cpu();
  return arguments;
}

// A crash cannot be shrunk, but it can say which program it was.
std::string last_words;

void say_last_words(int signal) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, last_words.data(), last_words.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

int run(const Arguments& arguments) {
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) std::signal(signal, say_last_words);
  sinter::passes::set_verifying(true);
  const Primitive& primitive = arguments.primitive;
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start);
  };
  Tally tally;
  std::uint64_t failures = 0;
  for (std::uint64_t i = arguments.shard; i < arguments.count; i += arguments.shards) {
    if (failures >= arguments.failures || (arguments.time && elapsed() >= *arguments.time)) break;
    const std::uint64_t seed = arguments.seed + i;
    last_words =
        fmt::format("Seed {} crashed. Run it again: {}\n", seed, command_to_rerun(seed, primitive));
    const Program program = draw_program(seed, primitive);
    if (arguments.prints) {
      fmt::print("// Seed {}:\n{}\n", seed, listing(program));
    } else if (const std::optional<Failure> failure = check(program, tally)) {
      ++failures;
      fmt::print("{}\n", report(seed, primitive, *failure));
      std::fflush(stdout);
    }
    sinter::emulator::launched_kernels().clear();
  }
  if (arguments.prints) return 0;
  const sinter::Stats stats = sinter::stats();
  fmt::print(
      "device: {}\n{}plans: {} made, {} reused; kernels: {} built, {} read from disk\n"
      "failures: {}, in {:.1f} s\n",
      device_name(sinter::default_device()), summary(tally), stats.plan_misses, stats.plan_hits,
      stats.compilations, stats.disk_hits, failures, elapsed().count());
  return failures == 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  return run(parse({argv + 1, argv + argc}));
} catch (const std::invalid_argument& error) {
  fmt::print(stderr, "sinter_random: {}\n{}", error.what(), usage);
  return 2;
} catch (const std::exception& error) {
  fmt::print(stderr, "sinter_random: {}\n", error.what());
  return 2;
}
