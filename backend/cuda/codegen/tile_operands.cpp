#include "backend/cuda/codegen/tile_operands.hpp"

#include "backend/cuda/source/coordinates.hpp"
#include "passes/schedule/tilings.hpp"

namespace sinter::cuda {
namespace {

using passes::Ref;

// The array in which a thread holds its runs of a load. Both sides may have the same load.
std::string registers(Ref load, std::size_t side) {
  return fmt::format("{}_{}", variable(load), side_names[side]);
}

}  // namespace

TileOperands::TileOperands(KernelText& text, const passes::Contraction& contraction,
                           SectionWriter& code)
    : text_(text),
      out_(text.out),
      contraction_(contraction),
      tiling_(text.schedule.tiling.value()),
      code_(code),
      sides_(staged_sides(text.kernel, contraction, tiling_)) {
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t which = 0; const Ref ref : contraction.sides[side].staged) {
      offsets_[ref] =
          side < sides_ ? half_bytes_ : offsets_.at(contraction.sides[0].staged[which++]);
      if (side < sides_)
        half_bytes_ += staged_bytes(tiling_, tiling_.sides[side], text.kernel[ref].dtype);
    }
  }
}

int TileOperands::runs_of(std::size_t side) const {
  return tiling_.sides[side].extent() * tiling_.depth / tiling_.sides[side].run;
}

int TileOperands::runs_per_thread(std::size_t side) const {
  return static_cast<int>(graph::ceil_div(runs_of(side), text_.schedule.block_threads()));
}

std::string TileOperands::line_of(Ref staged, std::size_t side, std::string_view half,
                                  std::string_view step) const {
  const DType dtype = text_.kernel[staged].dtype;
  const passes::Tiling::Side& shape = tiling_.sides[side];
  return fmt::format(
      "reinterpret_cast<{0}*>(pool + {1} * {2} + {3}) + ({4}) * {5} + u32({4}) / {6} * {7}",
      type_name(dtype), half, half_bytes_, offsets_.at(staged), step, shape.extent(), shape.run,
      staged_skew(tiling_, shape, dtype));
}

void TileOperands::declare() {
  for (std::size_t side = 0; side < sides_; ++side) {
    const passes::Contraction::Side& operands = contraction_.sides[side];
    for (const Ref ref : operands.loads) {
      const bool is_vector =
          loads_runs(text_.kernel, operands, tiling_.sides[side], text_.kernel[ref]);
      out_.line("{}<{}, {}> {}[{}];", is_vector ? "Vector" : "Chunk",
                type_name(text_.kernel[ref].dtype), tiling_.sides[side].run, registers(ref, side),
                runs_per_thread(side));
    }
  }
}

// Where in the tile the thread's run `i` starts. Neighbouring threads take neighbouring runs.
void TileOperands::find_run(std::size_t side) {
  const passes::Tiling::Side& shape = tiling_.sides[side];
  const int threads = text_.schedule.block_threads();
  if (runs_of(side) < threads) out_.line("if (threadIdx.x >= {}) continue;", runs_of(side));
  out_.line("const u32 slot = threadIdx.x + i * {};", threads);
  if (!shape.runs_along_sweep) {
    return out_.line("const int place = slot % {0} * {1}, k = slot / {0};",
                     shape.extent() / shape.run, shape.run);
  }
  const int in_line = std::min(tiling_.depth / shape.run, passes::most_runs_in_line);
  out_.line("const int place = slot / {0} % {1}, k = (slot / {2} * {0} + slot % {0}) * {3};",
            in_line, shape.extent(), in_line * shape.extent(), shape.run);
}

