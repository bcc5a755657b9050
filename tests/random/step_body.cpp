#include "tests/random/step_body.hpp"

#include <fmt/format.h>

#include <sinter/sinter.hpp>

#include "tests/random/check.hpp"
#include "tests/random/fields.hpp"
#include "tests/random/loop.hpp"

namespace sinter::programs {
namespace {

using std::int64_t;

constexpr std::size_t most_steps = 40;

std::vector<Axis> draw_axes(Choices& choices, bool has_lines) {
  constexpr std::size_t rank_weights[] = {1, 5, 12, 5, 1};
  constexpr std::size_t longest[] = {0, 2500, 190, 41, 15};
  const std::size_t rank = choices.weighted(rank_weights);
  std::vector<Axis> axes(rank);
  std::size_t points = 1;
  const std::size_t most = !has_lines ? longest[rank] : rank > 2 ? 13 : longest[rank] / 4;
  for (Axis& axis : axes) {
    axis = {Axis::of_grid, choices.chance(92) ? choices.between(13, most) : choices.between(1, 12)};
    points *= axis.extent;
  }
  const auto insert = [&](const Axis& axis) {
    points *= axis.extent;
    if (points <= Tensor::most_elements / 2)
      axes.insert(choices.chance(50) ? axes.end() : axes.begin(), axis);
  };
  if (has_lines) insert({Axis::line, choices.between(2, most_steps)});
  if (choices.chance(25)) insert({Axis::stack, choices.between(2, 4)});
  return axes;
}

// Mostly the same for all the arrays of a program.
DType draw_dtype_near(Choices& choices, DType usual) {
  return choices.chance(20) ? draw_dtype(choices) : usual;
}

// An array in memory, which may be transposed or strided, or else is pending.
Term draw_array(Choices& choices, DType dtype, Sizes shape) {
  constexpr std::size_t weights[] = {8, 1, 1, 1};
  const std::size_t form = choices.weighted(weights);
  if (form == 1) std::ranges::reverse(shape);
  if (form == 2) shape.push_back(2);
  const Term a = draw_input(choices, dtype, shape, Palette::ordinary);
  if (form == 1) {
    return typed(fmt::format("transpose({})", a.text()), dtype,
                 [=](const Variables& v) { return sinter::transpose(a(v)); });
  }
  if (form == 2) {
    return typed(fmt::format("{}(ellipsis, 1)", a.text()), dtype,
                 [=](const Variables& v) { return a(v)(indexing::ellipsis, 1); });
  }
  return form == 3 ? call("add", a, a) : a;
}

class BodyComposer {
 public:
  explicit BodyComposer(Choices& choices)
      : loop_{draw_form(choices, 92), 0}, scene_{.axes = {}, .is_coupled = !choices.chance(25)} {
    scene_.axes = draw_axes(choices, choices.chance(scene_.is_coupled ? 6 : 65));
    loop_.step = scene_.step = replay_.variables++;
    std::size_t most = choices.chance(50) ? most_steps : 9;
    for (const Axis& axis : scene_.axes) most = axis.role == Axis::line ? axis.extent : most;
    loop_.steps = choices.chance(92) ? 2 + choices.varied(most - 1) : choices.varied(3);
    const DType usual = draw_dtype(choices);
    const bool is_staggered = choices.chance(25);
    const std::size_t states = choices.between(1, 3), arrays = states + choices.below(3);
    for (std::size_t i = 0; i < arrays; ++i) {
      const DType dtype = draw_dtype_near(choices, usual);
      const Field field = declare(dtype, draw_extents(choices, i < states, is_staggered));
      replay_.lines.push_back(assignment(field, draw_array(choices, dtype, field.shape()), true));
      if (i < states) loop_.state.push_back(field.number);
    }
    loop_.next = loop_.state;
  }

  void add_statement(Choices& choices) {
    struct Statement {
      std::string_view kind;
      void (BodyComposer::*compose)(Choices&, const Field&);
    };
    constexpr Statement statements[] = {
        {"whole", &BodyComposer::replace},   {"inside", &BodyComposer::write_inside},
        {"wall", &BodyComposer::write_wall}, {"temporary", &BodyComposer::add_temporary},
        {"rename", &BodyComposer::rename},   {"stack", &BodyComposer::restack}};
    constexpr std::size_t weights[] = {5, 8, 7, 3, 2, 2};
    const auto& [kind, compose] = statements[choices.weighted(weights)];
    const Field target = scene_.fields[draw_place(choices, loop_.state.size())];
    try {
      (this->*compose)(choices, target);
      replay_.kinds.push_back(kind);
    } catch (const naive::Unsuitable&) {
      return;
    }
  }

