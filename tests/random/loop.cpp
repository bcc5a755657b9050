#include "tests/random/loop.hpp"

#include <fmt/format.h>

#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/iterate.hpp>

namespace sinter::programs {
namespace {

using Form = Loop::Form;
using Body = std::function<Arrays(const Arrays& state, const Array& step)>;

constexpr std::string_view form_names[] = {
    "iterate",       "iterate_with_progress", "iterate_inside_compile", "iterate_around_compile",
    "iterate_while", "compiled_calls",        "evaluated_steps"};

Arrays with_last(Arrays arrays, const Array& last) {
  arrays.push_back(last);
  return arrays;
}

Arrays without_last(Arrays arrays) {
  arrays.pop_back();
  return arrays;
}

Arrays repeat(Form form, std::int64_t steps, Arrays state, const Body& body) {
  const auto of_arrays = [&](const Arrays& all) { return body(without_last(all), all.back()); };
  const Compiled compiled = compile(of_arrays);
  const auto call = [&](const Arrays& now, const Array& step) {
    return compiled(with_last(now, step));
  };
  switch (form) {
    case Form::iterate: return iterate(steps, state, body);
    case Form::with_progress: return iterate(steps, state, body, {[](std::int64_t) {}});
    case Form::inside_compile:
      return compile([&](const Arrays& first) { return iterate(steps, first, body); })(state);
    case Form::around_compile: return iterate(steps, state, call);
    case Form::iterate_while:
      return without_last(iterate_while(
          with_last(state, zeros({}, int64)), [&](const Arrays& all) { return all.back() < steps; },
          [&](const Arrays& all) { return with_last(of_arrays(all), all.back() + 1); }));
    case Form::compiled_calls:
      for (std::int64_t step = 0; step < steps; ++step) state = call(state, full({}, step, int64));
      break;
    case Form::evaluated_steps:
      for (std::int64_t step = 0; step < steps; ++step) {
        state = body(state, full({}, step, int64));
        eval(state);
      }
  }
  return state;
}

std::string named(const std::vector<std::size_t>& numbers) {
  return numbers.empty() ? "" : fmt::format("v{}", fmt::join(numbers, ", v"));
}

}  // namespace

std::string Loop::text() const {
  std::string text = fmt::format("tie({0}) = {1}({2}, {{{0}}}, [=]({0}{3}) {{", named(state),
                                 form_names[static_cast<std::size_t>(form)], steps,
                                 step ? fmt::format(", /* step */ v{}", *step) : "");
  for (const Line& line : body) {
    for (const char letter : '\n' + line.text)
      text += letter == '\n' ? "\n  " : std::string{letter};
  }
  return text + fmt::format("\n  return {{{}}};\n}});", named(next));
}

void Loop::operator()(Variables& variables, const Options& options) const {
  const Body one_step = [&](const Arrays& now, const Array& number) {
    Variables own = variables;
    for (std::size_t i = 0; i < state.size(); ++i) own[state[i]] = now[i];
    if (step) own[*step] = number;
    for (const Line& line : body) line.run(own, options);
    Arrays results;
    for (const std::size_t source : next) results.push_back(own[source]);
    return results;
  };
  Arrays first;
  for (const std::size_t number : state) first.push_back(variables[number]);
  const Arrays last = repeat(form, static_cast<std::int64_t>(steps), std::move(first), one_step);
  for (std::size_t i = 0; i < state.size(); ++i) variables[state[i]] = last[i];
}

Loop::Form draw_form(Choices& choices, std::size_t percent) {
  if (choices.chance(100 - percent))
    return choices.one_of({Form::iterate_while, Form::compiled_calls});
  constexpr std::size_t weights[] = {7, 1, 1, 1};
  return static_cast<Form>(choices.weighted(weights));
}

}  // namespace sinter::programs
