#include "backend/cuda/steps/steps_kernel.hpp"

#include <algorithm>

#include "backend/cuda/source/kernel_body.hpp"
#include "backend/cuda/steps/term_writer.hpp"

namespace sinter::cuda {
namespace {

using passes::Choices;
using passes::Field;
using passes::Stencil;
using passes::Term;
using passes::TermId;

// A tile's stray points have addresses too, so this leaves room beyond every array.
bool needs_wide_index(const passes::Program& program, const passes::Step& step) {
  constexpr std::int64_t roomy = std::int64_t{1} << 30;
  const auto is_large = [&](passes::ValueId id) {
    const passes::Value& array = program[id];
    const bool is_input = passes::is<graph::Stored>(array.primitive);
    return (is_input ? program.inputs[array.input].bytes / itemsize(array.dtype) : array.size()) >
           roomy;
  };
  return std::ranges::any_of(step.reads, is_large) || std::ranges::any_of(step.writes, is_large);
}

class StepsWriter {
 public:
  StepsWriter(const passes::FusedSteps& fused, Signature& signature)
      : fused_(fused),
        signature_(signature),
        frame_(fused, signature),
        pipeline_(fused.stencil, frame_.patches().streamed_axis, fused.depth),
        stencil_(pipeline_.stencil()) {}

  const Stencil& stencil() const { return stencil_; }

  KernelBody run() {
    constexpr unsigned few_tiles = 8;
    SourceWriter head;
    frame_.declare(head);
    if (!fused_.patches) {
      write_steps(Choices::select);
    } else if (fused_.patches->streamed_axis) {
      write_planes();
    } else if (frame_.grid().blocks <= few_tiles) {
      write_steps(Choices::branch);
    } else {
      {
        const auto if_clear = out_.block(fmt::format("if ({})", is_clear()));
        write_steps(Choices::usual);
      }
      const auto otherwise = out_.block("else");
      write_steps(Choices::branch);
    }
    frame_.declare_masks(head);
    return {shared_memory() + head.text() + out_.text(), signature_.take_declarations(),
            signature_.take_arguments(), frame_.grid()};
  }

 private:
  std::string shared_memory() const {
    constexpr int most_bytes = 48 * 1024;
    if (shared_bytes_ == 0) return "";
    const int half = 2 * shared_bytes_ <= most_bytes ? shared_bytes_ : 0;
    SourceWriter declarations;
    declarations.line("__shared__ __align__(16) u8 shared[{}];", shared_bytes_ + half);
    declarations.line("constexpr int half_bytes = {};", half);
    declarations.line("int half = 0;");
    return declarations.text();
  }

  // Whether every test of the usual path has one answer for the whole tile.
  std::string is_clear() {
    const passes::Stages usual =
        find_stages(pipeline_, pipeline_.roots(),
                    passes::Table<TermId, bool>(stencil_.terms.size()), Choices::usual);
    std::vector<std::string> conditions;
    const auto add = [&](std::string condition) {
      if (std::ranges::count(conditions, condition) == 0)
        conditions.push_back(std::move(condition));
    };
    for (const Field& field : stencil_.fields) add(frame_.is_covered(field.to.windows, 0));
    for (const TermId id : stencil_.terms.ids()) {
      const Term& term = stencil_[id];
      if (!usual.is_computed[id] && !is_carried(id)) continue;
      add(term.is_thin ? fmt::format("!({})", frame_.is_touched(term.place.windows, 0))
                       : frame_.is_covered(term.place.windows, 0));
    }
    return all_of(conditions);
  }

  bool is_carried(TermId id) const {
    return std::ranges::count(stencil_.fields, id, &Field::now) > 0;
  }

  std::string steps() { return fused_.depth == 1 ? "1" : signature_.pass_steps(); }

  std::string is_wanted(const Field& field, const std::string& last_step) {
    return all_of({fmt::format("{} == {} + 1", steps(), last_step),
                   field.is_written_last ? signature_.is_last_pass() : ""});
  }

