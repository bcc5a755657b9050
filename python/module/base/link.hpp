// How one of Python's arrays was taken from another, so that a write can be put back.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include <sinter/array.hpp>

namespace sinter::python {

class Variable;

/// A variable's place among those that are parts of one another. It outlives the variable while a
/// part needs it, so that a write to `a[0][1]` still finds its way to `a`.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link();

  /// This part of the whole.
  virtual Array take(const Array& from) const { return from; }
  /// Replaces this part of the whole.
  virtual void put(Array& into, const Array& part) const { into = part; }

  /// Throws if no write may be made, whatever else is alive.
  virtual void require_writable() const {}

  /// It is a reshape, which in NumPy is a view only if the strides allow.
  bool depends_on_strides = false;

  /// It only picks elements, and so does to their positions what it does to them.
  bool only_picks = true;

  // These belong to whoever holds the GIL.
  Variable* variable = nullptr;
  std::shared_ptr<Link> whole;
  std::size_t depth = 0;               ///< At least the number of links outside it.
  std::uint64_t version_of_whole = 0;  ///< When the part was last taken from it.
};

/// A variable as it was when a call began, from which parts can be taken without the GIL.
struct Whole {
  Array value;
  std::shared_ptr<Link> link;
  std::uint64_t version;
  bool is_part = false;
};

/// A value that is about to become a variable. With a link, writes to it reach the whole.
struct Part {
  Array value;
  std::shared_ptr<Link> link = nullptr;
  /// If it is 0-d, NumPy would have given a number, which `+=` replaces and does not change.
  bool is_result = false;
};

/// What `link` takes from `whole`.
Part part_of(const Whole& whole, std::shared_ptr<Link> link);

/// The same with the link's two functions.
Part part_of(const Whole& whole, std::function<Array(const Array&)> take,
             std::function<void(Array&, const Array&)> put);

/// A part that cannot be written to while the whole lives, for the reason given.
Part read_only_part(const Whole& whole, Array value, const char* reason);

/// The same for a part of something that is no variable.
Part read_only(Array value, const char* reason);

/// Throws unless NumPy would have made a view at each link, from the outermost in. That counts as
/// row-major, whatever earlier writes have made of it.
void require_views(const Array& outermost, std::span<const Link* const> links);

/// One link that does what those do, in one gather or scatter.
std::shared_ptr<Link> joined(const Array& outermost, std::span<const Link* const> links);

}  // namespace sinter::python
