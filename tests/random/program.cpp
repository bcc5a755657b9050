#include "tests/random/program.hpp"

#include <fmt/core.h>

#include "tests/random/statements.hpp"
#include "tests/random/step_body.hpp"

namespace sinter::programs {
namespace {

struct Statement {
  std::string_view kind;
  std::size_t weight;
  void (*compose)(Composer&);
  std::size_t weight_on_grids = weight / 4;
};

// A program begins with the first, and shrinking turns other statements into it.
constexpr Statement statements[] = {
    {"input", 14, input, 6},
    {"eval", 22, evaluate, 26},
    {"read", 6, read_back},
    {"copy", 5, copy},
    {"drop", 3, drop},
    {"constant", 3, constant},
    {"iota", 4, iota},
    {"unary", 22, unary},
    {"binary", 26, binary},
    {"with number", 20, with_number},
    {"siblings", 8, siblings},
    {"chain", 5, chain},
    {"where", 7, choose},
    {"astype", 12, convert},
    {"bit_cast", 2, reinterpret},
    {"slice", 12, slice},
    {"stencil", 8, stencil},
    {"transpose", 9, permute},
    {"flip", 3, reverse},
    {"broadcast", 4, stretch},
    {"reshape", 10, regroup},
    {"concatenate", 7, join},
    {"pad", 5, surround},
    {"gather", 9, gather},
    {"update", 20, update},
    {"scatter", 11, scatter},
    {"masked write", 3, masked_write},
    {"masked read", 4, masked_read},
    {"masked update", 6, masked_update},
    {"masked reduce", 5, masked_reduction},
    {"rolls", 5, rolls, 16},
    {"rolled write", 2, rolled_write, 6},
    {"nested stencil", 2, nested_stencil, 12},
    {"half-steps", 2, half_steps, 14},
    {"walls", 4, walls, 20},
    {"fluxes", 2, fluxes, 12},
    {"named rows", 4, named_rows, 10},
    {"stack", 2, stack_slabs, 6},
    {"assemble", 1, assemble, 6},
    {"rewrite slabs", 2, rewrite_slabs, 12},
    {"reduce", 18, reduction},
    {"arg reduce", 5, arg_reduction},
    {"var", 4, variance},
    {"normalise", 7, normalise},
    {"softmax", 3, softmax},
    {"pairs", 4, pairs},
    {"scan", 8, scan},
    {"sort", 5, sort},
    {"matmul", 6, matrix_product},
    {"matvec", 5, vector_product, 5},
    {"epilogue", 6, product_with_epilogue},
    {"gemm", 3, scaled_product},
    {"gemm_batched", 2, listed_products},
    {"kron_matvec", 2, kronecker_product},
    {"convolution", 3, convolution},
    {"pooling", 3, pooling},
    {"batch-norm", 3, batch_norm},
};

constexpr std::size_t weight_of_loops = 120;  // Each takes the next few statements as its body.

class ReplayComposer {
 public:
  ReplayComposer(std::size_t replay, const Primitive& primitive, std::mt19937_64* source)
      : replay_(replay), theme_(primitive.theme), source_(source), composer_(primitive) {
    for (const Statement& statement : statements)
      weights_.push_back(theme_ == Theme::grids ? statement.weight_on_grids : statement.weight);
    if (theme_ == Theme::loops) weights_.push_back(weight_of_loops);
    if (theme_ == Theme::gradients) weights_.push_back(weight_of_loops / 4);
  }

  Replay compose(Script& script) && {
    first_ = script.statements.data();
    add(script.statements);
    return std::move(composer_).finish();
  }

 private:
  void add(std::span<Draws> run) {
    for (std::size_t place = 0; place < run.size();) {
      Draws& draws = run[place++];
      const Draws* previous = &draws == first_ ? nullptr : &draws - 1;
      // A twin merges with its original, or shares its launch, until a replay sets them apart.
      if (source_ && draws.fixed.empty() && previous && (*source_)() % 12 == 0) {
        draws.fixed = previous->fixed;
        draws.varied[0] = previous->varied[0];
      }
      Choices choices(draws, replay_, source_, theme_);
      const std::size_t kind = previous || !source_ ? choices.weighted(weights_) : choices.below(1);
      if (kind < std::size(statements)) {
        composer_.attempt(statements[kind].kind, draws.label, choices, statements[kind].compose);
        continue;
      }
      const std::span body =
          run.subspan(place, std::min(choices.between(1, 7), run.size() - place));
      composer_.enclose(choices, [&] { add(body); });
      place += body.size();
    }
  }

  std::size_t replay_;
  Theme theme_;
  std::mt19937_64* source_;
  Composer composer_;
  Tape weights_;
  const Draws* first_ = nullptr;
};

Program compose_all(Script script, const Primitive& primitive, std::mt19937_64* source) {
  std::vector<Replay> replays;
  replays.reserve(script.replays);
  const bool is_one_loop = primitive.theme == Theme::steps;
  for (std::size_t replay = 0; replay < script.replays; ++replay) {
    replays.push_back(is_one_loop ? compose_steps(script, replay, source)
                                  : ReplayComposer(replay, primitive, source).compose(script));
  }
  return {std::move(script), std::move(replays), !is_one_loop, primitive.theme == Theme::gradients};
}

}  // namespace

std::size_t kinds_of_statement() { return std::size(statements); }

Program draw_program(std::uint64_t seed, const Primitive& primitive) {
  std::mt19937_64 source(seed);
  Script script;
  const std::size_t longest = primitive.length * (source() % 16 == 0 ? 6 : 2);
  script.statements.resize(2 + source() % std::max<std::size_t>(longest - 4, 2));
  for (std::size_t label = 0; Draws & draws : script.statements) draws.label = label++;
  script.replays = primitive.theme == Theme::lengths ? most_replays : 2 + source() % 2;
  script.decompose_batch_norm = source() % 2 == 0;
  return compose_all(std::move(script), primitive, &source);
}

Program compose(Script script, const Primitive& primitive) {
  return compose_all(std::move(script), primitive, nullptr);
}

std::string listing(const Program& program) {
  std::string text;
  for (std::size_t replay = 0; replay < program.replays.size(); ++replay) {
    const std::vector<Line>& lines = program.replays[replay].lines;
    const std::vector<Line>* before = replay > 0 ? &program.replays[replay - 1].lines : nullptr;
    const auto is_repeated = [&](const Line& line) {
      return before && std::ranges::count(*before, line.text, &Line::text) > 0;
    };
    if (before) text += fmt::format("// New in replay {}:\n", replay);
    for (const Line& line : lines) {
      if (!is_repeated(line)) text += line.text + '\n';
    }
  }
  return text;
}

}  // namespace sinter::programs
