// Arrays cut along one axis: into pieces, to put entries in or take them out, and to subtract
// neighbours.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <variant>
#include <vector>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// Where to split an axis: `3` is into three pieces, and `{3}` is before position 3.
class Sections {
 public:
  using Value = std::variant<std::int64_t, std::vector<std::int64_t>>;

  /// A number of pieces.
  template <Integer T>
  Sections(T count) : value_(detail::to_index(count)) {}

  /// The positions at which the pieces after the first start, in braces or in a container.
  Sections(std::initializer_list<std::int64_t> positions) : value_(std::vector(positions)) {}
  template <Integer T>
  Sections(std::initializer_list<T> positions) : value_(list_of(positions)) {}
  template <IntegerRange Range>
  Sections(const Range& positions) : value_(list_of(positions)) {}

  /// The count or the positions.
  const Value& value() const { return value_; }

 private:
  template <class Range>
  static std::vector<std::int64_t> list_of(const Range& positions) {
    return std::get<Subscript::List>(Subscript(positions).value()).indices;
  }

  Value value_;
};

/// `a` in pieces along `axis`. A count must divide the extent.
std::vector<Array> split(const Array& a, const Sections& sections, std::int64_t axis = 0);
/// The same for any count: the first pieces are one longer than the rest.
std::vector<Array> array_split(const Array& a, const Sections& sections, std::int64_t axis = 0);

/// `split` along axis 0 of two or more.
std::vector<Array> vsplit(const Array& a, const Sections& sections);
/// `split` along axis 1, or along the only axis of a vector.
std::vector<Array> hsplit(const Array& a, const Sections& sections);
/// `split` along axis 2.
std::vector<Array> dsplit(const Array& a, const Sections& sections);

/// The entries along `axis`, each without that axis. It undoes `stack`.
std::vector<Array> unstack(const Array& a, std::int64_t axis = 0);

/// `a` with `values` put in before `positions` along `axis`; flattened if there is no axis.
/// Positions in an array are evaluated and waited for.
Array insert(const Array& a, const Subscript& positions, const Operand& values,
             std::optional<std::int64_t> axis = {});

/// NumPy's `delete`: `a` without the entries at `positions` along `axis`; flattened if there is no
/// axis. Positions in an array are evaluated and waited for.
Array erase(const Array& a, const Subscript& positions, std::optional<std::int64_t> axis = {});

/// Options of `diff` and `ediff1d`. A number or a 0-d array stands for one entry along the axis.
struct DiffOptions {
  std::optional<Operand> prepend = {};  ///< Entries to put before the array first.
  std::optional<Operand> append = {};   ///< Entries to put after the array first.
};

/// Each entry along `axis` less the one before it, `n` times over. Booleans give whether they
/// differ.
Array diff(const Array& a, std::int64_t n = 1, std::int64_t axis = -1,
           const DiffOptions& options = {});
/// The same once, along the last axis.
Array diff(const Array& a, const DiffOptions& options);

/// `diff` of the elements in row-major order. Here the margins are put round the differences.
Array ediff1d(const Array& a, const DiffOptions& options = {});

/// Options of `trim_zeros`.
struct TrimOptions {
  bool front = true;  ///< Trim the start of each axis.
  bool back = true;   ///< Trim its end.
  Axes axes = all_axes;
};

/// `a` without the entries at the ends of its axes that are all zero. Evaluates and waits.
Array trim_zeros(const Array& a, const TrimOptions& options = {});

}  // namespace sinter
#pragma GCC visibility pop
