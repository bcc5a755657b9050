// What a `sparse::Matrix` points to.
#pragma once

#include <mutex>

#include <sinter/sparse.hpp>

namespace sinter::calls {

/// A value that is made when it is first needed. Threads that ask at once may each make it, and all
/// get the first.
template <class T>
class OnDemand {
 public:
  template <class Make>
  T get(const Make& make) const {
    std::unique_lock lock(mutex_);
    if (value_) return *value_;
    lock.unlock();  // Making it evaluates, which takes other locks.
    T made = make();
    lock.lock();
    return value_ ? *value_ : value_.emplace(std::move(made));
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

/// Where the entries lie. Matrices that differ only in their values share it. Its indices are safe
/// to follow even if those that it was made from were bad, and they then rest on a failed check.
struct SparsePattern : std::enable_shared_from_this<SparsePattern> {
  /// A pattern, and the place that each of its entries had before they were sorted.
  struct Sorted {
    std::shared_ptr<const SparsePattern> pattern;
    Array order;
  };

  /// Each of these takes safe indices, and starts evaluating what it gives.
  static std::shared_ptr<const SparsePattern> of_rows(const Shape& shape, const Array& columns,
                                                      const Array& row_starts);
  static Sorted of_entries(const Shape& shape, const Array& rows, const Array& columns);
  Sorted transposed() const;

  /// The row of each entry.
  Array rows() const;
  /// `a`, resting on the check of the row starts, for where no entry leads to that.
  Array resting_on_rows(const Array& a) const;
  /// The product of the matrix that has these values with a dense matrix of their dtype.
  Array times(const Array& values, const Array& x) const;

  Shape shape;
  Array columns, row_starts;
  Array splits;  ///< As in merge_path.cuh.
  OnDemand<Sorted> transposition = {};
};

struct SparseParts {
  /// Starts evaluating the values, so that no product computes or copies them again.
  static sparse::Matrix make(Array values, std::shared_ptr<const SparsePattern> pattern,
                             std::weak_ptr<const SparseParts> original = {});
  static const SparseParts& of(const sparse::Matrix& matrix) { return *matrix.parts_; }

  static sparse::Matrix transpose(const sparse::Matrix& matrix);

  Array values;
  std::shared_ptr<const SparsePattern> pattern;
  OnDemand<sparse::Matrix> transposition = {};
  std::weak_ptr<const SparseParts> original = {};  ///< What it is the transpose of.
};

/// The values in the order of a sorted pattern, as a matrix.
sparse::Matrix with_sorted(const Array& values, const SparsePattern::Sorted& sorted);

}  // namespace sinter::calls
