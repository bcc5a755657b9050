#include "tests/random/inputs.hpp"

#include <bit>
#include <cstring>

#include <fmt/core.h>

#include <sinter/creation.hpp>
#include <sinter/manipulation.hpp>

namespace sinter::programs {
namespace {

using naive::format_of;
using naive::Wide;

// The plainest first, where shrinking leads, and the usual ones more than once.
constexpr DType dtypes[] = {float32, float32, float32,  float32,   float32,   float32, float32,
                            float32, int32,   int32,    int32,     float64,   float64, int64,
                            bool_,   int8,    int16,    uint8,     uint16,    uint32,  uint64,
                            float16, float16, bfloat16, complex64, complex128};

template <class T>
T any_of(std::mt19937_64& source, std::initializer_list<T> items) {
  return items.begin()[source() % items.size()];
}

// From `-reach` to `reach`.
Wide within(std::mt19937_64& source, std::size_t reach) {
  return static_cast<Wide>(source() % (2 * reach + 1)) - static_cast<Wide>(reach);
}

Wide draw_integer(std::mt19937_64& source, DType dtype, Palette palette) {
  const naive::Format& format = format_of(dtype);
  if (dtype == bool_) return source() % 2;
  if (palette == Palette::ordinary) return naive::value_of(source(), dtype);
  if (palette == Palette::special && source() % 3 == 0)
    return any_of<Wide>(source,
                        {format.lowest, format.lowest + 1, format.highest - 1, format.highest});
  const Wide small = within(source, palette == Palette::quarters ? 40 : 4);
  return format.lowest < 0 ? small : std::abs(small);
}

Wide draw_part(std::mt19937_64& source, DType dtype, Palette palette) {
  const naive::Format& format = format_of(dtype);
  if (!format.is_inexact()) return draw_integer(source, dtype, palette);
  if (palette == Palette::ordinary) return naive::converted(within(source, 30'000) / 10'000, dtype);
  if (palette == Palette::special && source() % 4 == 0) {
    const Wide size = any_of<Wide>(source, {0, 0, NAN, INFINITY, format.tiniest, format.highest,
                                            format.tiniest / format.epsilon, 1 + format.epsilon});
    return source() % 2 == 0 ? size : -size;
  }
  return palette == Palette::quarters ? within(source, 20) / 4 : within(source, 4);
}

std::vector<std::byte> bytes_of(const Tensor& a, std::size_t before, std::size_t after) {
  const DType part = naive::part_dtype(a.dtype);
  const std::size_t width = static_cast<std::size_t>(a.format().bits) / 8;
  const std::size_t parts = part == a.dtype ? 1 : 2;
  // Ones around the elements, which are valid in any dtype, show a read that strays.
  std::vector<std::byte> bytes((before + a.size() + after) * parts * width, std::byte{1});
  for (std::size_t i = 0; i < a.size() * parts; ++i) {
    const naive::Element& x = a.elements[i / parts];
    const std::uint64_t bits = naive::bits_of(i % parts == 0 ? x.re.low : x.im.low, part);
    std::memcpy(&bytes[(before * parts + i) * width], &bits, width);
  }
  return bytes;
}

// A length is padded only while the arrays in memory keep their sizes.
Sizes with_room_to_drift(Sizes shape) {
  for (std::size_t& extent : shape) extent = extent > 1 ? std::bit_ceil(extent + 10) - 1 : extent;
  return shape;
}

// The elements as the corner of a larger array.
Term upload_in_corner(Tensor value, const std::string& text) {
  const Sizes room = with_room_to_drift(value.shape);
  const std::vector<std::byte> own = bytes_of(value, 0, 0);
  const std::size_t width = own.size() / value.size();
  std::vector<std::byte> bytes(naive::count_of(room) * width, std::byte{1});
  naive::for_each_point(value.shape, [&](const Sizes& at) {
    std::size_t place = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) place = place * room[axis] + at[axis];
    std::memcpy(&bytes[place * width], &own[value.position(at) * width], width);
  });
  std::vector<Subscript> corner;
  for (const std::size_t extent : value.shape) corner.emplace_back(Slice{0, extent});
  Term::Build build = [=, dtype = value.dtype](const Variables&) {
    return from_bytes(bytes, room, dtype)(corner);
  };
  return {fmt::format("{} /* the corner of {} */", text, braced(room)), std::move(value),
          std::move(build)};
}

// Some arrays are cut from a longer one, which has the same length in every replay.
Term upload(Choices& choices, Tensor value) {
  constexpr std::size_t most_listed = 24;
  const std::size_t spare = choices.theme() != Theme::lengths && choices.chance(25) ? 8 : 0;
  const std::size_t offset = spare > 0 ? choices.varied(spare + 1) : 0;
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < std::min(value.size(), most_listed); ++i)
    texts.push_back(spelled(value.elements[i], value.dtype));
  std::string text = fmt::format(
      "from_host({{{}{}}}, {}, {}{})", listed(texts), value.size() > most_listed ? ", …" : "",
      braced(value.shape), spelled(value.dtype),
      spare > 0 ? fmt::format(" /* after {} other elements */", offset) : "");
  if (choices.theme() == Theme::lengths && value.size() > 1 &&
      naive::count_of(with_room_to_drift(value.shape)) <= Tensor::most_elements)
    return upload_in_corner(std::move(value), text);
  Term::Build build = [=, bytes = bytes_of(value, offset, spare - offset), shape = value.shape,
                       dtype = value.dtype, size = value.size()](const Variables&) {
    if (spare == 0) return from_bytes(bytes, shape, dtype);
    return sinter::reshape(from_bytes(bytes, {size + spare}, dtype)(Slice{offset, offset + size}),
                           shape);
  };
  return {std::move(text), std::move(value), std::move(build)};
}

// Some have enough points for an interior on the emulator, and the rest on the small CPU.
Sizes grid_of_rank(std::mt19937_64& source, std::size_t rank) {
  Sizes shape =
      rank == 1 ? any_of<Sizes>(source, {{300}, {2200}, {4200}})
      : rank == 2
          ? any_of<Sizes>(source,
                          {{16, 17}, {48, 48}, {18, 128}, {130, 18}, {66, 66}, {3, 800}, {700, 3}})
          : any_of<Sizes>(
                source,
                {{17, 16, 17}, {3, 28, 28}, {28, 28, 3}, {2, 47, 48}, {18, 2, 64}, {4, 16, 16}});
  for (std::size_t& extent : shape) extent += source() % 2 == 0 ? 0 : source() % 4;
  return shape;
}

std::mt19937_64 draw_source(Choices& choices) {
  return std::mt19937_64(choices.varied(1 << 20, 80));
}

}  // namespace

