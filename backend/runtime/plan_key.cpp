#include "backend/runtime/plan_key.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace sinter::backend {
namespace {

using namespace graph;

// No node takes more words than this, beyond one for each operand.
constexpr std::size_t most_words = 8 + 4 * max_ndim;

// It differs from any true extent, which may happen to equal a capacity.
std::uint64_t padded_extent(std::int64_t capacity) {
  return static_cast<std::uint64_t>(capacity) | std::uint64_t{0b101} << 61;
}

// The first word of a node.
struct Heading {
  std::uint8_t kind;
  Op op;
  DType dtype;
  std::uint8_t axes, operands;
  NumberSide number_side;
  std::uint8_t generation;
  std::uint8_t uses;
};
static_assert(sizeof(Heading) == sizeof(std::uint64_t));

// Primitives are taken apart whole, so that a field that is added cannot be left out of the key.
class Writer {
 public:
  Writer(std::uint64_t* start, Variables& variables) : end_(start), variables_(variables) {}

  std::uint64_t* end() const { return end_; }

  template <class... Words>
  void put(Words... words) {
    ((*end_++ = static_cast<std::uint64_t>(words)), ...);
  }

  void put(Heading heading) { std::memcpy(end_++, &heading, sizeof heading); }

  void write(const Walk::Visit& visit) {
    Node& node = *visit.node;
    const Map* map = std::get_if<Map>(&node.primitive);
    put(Heading{static_cast<std::uint8_t>(node.primitive.index()), map ? map->op : Op(), node.dtype,
                static_cast<std::uint8_t>(node.shape.size()),
                static_cast<std::uint8_t>(node.operands.size()), node.number_side, node.generation,
                static_cast<std::uint8_t>((visit.outside_references > 0 ? 2 : 0) +
                                          (visit.ends_operation ? 1 : 0))});
    for (const std::int64_t extent : node.shape) put(extent);
    for (const Node* operand : node.operands) put(operand->place);
    if (node.number_side != NumberSide::none) variables_.numbers.push_back(node.number);
    if (map && !map->custom) return;
    if (const auto* stored = std::get_if<Stored>(&node.primitive)) {
      put(node.buffer ? node.buffer->place + 1 : 0);
      return write(*stored);
    }
    if (const auto* result = std::get_if<Result>(&node.primitive)) return write(*result);
    // A copy does the rest, so that this writer can stay in registers.
    Writer rest = *this;
    rest.write(node.primitive, node.operation_name);
    end_ = rest.end_;
  }

  void write(const Primitive& primitive, const char* operation) {
    std::visit([&](const auto& kind) { write(kind); }, primitive);
    // The error for a bad index names the function.
    if (is<CheckIndex>(primitive)) put(reinterpret_cast<std::uintptr_t>(operation));
  }

 private:
  void write(const Stored& stored) {
    const auto& [offset, strides] = stored.layout;
    variables_.offsets.push_back(offset.planned());
    for (const std::int64_t stride : strides) put(stride);
  }

  void write(const Constant& constant) {
    const auto& [value] = constant;
    variables_.numbers.push_back(value);
  }

  void write(const View& view) {
    for (const auto& [start, step, axis] : view.picks) {
      variables_.offsets.push_back(start.planned());
      put(step, axis);
    }
  }

  void write(const Roll& roll) {
    const auto& [shifts] = roll;
    for (const SymInt shift : shifts) variables_.offsets.push_back(shift.planned());
  }
  void write(const Picks& picks) {
    const auto& [view, indexed] = picks;
    write(view);
    put(indexed.size());
    for (const std::size_t axis : indexed) put(axis);
  }

  void write(const Reduce& reduce) {
    const auto& [combiner, axes] = reduce;
    put(combiner, axes.to_ullong());
  }

  void write(const UnrolledReduce& unrolled) { write(Reduce{unrolled.combiner, unrolled.axes}); }

  void write(const PartialReduce& partials) {
    const auto& [row_axes] = partials;
    put(row_axes.to_ullong());
  }

  void write(const Scan& scan) {
    const auto& [combiner, axis] = scan;
    put(combiner, axis);
  }

  void write(const CheckIndex& check) {
    const auto& [axis, extent, negatives_lowered, complaint, raises] = check;
    put(axis, extent, negatives_lowered, raises, reinterpret_cast<std::uintptr_t>(complaint));
  }

  void write(const Gather& gather) {
    const auto& [picks] = gather;
    write(picks);
  }

  void write(const Update& update) {
    const auto& [region, only_from_a_pass] = update;
    write(region);
  }

  void write(const Scatter& scatter) {
    const auto& [picks, op, repeats] = scatter;
    write(picks);
    put(op, repeats);
  }

  // Its key, which may have any length, follows the node's.
  void write(const Invoke& /*invoke*/) {}

  void write(const Result& result) {
    const auto& [index] = result;
    put(index);
  }

  // The op is in the node's first word.
  void write(const Map& map) {
    const auto& [op, custom] = map;
    put(reinterpret_cast<std::uintptr_t>(custom));
  }

  template <class Kind>
    requires std::is_empty_v<Kind>
  void write(Kind /*primitive*/) {}

  std::uint64_t* end_;
  Variables& variables_;
};

}  // namespace