  Replay finish() && {
    const std::shared_ptr generator = scene_.generator;
    std::vector<Field> results(scene_.fields.begin(),
                               scene_.fields.begin() + std::ssize(loop_.state));
    results.push_back(declare(uint32, {1}));
    // A generator must end where the plain loop leaves it.
    const Line last_draw = assignment(results.back(),
                                      typed("generator.bits({1})", uint32,
                                            [=](const Variables&) { return generator->bits({1}); }),
                                      true);
    std::vector<Line>& lines = replay_.lines;
    lines.push_back({"random::Generator generator(7);",
                     [=](Variables&, const Options&) { *generator = random::Generator(7); }});

    std::vector<Line> plain = lines;
    Loop evaluated = loop_;
    evaluated.form = Loop::Form::evaluated_steps;
    plain.insert(plain.end(), {{"", evaluated}, last_draw});
    lines.push_back({.text = loop_.text(), .run = loop_, .is_counted_loop = true});
    lines.push_back(
        {"eval(state, options);", [state = loop_.state](Variables& v, const Options& o) {
           eval(Arrays(&v[state.front()], &v[state.back()] + 1), o);
         }});
    lines.push_back(last_draw);

    std::map<std::size_t, std::shared_ptr<Tensor>> expected;
    for (const Field& field : results) {
      expected[field.number] = std::make_shared<Tensor>(field.term.dtype(), Sizes());
      lines.push_back({fmt::format("check(v{});", field.number), [](Variables&, const Options&) {},
                       expected[field.number], field.number});
    }
    const auto find_expected = [=](Variables& given, const Options& options) {
      const OnCpu scope;
      Variables v(given.size());
      for (const Line& line : plain) line.run(v, options);
      for (const auto& [number, tensor] : expected) *tensor = tensor_in(v[number]);
    };
    lines.insert(lines.begin(), {"// The CPU takes these steps one by one.", find_expected});
    return std::move(replay_);
  }

 private:
  struct OnCpu {
    OnCpu() { set_default_device(Device::cpu()); }
    ~OnCpu() { set_default_device(before); }
    OnCpu(const OnCpu&) = delete;
    OnCpu& operator=(const OnCpu&) = delete;
    Device before = default_device();
  };

  Sizes draw_extents(Choices& choices, bool is_state, bool is_staggered) const {
    const bool is_off_grid = choices.chance(5);
    Sizes extents;
    for (const auto& [role, extent] : scene_.axes) {
      if (role != Axis::of_grid) {
        extents.push_back(choices.chance(60) ? extent : 0);
      } else if (is_off_grid || (!is_state && choices.chance(25))) {
        extents.push_back(is_off_grid ? 0 : choices.below(2));
      } else {
        extents.push_back(extent - (is_staggered && extent > 3 ? choices.below(3) : 0));
      }
    }
    return extents;
  }

  Field declare(DType dtype, const Sizes& extents) {
    const std::size_t number = replay_.variables++;
    return scene_.fields.emplace_back(Field{variable_term(number, dtype), number, extents});
  }

  static Line assignment(const Field& field, const Term& value, bool is_new = false) {
    return {fmt::format("{}{} = {};", is_new ? "auto " : "", field.term.text(), value.text()),
            [=, number = field.number](Variables& v, const Options&) { v[number] = value(v); }};
  }

  // All that one step can write of a field.
  Frame whole(const Field& field) const {
    Frame frame(scene_.axes.size());
    for (std::size_t axis = 0; axis < frame.size(); ++axis) {
      if (scene_.axes[axis].role != Axis::line) frame[axis].length = int64_t(field.extents[axis]);
    }
    return frame;
  }

  Term draw_filling(Choices& choices, const Field& like, const Frame& frame) const {
    return filling(scene_.draw_value(choices, like.term.dtype(), frame), frame);
  }

  void write(Choices& choices, const Field& target, const Frame& frame, const Term& value) {
    const Subscripts region = scene_.subscripts(choices, target, frame);
    const bool adds = choices.chance(25);
    loop_.body.push_back({fmt::format("{}.at({}) {} {};", target.term.text(), listed(region.texts),
                                      adds ? "+=" : "=", value.text()),
                          [=, number = target.number](Variables& v, const Options&) {
                            if (adds) {
                              v[number].at(region(v)) += value.operand(v);
                            } else {
                              v[number].at(region(v)) = value.operand(v);
                            }
                          }});
  }

  void replace(Choices& choices, const Field& target) {
    const Frame frame = whole(target);
    const Term value = draw_filling(choices, target, frame);
    if (shape_of(frame) != target.shape()) return write(choices, target, frame, value);
    loop_.body.push_back(assignment(target, value));
  }

