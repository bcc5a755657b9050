#include "backend/cuda/source/batches.hpp"

#include <algorithm>

namespace sinter::cuda {
namespace {

using passes::Sharing;

// Every other sweep runs backwards, and so starts with what the cache still holds.
bool goes_backwards(const KernelText& text, int sweep) {
  return text.schedule.whole_batches && sweep % 2 == 0;
}

// Whether a row's first chunk, which may be partial, is left out of the whole batches.
bool has_head(const KernelText& text) {
  return text.schedule.layout == passes::LaneLayout::peeled && text.schedule.whole_batches &&
         is_one_line(text.kernel);
}

std::string step_count(KernelText& text) {
  return text.signature.index("steps", row_steps(text.kernel, text.schedule));
}

// Neighbouring threads take neighbouring chunks, but a scan needs its teams to take stretches. All
// the sweeps must agree, since a thread keeps its elements from one to the next.
std::string place_in_batch(const KernelText& text) {
  const int threads = text.schedule.row_threads;
  const int team = scan_team(text.kernel, text.schedule);
  if (!text.kernel.has(passes::Instruction::Kind::scan) || team == threads) {
    return fmt::format("part + i * {}", threads);
  }
  return fmt::format("part / {0} * {1} + part % {0} + i * {0}", team, team * text.schedule.items);
}

// A chain's blocks take one stretch each. A cluster's take each item in turn.
Batch held_row(KernelText& text) {
  const passes::GpuSchedule& schedule = text.schedule;
  Batch batch{schedule.items, place_in_batch(text), "", schedule.ragged};
  if (schedule.sharing == Sharing::decoupled_lookback) {
    batch.position =
        fmt::format("split * {} + {}", schedule.items * schedule.row_threads, batch.position);
  } else if (schedule.sharing == Sharing::cluster) {
    batch.position =
        fmt::format("(i * {} + split) * {} + part", split_count(text), schedule.row_threads);
  }
  if (schedule.sure_items < schedule.items) {
    const std::string sure =
        schedule.sure_items > 0 ? fmt::format("i < {} || ", schedule.sure_items) : "";
    batch.in_range = fmt::format("{}at < {}", sure, step_count(text));
  }
  return batch;
}

// Of a chain's blocks, only those at its ends check their range.
void write_link(KernelText& text, const std::function<void(const Batch&)>& write_body) {
  const passes::GpuSchedule& schedule = text.schedule;
  const Batch checked = held_row(text);
  const std::string whole_blocks = text.signature.index(
      "whole_blocks", sure_steps(text.kernel, schedule) / schedule.items / schedule.row_threads);
  {
    const auto if_whole = text.out.block(
        fmt::format("if ({}split < {})", has_head(text) ? "split > 0 && " : "", whole_blocks));
    write_body({checked.items, checked.position, "", checked.ragged && !is_one_line(text.kernel)});
  }
  const auto otherwise = text.out.block("else");
  write_body(checked);
}

// The blocks that share a row take its batches of `size` steps in turn, from `start`.
struct Turns {
  Turns(KernelText& text, std::string start, int size)
      : front(std::move(start)), step(std::to_string(size)) {
    if (text.schedule.splits == 1) return;
    front += fmt::format(" + split * {}", size);
    step = fmt::format("({} * {})", split_count(text), size);
  }

  std::string up_to(std::string_view end) const {
    return fmt::format("for (Index first = {}; first < {}; first += {})", front, end, step);
  }

  // The same batches, last first. It needs `front` to be less than `step`.
  std::string down_from(std::string_view end) const {
    return fmt::format(
        "for (Index first = {0} + ({1} - ({0}) + {2} - 1) / {2} * {2} - {2}; first >= 0; "
        "first -= {2})",
        front, end, step);
  }

  std::string front;
  std::string step;
};

void write_whole_batches_and_rest(KernelText& text, int sweep,
                                  const std::function<void(const Batch&)>& write_body) {
  const passes::GpuSchedule& schedule = text.schedule;
  const int size = schedule.items * schedule.row_threads;
  const int head = has_head(text) ? 1 : 0;
  const std::string end = text.signature.index(
      "whole_end", head + (sure_steps(text.kernel, schedule) - head) / size * size);
  {
    const Turns turns(text, std::to_string(head), size);
    if (schedule.unrolled > 1) text.out.line("SINTER_PRAGMA(unroll {})", schedule.unrolled);
    const auto each_batch =
        text.out.block(goes_backwards(text, sweep) ? turns.down_from(end) : turns.up_to(end));
    write_body({schedule.items, "first + " + place_in_batch(text), "",
                schedule.ragged && !is_one_line(text.kernel)});
  }
  // The head takes the place of the step before the rest.
  const Turns turns(text, head > 0 ? end + " - 1" : end, schedule.row_threads);
  const auto each_step = text.out.block("SINTER_NO_UNROLL " + turns.up_to(step_count(text)));
  write_body({1,
              head > 0 ? fmt::format("first + part < {} ? 0 : first + part", end) : "first + part",
              "at < " + step_count(text), schedule.ragged});
}

}  // namespace

void for_each_batch(KernelText& text, int sweep,
                    const std::function<void(const Batch&)>& write_body) {
  const passes::GpuSchedule& schedule = text.schedule;
  if (schedule.hold_rows && schedule.whole_batches) return write_link(text, write_body);
  if (schedule.hold_rows) return write_body(held_row(text));
  if (schedule.whole_batches) return write_whole_batches_and_rest(text, sweep, write_body);
  const Turns turns(text, "0", schedule.items * schedule.row_threads);
  const auto each_batch = text.out.block(turns.up_to(step_count(text)));
  write_body({schedule.items, "first + " + place_in_batch(text), "at < " + step_count(text),
              schedule.ragged});
}

bool goes_in_order(const KernelText& text, int sweep) {
  const bool has_one_axis = text.kernel.extents.size() == text.kernel.kept_axes + 1;
  return has_one_axis && !goes_backwards(text, sweep) && !has_head(text);
}

std::string split_count(KernelText& text) {
  const std::int64_t splits = text.schedule.splits;
  return text.schedule.sharing == Sharing::cluster ? std::to_string(splits)
                                                   : text.signature.index("splits", splits);
}

}  // namespace sinter::cuda