DType draw_dtype(Choices& choices, std::string_view kinds) {
  std::vector<DType> fitting;
  std::ranges::copy_if(dtypes, std::back_inserter(fitting),
                       [&](DType dtype) { return format_of(dtype).is_among(kinds); });
  const DType drawn = fitting[choices.below(fitting.size())];
  if (choices.theme() != Theme::gradients) return drawn;
  if (format_of(drawn).kind == Kind::complex) return complex128;
  return format_of(float64).is_among(kinds) && drawn != bool_ && drawn != int64 ? float64 : drawn;
}

// It is recorded as one less, and 0 last, so that shrinking does not lead to empty arrays.
std::size_t draw_extent(Choices& choices) {
  constexpr std::size_t bound = Tensor::most_elements;
  const std::size_t less_one = choices.below(bound, [](std::mt19937_64& source) {
    const std::size_t dice = source() % 1000;
    if (dice < 10) return bound - 1;
    if (dice < 885)
      return any_of<std::size_t>(source, {1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 12}) - 1;
    const std::size_t near =
        dice < 985   ? any_of<std::size_t>(source, {16, 32, 32, 64, 128})
        : dice < 997 ? any_of<std::size_t>(source, {256, 512, 1024, 1024})
                     : any_of<std::size_t>(source, {4096, 8192, 20'000, 66'000, 140'000});
    return near - source() % 3;
  });
  return choices.drifted((less_one + 1) % bound);
}

Sizes draw_shape(Choices& choices, std::size_t least_rank, std::size_t most_rank) {
  constexpr std::size_t rank_weights[] = {1, 6, 12, 5, 1, 1};
  Sizes shape(std::clamp(choices.weighted(rank_weights), least_rank, most_rank));
  for (std::size_t& extent : shape) extent = draw_extent(choices);
  // The longest axis stays, at the cost of the others.
  const std::size_t longest = shape.empty() ? 0 : std::ranges::max(shape);
  const std::size_t most = std::clamp<std::size_t>(5 * longest, 9000, Tensor::most_elements);
  for (std::size_t axis = 0; naive::count_of(shape) > most; axis = (axis + 1) % shape.size()) {
    if (&shape[axis] != &*std::ranges::max_element(shape)) shape[axis] = (shape[axis] + 1) / 2;
  }
  return shape;
}

// It is recorded as `draw_shape` would, so that shrinking may put any shape in its place.
Sizes draw_grid(Choices& choices) {
  constexpr std::size_t rank_weights[] = {0, 2, 10, 6, 0, 0};
  Sizes shape(choices.weighted(rank_weights));
  Sizes drawn;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = 1 + choices.below(Tensor::most_elements, [&](std::mt19937_64& source) {
      if (drawn.empty()) drawn = grid_of_rank(source, shape.size());
      return drawn[axis] - 1;
    });
  }
  return shape;
}

Palette draw_palette(Choices& choices) {
  constexpr std::size_t weights[] = {4, 2, 2, 2};
  return static_cast<Palette>(choices.weighted(weights));
}

Term draw_number(Choices& choices, DType dtype) {
  const naive::Format& format = format_of(dtype);
  if (dtype == bool_) return Term(choices.varied(2) == 0);
  const bool is_plain = !choices.chance(30);
  if (format.kind == Kind::integer) {
    const Wide pool[] = {
        2, 1, 0, 3, format.lowest < 0 ? -1.0L : 5, 7, format.highest, format.lowest};
    const Wide x = pool[choices.varied(is_plain ? 5 : std::size(pool))];
    return Term(x < 0 ? Scalar(static_cast<std::int64_t>(x))
                      : Scalar(static_cast<std::uint64_t>(x)));
  }
  constexpr double pool[] = {2, 1, 0.5, -1, 0, 3, -0.0, 0.1, -2.5, INFINITY, NAN, 1e30, 1e-40};
  const double x = pool[choices.varied(is_plain ? 5 : std::size(pool))];
  if (format.kind == Kind::floating) return Term(x);
  return Term(std::complex(x, pool[choices.varied(5)]));
}

Term draw_input(Choices& choices, DType dtype, const Sizes& shape, Palette palette) {
  std::mt19937_64 source = draw_source(choices);
  const DType part = naive::part_dtype(dtype);
  Tensor value(dtype, shape);
  for (naive::Element& x : value.elements) {
    // In a long array special values are sparse, or every sum would be NaN.
    const bool is_spared = palette == Palette::special && source() % value.size() > 32;
    const Palette own = is_spared ? Palette::small_integers : palette;
    x.re = naive::Range::exactly(draw_part(source, part, own));
    if (part != dtype) x.im = naive::Range::exactly(draw_part(source, part, own));
  }
  const auto input = std::make_shared<const Term>(upload(choices, std::move(value)));
  return {input->text(), input->value(),
          [input](const Variables& v) { return InputSwap::of(input.get(), (*input)(v)); }};
}

Term draw_indices(Choices& choices, const Sizes& shape, std::size_t extent) {
  const DType narrow = choices.one_of({int64, int32, int32, uint32, int16, uint8});
  Tensor value(static_cast<Wide>(extent) <= format_of(narrow).highest ? narrow : int64, shape);
  const bool from_either_end = value.format().lowest < 0 && choices.chance(50);
  std::mt19937_64 source = draw_source(choices);
  for (naive::Element& x : value.elements) {
    const auto index = static_cast<Wide>(source() % (from_either_end ? 2 * extent : extent));
    x.re = naive::Range::exactly(from_either_end ? index - static_cast<Wide>(extent) : index);
  }
  return upload(choices, std::move(value));
}

Tape choices_for(const Tensor& like) {
  Tape tape{static_cast<std::size_t>(std::ranges::find(dtypes, like.dtype) - dtypes), like.rank()};
  for (const std::size_t extent : like.shape)
    tape.push_back((extent == 0 ? Tensor::most_elements : extent) - 1);
  return tape;
}

}  // namespace sinter::programs
