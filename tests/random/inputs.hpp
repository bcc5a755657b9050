// The leaves of programs: dtypes, shapes, numbers, and arrays from the host.
#pragma once

#include "tests/random/term.hpp"

namespace sinter::programs {

/// What an input holds. Sums of small integers and of quarters are exact in any order.
enum class Palette : std::uint8_t { small_integers, quarters, ordinary, special };

/// A dtype of one of the `kinds`, as for `Format::is_among`.
DType draw_dtype(Choices& choices, std::string_view kinds = "bifc");

/// Mostly tiny extents, and now and then one around a size at which kernels change.
std::size_t draw_extent(Choices& choices);
Sizes draw_shape(Choices& choices, std::size_t least_rank = 0, std::size_t most_rank = 4);

/// The shape of a grid, whose kernels are large for a device with a multiprocessor or two.
Sizes draw_grid(Choices& choices);

/// Any palette.
Palette draw_palette(Choices& choices);

/// A C++ number that `dtype` can hold. It changes between replays, and often equals another.
Term draw_number(Choices& choices, DType dtype);

/// An evaluated array, whose elements and perhaps alignment change between replays.
Term draw_input(Choices& choices, DType dtype, const Sizes& shape, Palette palette);

/// While it lives, each `draw_input` that this thread runs gives `swap` of its array.
class InputSwap {
 public:
  using Swap = std::function<Array(const void* identity, const Array&)>;

  explicit InputSwap(Swap swap) { current() = std::move(swap); }
  ~InputSwap() { current() = {}; }
  InputSwap(const InputSwap&) = delete;
  InputSwap& operator=(const InputSwap&) = delete;

  static Array of(const void* identity, const Array& input) {
    return current() ? current()(identity, input) : input;
  }

 private:
  static Swap& current() {
    thread_local Swap swap;
    return swap;
  }
};

/// An evaluated array of indices along an axis of this extent, negative ones too.
Term draw_indices(Choices& choices, const Sizes& shape, std::size_t extent);

/// The choices for which `draw_dtype` and then `draw_shape` give those of `like`.
Tape choices_for(const Tensor& like);

}  // namespace sinter::programs
