// Larger arrays made of smaller ones. These fuse into whatever reads them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// The arrays end to end along `axis`, in their common dtype. Their other extents must be equal.
Array concatenate(const std::vector<Array>& arrays, std::int64_t axis = 0);
/// The elements of all the arrays along one axis: `concatenate({a, b}, all_axes)`.
Array concatenate(const std::vector<Array>& arrays, AllAxes flattened);

/// Arrays of one shape side by side along a new `axis`.
Array stack(const std::vector<Array>& arrays, std::int64_t axis = 0);

/// The arrays end to end along axis 0, with vectors as rows.
Array vstack(const std::vector<Array>& arrays);
/// The arrays end to end along axis 1, or along the only axis of vectors.
Array hstack(const std::vector<Array>& arrays);
/// The arrays end to end along axis 2, after `atleast_3d`.
Array dstack(const std::vector<Array>& arrays);
/// The arrays end to end along axis 1, with vectors as columns.
Array column_stack(const std::vector<Array>& arrays);

/// One matrix from rows of smaller ones: `block({{a, b}, {c, d}})`. Leading axes are a batch.
Array block(const std::vector<std::vector<Array>>& rows);

/// `a` followed by `values` along `axis`; both are flattened if there is no axis.
Array append(const Array& a, const Operand& values, std::optional<std::int64_t> axis = {});

/// `a` laid out `repeats` times along each axis, counting axes from the last.
Array tile(const Array& a, const Shape& repeats);

/// The elements in row-major order, repeated or cut to fill `shape`; zeros if there are none.
Array resize(const Array& a, const Shape& shape);

/// Each element `count` times along `axis`; in row-major order if there is no axis.
Array repeat(const Array& a, std::int64_t count, std::optional<std::int64_t> axis = {});
/// Each element as many times as its own count.
Array repeat(const Array& a, const std::vector<std::int64_t>& counts,
             std::optional<std::int64_t> axis = {});
/// The same with counts in an array, which it evaluates and waits for.
Array repeat(const Array& a, const Array& counts, std::optional<std::int64_t> axis = {});

/// The elements moved `shift` places along `axes`, wrapping round; in row-major order by default.
Array roll(const Array& a, std::int64_t shift, const Axes& axes = all_axes);
/// The same with a shift for each of `axes`; one shift or one axis serves for all.
Array roll(const Array& a, const std::vector<std::int64_t>& shifts, const Axes& axes);

/// What `pad` puts in the margin.
enum class PadMode : std::uint8_t {
  constant,   ///< `PadOptions::value`.
  edge,       ///< The nearest element.
  reflect,    ///< A mirror image about the edge element.
  symmetric,  ///< A mirror image that repeats the edge element.
  wrap,       ///< The far side of the array.
};

/// Options of `pad`.
struct PadOptions {
  PadMode mode = PadMode::constant;
  Scalar value = 0;
};

/// The margin at each end of one axis.
struct PadWidth {
  PadWidth(std::int64_t at_start, std::int64_t at_end) : before(at_start), after(at_end) {}
  std::int64_t before;
  std::int64_t after;
};

/// `a` with a margin of `width` on every side.
Array pad(const Array& a, std::int64_t width, const PadOptions& options = {});
/// `a` with its own margins for each axis, or one pair for all: `pad(a, {{1, 0}, {2, 2}})`.
Array pad(const Array& a, const std::vector<PadWidth>& widths, const PadOptions& options = {});

}  // namespace sinter
#pragma GCC visibility pop
