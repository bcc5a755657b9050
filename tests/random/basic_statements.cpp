// Statements that make, keep and evaluate arrays, and those that work element by element.
#include <fmt/core.h>

#include <sinter/creation.hpp>
#include <sinter/elementwise.hpp>

#include "tests/random/naive/elementwise.hpp"
#include "tests/random/statements.hpp"

namespace sinter::programs {
namespace {

using naive::kinds_taken_by;

// Those at the front of the list are the likelier.
std::string_view draw_function(Choices& choices, const std::vector<std::string_view>& names) {
  return names[choices.below(names.size(), [&](std::mt19937_64& source) {
    return source() % (source() % 2 == 0 ? names.size() : names.size() / 4);
  })];
}

// Now and then of a higher kind than the array, which it then promotes.
Term number_for(Choices& choices, const Term& a) {
  return draw_number(choices,
                     choices.chance(8) ? choices.one_of({float64, complex128}) : a.dtype());
}

}  // namespace

void input(Composer& program) {
  Choices& choices = program.choices();
  const DType dtype = draw_dtype(choices);
  const Sizes shape =
      choices.theme() == Theme::grids ? draw_grid(choices) : draw_shape(choices, 0, 5);
  program.assign(draw_input(choices, dtype, shape, draw_palette(choices)));
}

void evaluate(Composer& program) {
  program.evaluate([&] { return !program.choices().chance(40); });
}

void read_back(Composer& program) { program.read(program.variable()); }

void copy(Composer& program) { program.assign(program.variable().term); }

void drop(Composer& program) {
  const Variable variable = program.variable();
  program.read(variable);
  program.drop(variable);
}

void constant(Composer& program) {
  Choices& choices = program.choices();
  const DType dtype = draw_dtype(choices);
  const Sizes shape = draw_shape(choices);
  const Term number = draw_number(choices, dtype);
  program.assign(
      {fmt::format("full({}, {}, {})", braced(shape), number.text(), spelled(dtype)),
       broadcast_to(naive::astype(number.value(), dtype), shape),
       [=](const Variables& v) { return full(shape, *number.operand(v).scalar(), dtype); }});
}

void iota(Composer& program) {
  Choices& choices = program.choices();
  const Sizes shape = draw_shape(choices, 1);
  const std::size_t count = naive::count_of(shape), start = choices.varied(3);
  const std::size_t step = choices.chance(25) ? 1 + choices.varied(3) : 1;
  const Term line{
      fmt::format("arange({}, {}, {})", start, start + count * step, step),
      naive::tabulate(int64, {count},
                      [&](const Sizes& at) {
                        return naive::Element{naive::Range::exactly(start + at[0] * step)};
                      }),
      [=](const Variables&) { return arange(start, start + count * step, step); }};
  program.assign(astype(reshape(line, shape), draw_dtype(choices, "if")));
}

void unary(Composer& program) {
  Choices& choices = program.choices();
  const std::string_view function = draw_function(choices, unary_functions());
  const Term once = call(function, program.array({kinds_taken_by(function)}));
  program.assign(choices.chance(10) ? call(function, once) : once);
}

void binary(Composer& program) {
  const std::string_view function = draw_function(program.choices(), binary_functions());
  const Term a = program.array({kinds_taken_by(function)});
  const Term b = program.partner(a, kinds_taken_by(function));
  program.assign(program.choices().chance(40) ? call(function, b, a) : call(function, a, b));
}

void with_number(Composer& program) {
  Choices& choices = program.choices();
  const std::string_view function = draw_function(choices, binary_functions());
  const Term a = program.array({kinds_taken_by(function)});
  const Term number = number_for(choices, a);
  program.assign(choices.detail(3) == 2 ? call(function, number, a) : call(function, a, number));
}

void siblings(Composer& program) {
  Choices& choices = program.choices();
  const char* inner = choices.one_of({"multiply", "add", "subtract"});
  const Term a = program.array({"ifc"});
  const Term first = call(inner, a, draw_number(choices, a.dtype()));
  const Term second = call(inner, a, draw_number(choices, a.dtype()));
  program.assign(call(choices.one_of({"add", "multiply", "maximum"}), first, second));
}

void chain(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array({"ifc"});
  const Term b = program.partner(a, "ifc");
  const Term factor = draw_number(choices, a.dtype());
  const std::size_t rounds = choices.chance(10) ? choices.between(2, 400) : choices.between(2, 6);
  const auto step = [&](const Tensor& x) {
    return naive::map("subtract", b.value(), naive::map("multiply", x, factor.value()));
  };
  Tensor value = step(a.value());
  naive::require(value.size() * rounds <= Tensor::most_elements);
  for (std::size_t round = 1; round < rounds; ++round) value = step(value);
  program.assign(
      {fmt::format("[](Array x, Array b) {{ for (int i = 0; i < {}; ++i) x = b - x * {}; "
                   "return x; }}({}, {})",
                   rounds, factor.text(), a.text(), b.text()),
       std::move(value), [=](const Variables& v) {
         Array x = a(v);
         const Array other = b(v);
         for (std::size_t round = 0; round < rounds; ++round) x = other - x * factor.operand(v);
         return x;
       }});
}

void choose(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array();
  const Term test = program.partner(a, "bif");
  const Term condition =
      choices.chance(60) ? call("less", test, draw_number(choices, test.dtype())) : test;
  const Term b = choices.chance(40) ? number_for(choices, a) : program.partner(a);
  program.assign({fmt::format("where({})", listed({condition, a, b})),
                  naive::where(condition.value(), a.value(), b.value()),
                  [=](const Variables& v) { return where(condition(v), a(v), b.operand(v)); }});
}

void convert(Composer& program) {
  Choices& choices = program.choices();
  const Term a = program.array();
  Term converted = a;
  // A pass may shorten a run of casts, so every dtype is as likely here.
  for (std::size_t casts = choices.chance(50) ? choices.between(2, 5) : 1; casts > 0; --casts)
    converted = astype(converted,
                       static_cast<DType>(choices.below(static_cast<std::size_t>(complex128) + 1)));
  program.assign(choices.chance(30) ? astype(converted, a.dtype()) : converted);
}

void reinterpret(Composer& program) {
  const Term a = program.array({"if"});
  std::vector<DType> alike;
  for (const DType dtype : {int8, uint8, int16, uint16, float16, bfloat16, int32, uint32, float32,
                            int64, uint64, float64}) {
    if (dtype != a.dtype() && naive::format_of(dtype).bits == a.value().format().bits)
      alike.push_back(dtype);
  }
  const DType dtype = alike[program.choices().below(alike.size())];
  program.assign({fmt::format("bit_cast({}, {})", a.text(), spelled(dtype)),
                  naive::bit_cast(a.value(), dtype),
                  [=](const Variables& v) { return bit_cast(a(v), dtype); }});
}

}  // namespace sinter::programs
