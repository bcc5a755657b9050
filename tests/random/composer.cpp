#include "tests/random/composer.hpp"

#include <numeric>
#include <ranges>

#include <fmt/core.h>

#include <sinter/creation.hpp>

#include "tests/random/selection.hpp"

namespace sinter::programs {
namespace {

constexpr std::size_t most_results = 8;  // Of one statement.

Term named(std::size_t number, Tensor value) {
  return {fmt::format("v{}", number), std::move(value),
          [=](const Variables& v) { return v[number]; }};
}

bool is_wanted(const Tensor& a, const Wanted& wanted) {
  return a.format().is_among(wanted.kinds) && a.rank() >= wanted.least_rank &&
         a.rank() <= wanted.most_rank && (a.size() > 0 || !wanted.has_elements);
}

bool broadcasts_with(const Sizes& a, const Sizes& b) {
  const auto [in_a, in_b] =
      std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend(),
                    [](auto m, auto n) { return m == n || m == 1 || n == 1; });
  return in_a == a.rend() || in_b == b.rend();
}

bool covers(const Sizes& whole, const Sizes& part) {
  return std::ranges::equal(whole, part, std::greater_equal());
}

}  // namespace

void Composer::attempt(std::string_view kind, std::size_t label, Choices& choices,
                       void (*statement)(Composer&)) {
  choices_ = &choices;
  label_ = label;
  results_ = 0;
  dropped_.clear();
  try {
    statement(*this);
  } catch (const naive::Unsuitable&) {
    return;
  }
  replay_.kinds.push_back(kind);
  for (const std::size_t number : dropped_) retire(number);
}

void Composer::enclose(Choices& choices, const std::function<void()>& add_body) {
  Loop loop{draw_form(choices, 50), 1 + choices.varied(is_in_body() ? 2 : 4, 20)};
  Tape fates(6);
  for (std::size_t& fate : fates) fate = choices.below(6);
  // The statements depend a little on the values, so a later step may come to other ones.
  const Composer start = *this;
  while (!try_loop(loop, fates, add_body)) {
    *this = start;
    --loop.steps;
  }
  replay_.kinds.emplace_back("loop");
}

bool Composer::try_loop(Loop loop, const Tape& fates, const std::function<void()>& add_body) {
  const Composer start = *this;
  std::vector<Variable> before = live_;
  std::string text;
  for (std::size_t step = 0; step < loop.steps; ++step) {
    for (Variable& variable : before)
      variable = *std::ranges::find(live_, variable.number, &Variable::number);
    *this = start;
    live_ = before;
    first_local_ = replay_.variables;
    replay_.lines.clear();
    add_body();
    loop.body = std::exchange(replay_.lines, start.replay_.lines);
    end_step(loop, before, fates);
    if (step > 0 && text != loop.text()) return false;
    text = loop.text();
  }
  first_local_ = start.first_local_;
  for (const Variable& variable : live_) {
    if (variable.number < start.replay_.variables) continue;
    replay_.lines.push_back(
        {fmt::format("auto v{} = zeros({}, {});", variable.number, braced(variable.term.shape()),
                     spelled(variable.term.dtype())),
         [=](Variables& v, const Options&) {
           v[variable.number] = zeros(variable.term.shape(), variable.term.dtype());
         }});
  }
  replay_.lines.push_back({text, loop});
  return true;
}

// By its fate, a variable from before the loop is captured if the body leaves it alone (0), goes on
// as the body leaves it (1), or takes the value of a like one, counting from the latest.
void Composer::end_step(Loop& loop, const std::vector<Variable>& before, const Tape& fates) {
  const std::vector<Variable> after = live_;
  loop.state = loop.next = {};
  for (Variable& variable : live_) {
    const auto old = std::ranges::find(before, variable.number, &Variable::number);
    const std::size_t fate = old == before.end() ? 1 : fates[old->number % fates.size()];
    if (fate == 0 && &old->term.value() == &variable.term.value()) continue;
    std::vector<Variable> like;
    std::ranges::copy_if(after | std::views::reverse, std::back_inserter(like),
                         [&](const Variable& any) {
                           return any.term.dtype() == variable.term.dtype() &&
                                  any.term.shape() == variable.term.shape();
                         });
    const Variable source = fate < 2 ? variable : like[(fate - 2) / 2 % like.size()];
    loop.state.push_back(variable.number);
    loop.next.push_back(source.number);
    variable.term = named(variable.number, source.term.value());
  }
}

// Whether it is let go may change between replays, and with it what a plan may overwrite.
void Composer::retire(std::size_t number) {
  const auto variable = std::ranges::find(live_, number, &Variable::number);
  if (variable == live_.end() || number < first_local_) return;
  if (choices_->varied(6, 25) == 5 && !is_in_body()) {
    kept_.push_back(*variable);
    replay_.lines.push_back(
        {fmt::format("// v{} is kept.", number), [](Variables&, const Options&) {}});
  } else {
    replay_.lines.push_back({fmt::format("v{} = {{}};", number),
                             [=](Variables& v, const Options&) { v[number] = {}; }});
  }
  live_.erase(variable);
}

Replay Composer::finish() && {
  if (live_.size() > 1) evaluate([] { return true; });
  for (const Variable& variable : live_) read(variable);
  for (const Variable& variable : kept_) read(variable);
  return std::move(replay_);
}

std::optional<Variable> Composer::pick(const std::function<bool(const Tensor&)>& fits) {
  std::vector<const Variable*> found;
  for (const Variable& variable : live_) {
    if (fits(variable.term.value())) found.push_back(&variable);
  }
  const std::size_t key = choices_->below(SIZE_MAX, [&](std::mt19937_64& source) {
    if (found.empty()) return std::size_t{0};
    return (source() % 2 == 0 ? found.back() : found[source() % found.size()])->key;
  });
  if (found.empty()) return std::nullopt;
  const auto named = std::ranges::find(found, key, &Variable::key);
  return named != found.end() ? **named : *found.back();
}

