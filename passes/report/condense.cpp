#include "passes/report/condense.hpp"

#include <algorithm>
#include <map>
#include <span>

#include <fmt/format.h>

#include "passes/ir/amounts.hpp"

namespace sinter::passes {
namespace {

using Look = Box::Look;

// Neighbouring boxes that become one. Since arrows run forwards, merging them makes no cycle.
struct Run {
  std::size_t length = 1;
  std::size_t period = 0;  // If it only repeats the boxes before it, how many.
};

bool alike(const Box& a, const Box& b) {
  return a.kind == b.kind && a.detail == b.detail && a.name == b.name;
}

// The longest run that repeats the first few boxes, at least three times more.
std::optional<Run> repeats_of_start(std::span<const Box> boxes, std::size_t longest_period) {
  std::optional<Run> best;
  for (std::size_t period = 1; period <= std::min(longest_period, boxes.size() / 4); ++period) {
    if (best && period % best->period == 0 && period < best->length) continue;
    const auto later = boxes.subspan(period);
    const auto matched =
        static_cast<std::size_t>(std::ranges::mismatch(later, boxes, alike).in1 - later.begin());
    const std::size_t length = matched / period * period;
    if (length >= 3 * period && (!best || length > best->length)) best = {length, period};
  }
  return best;
}

std::vector<Run> fold_repeats(std::span<const Box> boxes, std::size_t longest_period) {
  std::vector<Run> runs;
  while (!boxes.empty()) {
    const std::optional<Run> repeats = repeats_of_start(boxes, longest_period);
    const std::size_t shown = repeats ? repeats->period : 1;
    runs.resize(runs.size() + shown);
    if (repeats) runs.push_back(*repeats);
    boxes = boxes.subspan(shown + (repeats ? repeats->length : 0));
  }
  return runs;
}

// Cuts the boxes into runs of even length, around those that a reader looks for if they are few.
std::vector<Run> cut_evenly(std::span<const Box> boxes, std::size_t most) {
  using Test = bool (*)(const Box&);
  constexpr Test by_interest[] = {[](const Box& box) { return box.is_result; },
                                  [](const Box& box) { return !box.name.empty(); },
                                  [](const Box& box) { return box.look == Look::library; }};
  std::vector<Test> kept;
  std::size_t room = most / 2;
  for (const Test test : by_interest) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(boxes, test));
    if (count > room) continue;
    kept.push_back(test);
    room -= count;
  }
  const std::size_t longest = boxes.size() / (most / 4) + 1;
  std::vector<Run> runs;
  for (bool open = false; const Box& box : boxes) {
    const bool alone = std::ranges::any_of(kept, [&](Test test) { return test(box); });
    if (open && !alone && runs.back().length < longest) {
      ++runs.back().length;
    } else {
      runs.emplace_back();
    }
    open = !alone;
  }
  return runs;
}

std::vector<Run> runs_of(std::span<const Box> boxes, std::size_t most) {
  if (boxes.size() <= most) return std::vector<Run>(boxes.size());
  std::vector<Run> folded = fold_repeats(boxes, most - 2);
  return folded.size() <= most ? folded : cut_evenly(boxes, most);
}

// Such as "40 add, 20 exp, 2 sum, …".
std::string commonest_kinds(std::span<const Box> boxes) {
  constexpr std::size_t most_listed = 4;
  std::map<std::string_view, std::size_t> counts;
  for (const Box& box : boxes) ++counts[box.kind];
  std::vector<std::pair<std::string_view, std::size_t>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& any) { return any.second; });
  std::string text;
  for (std::size_t rank = 0; rank < std::min(ranked.size(), most_listed); ++rank)
    text += fmt::format("{}{} {}", rank > 0 ? ", " : "", ranked[rank].second, ranked[rank].first);
  return ranked.size() > most_listed ? text + ", …" : text;
}

Box summary_of(std::span<const Box> boxes, const Run& run, std::string_view noun) {
  if (boxes.size() == 1) return boxes[0];
  const auto inputs = static_cast<std::size_t>(std::ranges::count(boxes, Look::input, &Box::look));
  const std::string work =
      inputs == boxes.size() ? counted(inputs, "input") : counted(boxes.size() - inputs, noun);
  return {.look = Look::summary,
          .kind = {},
          .title = run.period > 0
                       ? fmt::format("the same {} times more: {}", run.length / run.period, work)
                       : work,
          .detail = commonest_kinds(boxes),
          .cluster = boxes[0].cluster,
          .is_result = std::ranges::any_of(boxes, &Box::is_result)};
}

// Those between the same two boxes become one. A summary keeps only the few nearest arrows to it,
// or a graph with many far-reaching values would be a thicket.
std::vector<Arrow> merge_arrows(const Diagram& whole, const Table<BoxId, BoxId>& merged_into,
                                const Diagram& condensed) {
  constexpr std::size_t most_between_summaries = 3;
  std::map<std::pair<BoxId, BoxId>, Arrow, std::greater<>> by_ends;
  for (const Arrow& arrow : whole.arrows) {
    const BoxId from = merged_into[arrow.from];
    const BoxId to = merged_into[arrow.to];
    if (from == to) continue;
    by_ends.try_emplace({to, from}, Arrow{from, to, arrow.through_memory}).first->second.bytes +=
        arrow.bytes;
  }
  const auto is_summary = [&](BoxId id) { return condensed.boxes[id].look == Look::summary; };
  std::vector<Arrow> arrows;
  Table<BoxId, std::size_t> from_summaries(condensed.boxes.size());
  for (const auto& [ends, arrow] : by_ends) {
    const bool may_go = is_summary(arrow.from) && is_summary(arrow.to);
    if (!may_go || ++from_summaries[arrow.to] <= most_between_summaries) arrows.push_back(arrow);
  }
  std::ranges::reverse(arrows);
  return arrows;
}

}  // namespace

Diagram condense(const Diagram& diagram, std::size_t most, std::string_view noun) {
  Diagram condensed{.clusters = diagram.clusters};
  Table<BoxId, BoxId> merged_into;
  for (std::span<const Box> rest(diagram.boxes.begin(), diagram.boxes.end()); !rest.empty();) {
    const auto end = std::ranges::find_if(
        rest, [&](const Box& box) { return box.cluster != rest.front().cluster; });
    for (const Run& run : runs_of({rest.begin(), end}, most)) {
      const BoxId merged = condensed.boxes.add(summary_of(rest.first(run.length), run, noun));
      for (std::size_t i = 0; i < run.length; ++i) merged_into.add(merged);
      rest = rest.subspan(run.length);
    }
  }
  condensed.arrows = merge_arrows(diagram, merged_into, condensed);
  return condensed;
}

}  // namespace sinter::passes