void PlanKey::describe(const Walk& walk, const Options& options, passes::Memory memory) {
  variables_.numbers.clear();
  variables_.offsets.clear();
  padding_.clear();
  headings_.resize(walk.visits().size());
  // These stay in registers, where members would be read again after each word.
  std::uint64_t* end = words_.data();
  std::uint64_t* limit = end + words_.size();
  const auto append = [&](std::size_t most, auto&& write) {
    if (most > static_cast<std::size_t>(limit - end)) [[unlikely]] {
      const auto length = static_cast<std::size_t>(end - words_.data());
      words_.resize(2 * (length + most));
      end = words_.data() + length;
      limit = words_.data() + words_.size();
    }
    Writer writer(end, variables_);
    write(writer);
    end = writer.end();
  };

  append(8 + walk.outputs().size() + 2 * walk.inputs().size(), [&](Writer& writer) {
    const auto& [fuse, fast_math, decompose_batch_norm] = options;
    writer.put(fuse, fast_math, decompose_batch_norm, memory);
    writer.put(walk.outputs().size(), walk.inputs().size());
    for (const std::uint32_t place : walk.outputs()) writer.put(place);
    for (const graph::Buffer* buffer : walk.inputs()) {
      const bool is_foreign = buffer->owner != Owner::sinter;
      writer.put(buffer->bytes * 4 + (is_foreign ? 2 : 0) + (walk.is_shared(*buffer) ? 1 : 0));
      if (is_foreign) writer.put(buffer->owner);
    }
  });
  for (auto heading = headings_.begin(); const Walk::Visit& visit : walk.visits()) {
    *heading++ = static_cast<std::size_t>(end - words_.data());
    append(most_words + visit.node->operands.size(), [&](Writer& writer) { writer.write(visit); });
    if (const auto* invoke = std::get_if<Invoke>(&visit.node->primitive)) {
      call_key_.clear();
      append_key(*invoke->call, call_key_);
      append(1 + call_key_.size(), [&](Writer& writer) {
        writer.put(call_key_.size());
        for (const std::uint64_t word : call_key_) writer.put(word);
      });
    }
  }
  length_ = static_cast<std::size_t>(end - words_.data());
}

std::uint64_t PlanKey::outline() const {
  std::uint64_t hash = 0;
  const auto mix = [&](std::size_t place) {
    hash = std::rotl(hash ^ words_[place], 23) * 0x9e3779b97f4a7c15;
  };
  for (std::size_t place = 0; place < headings_[0]; ++place) mix(place);
  std::ranges::for_each(headings_, mix);
  return hash;
}

PaddedWords PlanKey::pad(const Walk& walk, std::span<const std::int64_t> lengths) {
  choose_padding(walk, lengths, padding_);
  PaddedWords padded{length_};
  for (const auto [length, capacity] : padding_) {
    const auto half = static_cast<std::int64_t>(std::bit_floor(std::uint64_t(capacity)) / 2);
    padded.lengths.push_back({length > half ? half + 1 : 2, capacity, {}});
  }
  for (auto heading = headings_.begin(); const Walk::Visit& visit : walk.visits()) {
    for (std::size_t place = *heading++; const std::int64_t extent : visit.node->shape) {
      const auto found = std::ranges::find(padding_, extent, &passes::Padded::length);
      ++place;
      if (found == padding_.end()) continue;
      words_[place] = padded_extent(found->capacity);
      padded.lengths.begin()[found - padding_.begin()].places.push_back(place);
    }
  }
  append_padding();
  return padded;
}

bool PlanKey::pad_like(const PaddedWords& earlier) {
  const auto fits = [&](const PaddedWords::Length& any) {
    const std::uint64_t length = words_[any.places[0]];
    return std::cmp_greater_equal(length, any.least) && std::cmp_less_equal(length, any.capacity) &&
           std::ranges::all_of(any.places, [&](std::size_t at) { return words_[at] == length; });
  };
  if (earlier.words != length_ || !std::ranges::all_of(earlier.lengths, fits)) return false;
  for (const auto& [least, capacity, places] : earlier.lengths) {
    padding_.push_back({static_cast<std::int64_t>(words_[places[0]]), capacity});
    for (const std::size_t place : places) words_[place] = padded_extent(capacity);
  }
  append_padding();
  return true;
}

void PlanKey::append_padding() {
  words_.resize(std::max(words_.size(), length_ + padding_.size()));
  for (const auto [length, capacity] : padding_) {
    words_[length_++] = ~static_cast<std::uint64_t>(capacity);  // Unlike any node's heading.
    variables_.offsets.push_back(length);
  }
}

void write_key(const passes::Program& program, KeyWriter& key) {
  Variables variables;
  std::vector<std::uint64_t> words;
  for (const passes::Value& value : program.values) {
    const Map* map = value.as<Map>();
    key.put(value.primitive.index(), map ? map->op : Op(), value.dtype, value.shape, value.input,
            value.ends_operation, value.operands.size());
    for (const passes::ValueId operand : value.operands) key.put(operand);
    words.resize(most_words);
    Writer writer(words.data(), variables);
    writer.write(value.primitive, value.operation);
    words.resize(static_cast<std::size_t>(writer.end() - words.data()));
    if (const auto* invoke = value.as<Invoke>()) append_key(*invoke->call, words);
    key.put(words.size());
    for (const std::uint64_t word : words) key.put(word);
  }
  for (const std::int64_t offset : variables.offsets) key.put(offset);
  for (const passes::ValueId output : program.outputs) key.put(output);
}

}  // namespace sinter::backend