Term Composer::use(const Variable& variable) {
  if (choices_->chance(55)) drop(variable);
  return variable.term;
}

Variable Composer::variable(const Wanted& wanted) {
  const auto found = pick([&](const Tensor& a) { return is_wanted(a, wanted); });
  naive::require(found.has_value());
  return *found;
}

Term Composer::array(const Wanted& wanted) {
  if (const auto found = pick([&](const Tensor& a) { return is_wanted(a, wanted); }))
    return use(*found);
  const DType dtype = draw_dtype(*choices_, wanted.kinds);
  const Sizes shape = draw_shape(*choices_, wanted.least_rank, wanted.most_rank);
  naive::require(naive::count_of(shape) > 0 || !wanted.has_elements);
  return draw_input(*choices_, dtype, shape, draw_palette(*choices_));
}

Term Composer::shaped(DType dtype, const Sizes& shape, Palette most_awkward) {
  const std::size_t size = naive::count_of(shape);
  const auto found = pick([&](const Tensor& a) {
    return (covers(a.shape, shape) || a.size() == size) &&
           (a.dtype == dtype || a.format().kind <= naive::format_of(dtype).kind);
  });
  if (choices_->chance(60) && found) {
    const Term a = use(*found);
    return astype(a.value().size() == size ? reshape(a, shape) : part_of(*choices_, a, shape),
                  dtype);
  }
  const Palette palette = std::min(draw_palette(*choices_), most_awkward);
  if (shape.size() < 2 || !choices_->chance(20))
    return draw_input(*choices_, dtype, shape, palette);
  Sizes order(shape.size()), by_columns = shape;
  std::iota(order.begin(), order.end(), 0);
  std::iter_swap(order.rbegin(), order.rbegin() + 1);
  std::iter_swap(by_columns.rbegin(), by_columns.rbegin() + 1);
  return transpose(draw_input(*choices_, dtype, by_columns, palette), order);
}

Term Composer::fitting(DType dtype, const Sizes& shape) {
  Sizes own = shape;
  if (choices_->chance(40)) {
    own.erase(own.begin(),
              own.begin() + static_cast<std::ptrdiff_t>(choices_->below(own.size() + 1)));
    for (std::size_t& extent : own) extent = choices_->chance(30) ? 1 : extent;
  }
  return shaped(dtype, own);
}

Term Composer::partner(const Term& a, std::string_view kinds) {
  const auto found = pick([&](const Tensor& b) {
    return b.format().is_among(kinds) && broadcasts_with(a.shape(), b.shape) && &b != &a.value();
  });
  if (choices_->chance(8)) return a;
  if (choices_->chance(70) && found) return use(*found);
  const bool is_alike = a.value().format().is_among(kinds) && !choices_->chance(15);
  return fitting(is_alike ? a.dtype() : draw_dtype(*choices_, kinds), a.shape());
}

const Variable& Composer::declare(Tensor value) {
  const std::size_t result = results_++;
  if (result == 0) {
    Tape tape = choices_for(value);
    tape.insert(tape.begin(), 0);
    replay_.stand_ins[label_] = {label_, tape};
  }
  const std::size_t number = replay_.variables++;
  live_.push_back({label_ * most_results + result, number, named(number, std::move(value))});
  return live_.back();
}

Variable Composer::assign(const Term& value) {
  const std::size_t number = declare(value.value()).number;
  replay_.lines.push_back({fmt::format("auto v{} = {};", number, value.text()),
                           [=](Variables& v, const Options&) { v[number] = value(v); }});
  return live_.back();
}

void Composer::assign(const std::string& text, const std::vector<Tensor>& values,
                      const std::function<std::vector<Array>(const Variables&)>& build) {
  const std::size_t first = replay_.variables;
  std::vector<Term> names;
  names.reserve(values.size());
  for (const Tensor& value : values) names.push_back(declare(value).term);
  replay_.lines.push_back(
      {fmt::format("auto [{}] = {};", listed(names), text),
       [=](Variables& v, const Options&) { std::ranges::move(build(v), &v[first]); }});
}

Variable Composer::change(const Variable& target, const std::string& text, Tensor value,
                          const std::function<void(Variables&)>& write) {
  std::erase(dropped_, target.number);
  std::erase_if(live_, [&](const Variable& v) { return v.number == target.number; });
  live_.push_back({target.key, target.number, named(target.number, std::move(value))});
  replay_.lines.push_back({text + ';', [=](Variables& v, const Options&) { write(v); }});
  return live_.back();
}

void Composer::drop(const Variable& variable) { dropped_.push_back(variable.number); }

void Composer::evaluate(const std::function<bool()>& is_chosen) {
  std::vector<Term> chosen;
  // The latest comes first, so that its choice stays its own as earlier statements are removed.
  for (const Variable& variable : live_ | std::views::reverse) {
    if (is_chosen()) chosen.insert(chosen.begin(), variable.term);
  }
  naive::require(!chosen.empty());
  replay_.lines.push_back(
      {fmt::format("eval({{{}}}, options);", listed(chosen)),
       [=](Variables& v, const Options& options) { eval(build_all(chosen, v), options); }});
}

void Composer::read(const Variable& variable) {
  naive::require(!is_in_body());
  const std::size_t number = variable.number;
  replay_.lines.push_back({fmt::format("eval(v{0}, options); check(v{0});", number),
                           [=](Variables& v, const Options& options) { eval(v[number], options); },
                           variable.term.shared_value(), number});
}

}  // namespace sinter::programs
