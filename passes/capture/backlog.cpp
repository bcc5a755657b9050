#include "passes/capture/backlog.hpp"

#include <algorithm>
#include <optional>

#include "graph/recording.hpp"
#include "passes/capture/timeline.hpp"

namespace sinter::passes {
namespace {

using Time = std::int64_t;
using Moment = Timeline::Moment;

// The longest piece must hold a whole step of most loops.
constexpr Time shortest_piece = 128, longest_piece = 512;
// Steps that are lighter than a piece go together. Two stencils in a row can fuse.
constexpr std::int64_t lightest_step = 8, lightest_piece = 16;
constexpr std::int64_t large_weights_bytes = 1 << 20;
constexpr std::int64_t burdensome_bytes = 256 << 20;

auto moments(const Timeline& line, Time first, Time end) {
  return std::span(&line[first], static_cast<std::size_t>(end - first));
}

std::int64_t weight_of(std::span<const Moment> span) {
  std::int64_t weight = 0;
  for (const Moment& moment : span) weight += moment.weight;
  return weight;
}

// Whether a step of this length ends at `time`, at its narrowest, and another like it begins.
bool parts_steps(const Timeline& line, Time time, Time length) {
  if (line[time + length].crossing_bytes != line[time].crossing_bytes) return false;
  const std::span last = moments(line, time - length, time);
  const std::span next = moments(line, time, time + length);
  const auto is_narrower = [&](const Moment& any) {
    return any.crossing_bytes < line[time].crossing_bytes;
  };
  const auto is_read_from_memory = [&](const Moment& any) { return any.last_indirect_use >= time; };
  // The layers of a network repeat too, but each has weights of its own, and they gain from one
  // plan.
  const auto has_new_weights = [](const Moment& any) {
    return any.new_input_bytes >= large_weights_bytes;
  };
  return std::ranges::equal(last, next, {}, &Moment::signature, &Moment::signature) &&
         weight_of(next) >= lightest_step && std::ranges::none_of(next, is_narrower) &&
         std::ranges::any_of(last, is_read_from_memory) &&
         std::ranges::none_of(next, has_new_weights);
}

// Of the times that are equally narrow it takes the last, just before a temporary is made.
std::optional<Time> end_of_step(const Timeline& line, Time start) {
  const Time end = std::min(start + longest_piece, line.length() - 1);
  std::int64_t weight = 0;
  for (Time time = start; time < end; weight += line[time++].weight) {
    if (weight < lightest_piece || line[time + 1].crossing_bytes <= line[time].crossing_bytes)
      continue;
    const Time longest = std::min({time, line.length() - 1 - time, longest_piece});
    for (Time length = 1; length <= longest; ++length) {
      if (parts_steps(line, time, length)) return time;
    }
  }
  return std::nullopt;
}

std::optional<Time> next_cut(const Timeline& line, Time start) {
  if (const std::optional time = end_of_step(line, start)) return time;
  // Only what follows a piece shows what the piece hands on.
  if (line.length() - start < 2 * longest_piece) return std::nullopt;
  const std::span choices = moments(line, start + shortest_piece, start + longest_piece);
  return start + shortest_piece +
         (std::ranges::min_element(choices, {}, &Moment::crossing_bytes) - choices.begin());
}

// By their places, the inputs that nothing but the pending nodes keeps alive.
std::vector<bool> find_orphans(const graph::Walk& walk) {
  std::vector<bool> is_orphan;
  for (const graph::Buffer* input : walk.inputs()) is_orphan.push_back(!walk.is_shared(*input));
  for (const graph::Walk::Visit& visit : walk.visits()) {
    if (visit.node->buffer && visit.outside_references > 0)
      is_orphan[visit.node->buffer->place] = false;
  }
  return is_orphan;
}

std::int64_t bytes_of(const graph::Walk& walk, const std::vector<bool>& is_chosen) {
  std::int64_t bytes = 0;
  for (const graph::Buffer* input : walk.inputs())
    bytes += is_chosen[input->place] ? input->bytes : 0;
  return bytes;
}

// Those of `is_chosen` that the nodes at these places read, however indirectly.
std::vector<bool> read_by(const graph::Walk& walk, std::span<const std::uint32_t> places,
                          const std::vector<bool>& is_chosen) {
  const std::vector<bool> is_needed = walk.needed_by(places);
  std::vector<bool> is_read(is_chosen.size());
  for (const graph::Walk::Visit& visit : walk.visits()) {
    const graph::Node& node = *visit.node;
    if (node.buffer && is_needed[node.place])
      is_read[node.buffer->place] = is_chosen[node.buffer->place];
  }
  return is_read;
}

// A loop that takes in new data must let go of it long before its graph is long.
std::vector<Array> cut_to_free_memory(const graph::Walk& held) {
  const std::int64_t freed = bytes_of(held, find_orphans(held));
  if (freed < burdensome_bytes) return {};
  Timeline line(held);
  std::vector<Array> stored = line.cut_at(line.length());
  std::int64_t taken = 0;
  for (const Array& array : stored) taken += array.size() * itemsize(array.dtype());
  return freed > 2 * taken ? stored : std::vector<Array>();
}

}  // namespace

std::vector<Array> find_companions(const graph::Walk& held) {
  struct Traits {
    bool shares_work = false;
    std::int64_t largest_orphan = 0;  // Among its inputs, in bytes.
  };
  const std::vector<bool> is_orphan = find_orphans(held);
  std::vector<Traits> traits(held.visits().size());
  std::vector<std::uint32_t> candidates;
  for (const graph::Walk::Visit& visit : held.visits()) {
    const graph::Node& node = *visit.node;
    Traits& own = traits[node.place];
    if (node.buffer && is_orphan[node.buffer->place]) own.largest_orphan = node.buffer->bytes;
    if (graph::is_parameter(node.primitive)) return {};
    const bool is_work = node.operands.size() > 0 && !is_view(node.primitive);
    // A walk visits all that its first output needs before anything else.
    own.shares_work = is_work && node.place <= held.outputs()[0];
    for (const graph::Node* operand : node.operands) {
      own.shares_work |= traits[operand->place].shares_work;
      own.largest_orphan = std::max(own.largest_orphan, traits[operand->place].largest_orphan);
    }
    if (visit.is_output && is_work && own.shares_work && node.place != held.outputs()[0])
      candidates.push_back(node.place);
  }
  // The newest are the state, and the older ones are temporaries that still have names.
  std::ranges::sort(candidates, std::greater(), [&](std::uint32_t place) -> std::uint64_t {
    return held.visits()[place].node->operation;
  });
  std::vector<Array> companions;
  std::int64_t freed = bytes_of(held, read_by(held, candidates, is_orphan));
  for (const std::uint32_t place : candidates) {
    graph::Node* node = held.visits()[place].node;
    const std::int64_t bytes = graph::element_count(node->shape) * itemsize(node->dtype);
    if (bytes > std::min(freed, traits[place].largest_orphan)) continue;
    freed -= bytes;
    companions.push_back(graph::Access::wrap(share(node)));
  }
  return companions;
}

Backlog find_backlog(const graph::Walk& held) {
  const auto nodes = std::ssize(held.visits());
  Backlog backlog{.cuts = {}, .patience = shortest_piece};
  if (nodes >= 2 * lightest_piece) {
    Timeline line(held);
    Time start = 0;
    while (const std::optional time = next_cut(line, start)) {
      start = *time;
      if (std::vector<Array> cut = line.cut_at(start); !cut.empty())
        backlog.cuts.push_back(std::move(cut));
    }
    // Looking takes time in proportion to the graph, some of which may never be worth storing.
    backlog.patience = std::max({shortest_piece, line.length() - start, nodes / 4});
  }
  if (!backlog.cuts.empty()) return backlog;
  if (std::vector<Array> all = cut_to_free_memory(held); !all.empty())
    backlog = {{std::move(all)}, shortest_piece};
  return backlog;
}

}  // namespace sinter::passes