  // Takes a little off the ends of some axes, and perhaps picks one place in a stack.
  Frame draw_inside(Choices& choices, const Field& field, std::size_t percent) const {
    Frame frame = whole(field);
    for (std::size_t axis = 0; axis < frame.size(); ++axis) {
      auto& [start, length] = frame[axis];
      if (length == 0 || !choices.chance(percent)) continue;
      if (scene_.axes[axis].role == Axis::stack) {
        frame[axis] = {int64_t(choices.below(field.extents[axis])), 0};
      } else {
        start = std::min<int64_t>(choices.one_of({1, 1, 1, 0, 2, 3}), length - 1);
        length = std::max<int64_t>(length - start - choices.one_of({1, 1, 1, 0, 2, 3}), 1);
      }
    }
    return frame;
  }

  void write_inside(Choices& choices, const Field& target) {
    const Frame frame = draw_inside(choices, target, scene_.is_coupled ? 80 : 20);
    write(choices, target, frame, scene_.draw_value(choices, target.term.dtype(), frame));
  }

  // A wall, an edge, a corner, or a source anywhere.
  void write_wall(Choices& choices, const Field& target) {
    Frame frame = draw_inside(choices, target, 20), source = frame;
    naive::require(!frame.empty());
    do {
      const std::size_t axis = choices.below(frame.size());
      const auto extent = static_cast<int64_t>(target.extents[axis]);
      naive::require(extent > 1 && scene_.axes[axis].role == Axis::of_grid);
      const int64_t length = std::min(choices.one_of<int64_t>({0, 0, 0, 1, 2, extent / 3}), extent);
      const int64_t width = std::max<int64_t>(length, 1), last = extent - width;
      const int64_t start = choices.chance(12) ? int64_t(choices.varied(std::size_t(last) + 1, 20))
                                               : choices.one_of<int64_t>({0, last});
      // From next to it, or from the other side, as on a torus.
      const int64_t depth = choices.one_of({width, width, width, width + 1, last - width, last});
      frame[axis] = {start, length};
      source[axis] = {2 * start < last ? start + depth : start - depth, length};
    } while (choices.chance(25));
    const DType dtype = target.term.dtype();
    const std::size_t kind = scene_.is_coupled ? choices.below(4) : 0;
    write(choices, target, frame,
          kind == 0   ? draw_weight(choices, dtype)
          : kind == 3 ? scene_.draw_value(choices, dtype, frame, 1)
                      : scene_.read(choices, target, source));
  }

  void add_temporary(Choices& choices, const Field& like) {
    const Frame frame = draw_inside(choices, like, scene_.is_coupled ? 25 : 0);
    const Term value = draw_filling(choices, like, frame);
    Sizes extents;
    for (const Span& span : frame) extents.push_back(static_cast<std::size_t>(span.length));
    loop_.body.push_back(assignment(declare(value.dtype(), extents), value, true));
  }

  // States are swapped or repeated, or take an array that never changes.
  void rename(Choices& choices, const Field& target) {
    const std::size_t place = choices.below(scene_.fields.size());
    const Field& other = scene_.fields[place];
    naive::require(other.shape() == target.shape() && other.term.dtype() == target.term.dtype());
    if (place >= loop_.state.size() || !choices.chance(50))
      return loop_.body.push_back(assignment(target, other.term));
    loop_.body.push_back({fmt::format("swap({});", listed({target.term, other.term})),
                          [a = target.number, b = other.number](Variables& v, const Options&) {
                            std::swap(v[a], v[b]);
                          }});
  }

  void restack(Choices& choices, const Field& target) {
    Frame frame = whole(target);
    const auto found = std::ranges::find(scene_.axes, Axis::stack, &Axis::role);
    naive::require(found != scene_.axes.end() && shape_of(frame) == target.shape());
    const auto place = static_cast<std::size_t>(found - scene_.axes.begin());
    naive::require(target.extents[place] > 0);
    const int axis = place == 0 ? 0 : -1;
    frame[place] = {};
    std::vector<Term> parts;
    while (parts.size() < found->extent) parts.push_back(draw_filling(choices, target, frame));
    loop_.body.push_back(assignment(
        target, typed(fmt::format("stack({{{}}}, {})", listed(parts), axis), target.term.dtype(),
                      [=](const Variables& v) { return stack(build_all(parts, v), axis); })));
  }

  Loop loop_;
  Scene scene_;  // Its first fields are the state.
  Replay replay_;
};

}  // namespace

Replay compose_steps(Script& script, std::size_t replay, std::mt19937_64* source) {
  std::optional<BodyComposer> composer;
  for (Draws& draws : script.statements) {
    Choices choices(draws, replay, source, Theme::steps);
    if (composer) {
      composer->add_statement(choices);
    } else {
      composer.emplace(choices);
    }
  }
  return composer ? std::move(*composer).finish() : Replay();
}

}  // namespace sinter::programs