  // Computes a step's results, and stores each of the `fields` as soon as it is there.
  void write_results(TermWriter& terms, std::vector<Field> fields,
                     const std::function<std::string(const Field&)>& condition) {
    const auto store = [&](const Field& field) {
      terms.store(field.to, field.next, condition(field));
    };
    terms.write(pipeline_.roots(), [&](TermId id) {
      for (const Field& field : fields) {
        if (field.next == id) store(field);
      }
      std::erase_if(fields, [&](const Field& field) { return field.next == id; });
    });
    std::ranges::for_each(fields, store);
    shared_bytes_ = std::max(shared_bytes_, terms.shared_bytes());
  }

  void begin_turn() {
    out_.line("begin_turn();");
    frame_.note_in_loop(true);
  }

  // The tile stays in registers while a loop goes through the steps.
  void write_steps(Choices choices) {
    frame_.assume_clear(choices == Choices::usual);
    TermWriter terms(pipeline_, frame_, signature_, out_, choices);
    std::vector<Field> carried, others;
    std::vector<TermId> before = find_invariants(pipeline_, choices);
    for (const Field& field : stencil_.fields) {
      (field.now ? carried : others).push_back(field);
      if (field.now) before.push_back(*field.now);
    }
    terms.write_uniforms([&](TermId id) { return !stencil_[id].changes || is_carried(id); });
    terms.write(before);
    {
      const auto each_step = out_.block(
          fmt::format("SINTER_NO_UNROLL for (int step = 0; step < {}; ++step)", steps()));
      begin_turn();
      terms.write_uniforms([&](TermId id) { return stencil_[id].changes && !is_carried(id); });
      write_results(terms, others, [&](const Field& field) { return is_wanted(field, "step"); });
      for (const auto& [to, further, value] : stencil_.line_writes)
        terms.store(to, value, "", " + " + terms.at_point(further));
      carry(terms, carried);
      frame_.note_in_loop(false);
    }
    for (const Field& field : carried) terms.store(field.to, field.now.value(), "");
  }

  // One field's next value may be another's present one, so all are read before any is assigned.
  void carry(TermWriter& terms, std::span<const Field> fields) {
    for (const bool uniform : {false, true}) {
      const auto assign = [&] {
        const auto chosen = std::views::filter(
            [&](const Field& field) { return field.to.windows.empty() == uniform; });
        for (const Field& field : fields | chosen)
          out_.line("const auto next{} = {};", number(field.now.value()),
                    terms.at_point(field.next));
        for (const Field& field : fields | chosen)
          out_.line("{} = next{};", terms.at_point(field.now.value()), number(field.now.value()));
      };
      uniform ? assign() : terms.for_each_point(assign);
    }
  }

  // A loop goes through the planes, and each step follows a little behind the one before.
  void write_planes() {
    TermWriter terms(pipeline_, frame_, signature_, out_, Choices::branch);
    terms.write_uniforms([](TermId /*id*/) { return true; });
    terms.declare_delays();
    const auto each_plane = out_.block("SINTER_NO_UNROLL " + frame_.planes(pipeline_.warm_up()));
    begin_turn();
    write_results(terms, stencil_.fields,
                  [&](const Field& field) { return is_wanted(field, std::to_string(field.step)); });
    terms.advance_delays();
  }

  const passes::FusedSteps& fused_;
  Signature& signature_;
  TileFrame frame_;
  passes::Pipeline pipeline_;
  const Stencil& stencil_;
  SourceWriter out_;
  int shared_bytes_ = 0;
};

}  // namespace

Generated generate_steps(const passes::FusedSteps& fused, const passes::Program& program,
                         const passes::Step& step) {
  Signature signature(needs_wide_index(program, step));
  StepsWriter writer(fused, signature);
  KernelBody body = writer.run();
  Generated kernel{.entry_point = "sinter_" + step.name,
                   .function = fmt::format("using Index = {};\n\n", signature.index_type()),
                   .arguments = {},
                   .grid = body.grid,
                   .custom_ops = custom_definitions(writer.stencil())};
  write_kernel(kernel, head_of(kernel, fused.patches ? fused.patches->resident_blocks : 0),
               std::move(body));
  return kernel;
}

}  // namespace sinter::cuda