// What lies past an end repeats the last run, so that nothing needs a test.
void TileOperands::find_element(std::size_t side, std::string_view lane) {
  const passes::Tiling::Side& shape = tiling_.sides[side];
  const std::size_t axis = contraction_.sides[side].axis;
  const auto held = [&](std::string_view start, std::string_view end, bool is_run) {
    return fmt::format("minimum<Index>({}, {} - {}) + {}", start, end, is_run ? shape.run : 1,
                       is_run ? lane : "0");
  };
  out_.line(
      "const Index c{} = {};", axis,
      held(fmt::format("origin{} + place", axis), text_.extent(axis), !shape.runs_along_sweep));
  out_.line("Index at = {};",
            text_.schedule.ragged
                ? held("next + k", "terms", shape.runs_along_sweep)
                : fmt::format("next + k + {}", shape.runs_along_sweep ? lane : "0"));
  write_reduced_coordinates(text_, "at");
}

void TileOperands::load_side(std::size_t side) {
  const passes::Contraction::Side& operands = contraction_.sides[side];
  const passes::Tiling::Side& shape = tiling_.sides[side];
  const auto each_run = out_.unrolled('i', runs_per_thread(side));
  find_run(side);
  std::vector<Ref> vectors;
  std::vector<Ref> singles;
  for (const Ref ref : operands.loads) {
    const passes::Instruction& load = text_.kernel[ref];
    const bool is_vector = loads_runs(text_.kernel, operands, shape, load);
    (is_vector ? vectors : singles).push_back(ref);
    if (!is_vector) continue;
    const auto scope = out_.block("");
    find_element(side, "0");
    out_.line("{}[i] = load_vector<{}>({} + ({}));", registers(ref, side), shape.run,
              text_.signature.array(ref, load), strided_offset(text_, load.address, false));
    code_.bind(ref, fmt::format("{}[i][l]", registers(ref, side)));
  }
  if (singles.empty()) return;
  const auto each_lane = out_.unrolled('l', shape.run);
  find_element(side, "l");
  code_.write(section_for(text_.kernel, singles, vectors), {});
  for (const Ref ref : singles)
    out_.line("{}[i][l] = {};", registers(ref, side), code_.name_of(ref));
}

void TileOperands::stage_side(std::size_t side) {
  const passes::Contraction::Side& operands = contraction_.sides[side];
  const passes::Tiling::Side& shape = tiling_.sides[side];
  const auto each_run = out_.unrolled('i', runs_per_thread(side));
  find_run(side);
  for (const Ref ref : operands.loads)
    code_.bind(ref, fmt::format("{}[i][l]", registers(ref, side)));
  for (const Ref ref : operands.staged)
    out_.line("Chunk<{}, {}> {}_run;", type_name(text_.kernel[ref].dtype), shape.run,
              variable(ref));
  {
    const auto each_lane = out_.unrolled('l', shape.run);
    find_element(side, "l");
    code_.write(section_for(text_.kernel, operands.staged, operands.loads), {});
    for (const Ref ref : operands.staged)
      out_.line("{}_run[l] = {};", variable(ref), code_.name_of(ref));
  }
  for (const Ref ref : operands.staged) {
    const std::string line = line_of(ref, side, "(half ^ 1)", "k");
    if (shape.runs_along_sweep) {
      out_.line("store_strided({} + place, {}_run, {});", line, variable(ref), shape.extent());
    } else {
      out_.line("store_vector({} + place, {}_run);", line, variable(ref));
    }
  }
}

void TileOperands::load() {
  for (std::size_t side = 0; side < sides_; ++side) load_side(side);
}

void TileOperands::stage() {
  for (std::size_t side = 0; side < sides_; ++side) stage_side(side);
}

void TileOperands::read(int steps) {
  for (std::size_t side = 0; side < 2; ++side) {
    for (const Ref ref : contraction_.sides[side].staged) {
      out_.line("Chunk<{}, {}> {}_patch[{}];", type_name(text_.kernel[ref].dtype),
                tiling_.sides[side].each, variable(ref), steps);
      const auto each_step = out_.unrolled('j', steps);
      out_.line("{}_patch[j] = {}.load({});", variable(ref), side_names[side],
                line_of(ref, side, "half", "k + j"));
      code_.bind(ref, fmt::format("{}_patch[j][{}]", variable(ref), side == 0 ? 'i' : 'l'));
    }
  }
}

}  // namespace sinter::cuda
