// What one step of a stencil asks of a GPU for each point, clear of the edges.
#pragma once

#include "passes/steps/stages.hpp"

namespace sinter::passes {

/// Values are counted in words, of which a register holds one.
struct StepWork {
  double instructions = 0;
  double double_instructions = 0;  ///< Those of them in double precision,
  double integer_instructions = 0;
  double live_words = 0;       ///< The most that wait between two stages.
  int longest_op = 0;          ///< In instructions, which tells how many registers it takes.
  int row_words = 0;           ///< Traded through shared memory for each lane of a patch,
  int widest_trade = 0;        ///< the most of them at one barrier,
  int shared_words = 0;        ///< a bound on that for any path,
  int lane_words = 0;          ///< and by shuffles for each row.
  std::int64_t row_reach = 0;  ///< Of any tap.
  int barriers = 0;
  int choices = 0;
  int branches = 0;
  std::int64_t bytes_read = 0;  ///< In a whole pass, as are those written.
  std::int64_t bytes_written = 0;
  std::int64_t bytes_written_last = 0;  ///< By the last pass alone.
  std::int64_t element_bytes = 1;       ///< Of the widest field.
  std::int64_t line_bytes = 0;          ///< Read and written by each step.
};

/// If the steps are written out, it is of them all.
StepWork measure_step(const Pipeline& pipeline, std::optional<std::size_t> row_axis);

/// How many of a patch's `lanes` one aligned load or store of a place can move.
int vector_lanes(const Stencil& stencil, const Place& place, DType dtype, int lanes);

}  // namespace sinter::passes
