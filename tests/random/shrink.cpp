#include "tests/random/shrink.hpp"

#include <fmt/core.h>

#include <sinter/creation.hpp>

#include "tests/emulator/emulated_gpu.hpp"
#include "tests/random/small_cpu.hpp"

namespace sinter::programs {
namespace {

// Every change that it keeps removes something or lowers a choice, so it comes to an end.
class Shrinker {
 public:
  Shrinker(Script script, const Primitive& primitive, const Fails& fails, std::size_t attempts)
      : best_(std::move(script)), primitive_(primitive), fails_(fails), attempts_left_(attempts) {}

  Program run() && {
    do {
      has_shrunk_ = false;
      if (best_.decompose_batch_norm)
        attempt([](Script& script) { script.decompose_batch_norm = false; });
      drop_replays();
      drop_statements();
      replace_by_inputs();
      if (!has_shrunk_) lower_choices();
    } while (has_shrunk_);
    return compose(std::move(best_), primitive_);
  }

 private:
  // Keeps the change if the script still fails.
  bool attempt(const std::function<void(Script&)>& change) {
    if (attempts_left_ == 0) return false;
    --attempts_left_;
    Script changed = best_;
    change(changed);
    if (!fails_(compose(changed, primitive_))) return false;
    best_ = std::move(changed);
    return has_shrunk_ = true;
  }

  void drop_replays() {
    for (std::size_t replay = best_.replays; replay-- > 0 && best_.replays > 1;) {
      attempt([&](Script& script) {
        --script.replays;
        for (Draws& draws : script.statements) {
          for (std::size_t later = replay; later < script.replays; ++later)
            draws.varied[later] = draws.varied[later + 1];
        }
      });
    }
  }

  void drop_statements() {
    for (std::size_t run = best_.statements.size() / 2; run > 0; run /= 2) {
      for (std::size_t end = best_.statements.size(); end >= run; end -= run) {
        attempt([&](Script& script) {
          const auto last = script.statements.begin() + static_cast<std::ptrdiff_t>(end);
          script.statements.erase(last - static_cast<std::ptrdiff_t>(run), last);
        });
      }
    }
  }

  void replace_by_inputs() {
    const std::map stand_ins = compose(best_, primitive_).replays.front().stand_ins;
    for (std::size_t i = best_.statements.size(); i-- > 0;) {
      const auto input = stand_ins.find(best_.statements[i].label);
      if (input == stand_ins.end() || best_.statements[i].fixed.at(0) == 0) continue;
      attempt([&](Script& script) { script.statements[i] = input->second; });
    }
  }

  void lower_choices() {
    for (std::size_t i = 0; i < best_.statements.size(); ++i) {
      lower([&](Script& script) -> Tape& { return script.statements[i].fixed; });
      for (std::size_t replay = 0; replay < best_.replays; ++replay)
        lower([&](Script& script) -> Tape& { return script.statements[i].varied[replay]; });
    }
  }

  void lower(const std::function<Tape&(Script&)>& tape_in) {
    for (std::size_t place = 0; place < tape_in(best_).size(); ++place) {
      const std::size_t value = tape_in(best_)[place];
      std::size_t untried = 0;
      for (const std::size_t lower : Tape{0, 1, 2, value / 2, value < 64 ? value - 1 : 0}) {
        if (lower < untried || lower >= value) continue;
        if (attempt([&](Script& script) { tape_in(script)[place] = lower; })) break;
        untried = lower + 1;
      }
    }
  }

  Script best_;
  const Primitive& primitive_;
  const Fails& fails_;
  std::size_t attempts_left_;
  bool has_shrunk_ = false;
};

// A device keeps the plans of 65,536 nodes, so one graph of about that size pushes out the rest.
void forget_plans() {
  Array x = array({1});
  for (int nodes = 1; nodes < 65'530; ++nodes) x = -x;
  eval(x);
}

}  // namespace

Program shrink(Script script, const Primitive& primitive, const Fails& fails,
               std::size_t attempts) {
  return Shrinker(std::move(script), primitive, fails, attempts).run();
}

std::string command_to_rerun(std::uint64_t seed, const Primitive& primitive) {
  const Device device = default_device();
  const std::string name = device == small_cpu() ? "small-cpu" : to_string(device);
  return fmt::format("sinter_random --device {} --theme {} --length {} --seed {} --count 1",
                     emulator::is_emulated(device) ? "emulated" : name,
                     theme_names[static_cast<std::size_t>(primitive.theme)], primitive.length,
                     seed);
}

std::string report(std::uint64_t seed, const Primitive& primitive, Failure failure) {
  const auto fails_alike = [&](const Program& program) {
    Tally ignored;
    const std::optional<Failure> found = check(program, ignored);
    return found && found->is_exception == failure.is_exception ? found : std::nullopt;
  };
  // A program must not owe its failure to a plan that another left behind.
  const auto fails_alone = [&](const Program& program) {
    if (!fails_alike(program)) return false;
    forget_plans();
    const std::optional<Failure> found = fails_alike(program);
    failure = found.value_or(failure);
    return found.has_value();
  };
  const Program whole = draw_program(seed, primitive);
  if (!fails_alone(whole)) {
    return fmt::format(
        "Seed {} fails, but not by itself: it takes the plans of the programs before it, or luck.\n"
        "{}// {}\n",
        seed, listing(whole), failure.description);
  }
  const std::size_t attempts = primitive.for_gpu ? 150 : 3000;  // On a GPU most compile a kernel.
  const Program small = shrink(whole.script, primitive, fails_alone, attempts);
  return fmt::format(
      "Seed {} fails. Shrunk from {} statements to {}{}:\n{}// {}\nRun it again: {}\n", seed,
      whole.length(), small.length(),
      small.script.decompose_batch_norm ? ", with decompose_batch_norm" : "", listing(small),
      failure.description, command_to_rerun(seed, primitive));
}

}  // namespace sinter::programs
