// Matrices that store only some of their elements, and their products with arrays.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include <sinter/array.hpp>

namespace sinter::calls {
struct SparseParts;
}

#pragma GCC visibility push(default)
namespace sinter::sparse {

/// A matrix in compressed rows. It is a value that never changes, and copies are cheap. Its stored
/// elements are its *entries*, and those that share a row and a column add up.
class Matrix {
 public:
  /// A float64 matrix of shape `(0, 0)`.
  Matrix();
  // A move is a copy, so that it leaves a matrix behind.
  Matrix(const Matrix&) = default;
  Matrix& operator=(const Matrix&) & = default;
  ~Matrix() = default;

  /// The numbers of rows and of columns.
  Shape shape() const;
  /// One of the two; a negative axis counts from the end.
  std::int64_t shape(std::int64_t axis) const;
  /// The type of the elements.
  DType dtype() const;
  /// Where the matrix lives.
  Device device() const;
  /// The number of entries, with any zeros and repeats among them.
  std::int64_t nnz() const;

  /// The value of each entry, row after row.
  Array values() const;
  /// The column of each entry. Indices are int32 if the extents and `nnz()` fit, and else int64.
  Array columns() const;
  /// Where each row's entries start, and then `nnz()`.
  Array row_starts() const;
  /// The row of each entry, which is computed from `row_starts()`.
  Array rows() const;

  /// The matrix with other `values()`, of any dtype. Its indices are not checked again.
  Matrix with_values(const Array& values) const;
  /// The entries converted to `dtype`.
  Matrix astype(DType dtype) const;
  /// The matrix on `device`. If that is another device, this waits and copies.
  Matrix to(Device device) const;

 private:
  friend struct calls::SparseParts;

  explicit Matrix(std::shared_ptr<const calls::SparseParts> parts) : parts_(std::move(parts)) {}

  std::shared_ptr<const calls::SparseParts> parts_;
};

/// The matrix whose row `i` has the entries from `row_starts[i]` up to `row_starts[i + 1]`, in any
/// order of columns. A bad index throws `IndexError` when a result is read.
Matrix csr(const Array& values, const Array& columns, const Array& row_starts, const Shape& shape);

/// The matrix with each value at its row and column, in any order. Repeats add up. A bad index
/// throws `IndexError` when a result is read. The entries are sorted by row, and then by column.
Matrix coo(const Array& values, const Array& rows, const Array& columns, const Shape& shape);

/// The nonzero elements of a dense matrix, NaN among them. Evaluates and waits.
Matrix from_dense(const Array& a);

/// All the elements, zeros included.
Array to_dense(const Matrix& a);

/// The matrix with rows and columns exchanged. The first call sorts the entries, and `a` keeps the
/// result.
Matrix transpose(const Matrix& a);

/// The elements `offset` above the main diagonal.
Array diagonal(const Matrix& a, std::int64_t offset = 0);

/// The product with a vector, a dense matrix or a batch of them, which is dense.
Array matmul(const Matrix& a, const Array& x);
/// The same with the dense operand first, by way of `transpose(a)`.
Array matmul(const Array& x, const Matrix& a);

/// Options of `load_matrix_market`, which replace its limits on what a small file may take.
struct MatrixMarketOptions {
  /// If left out, 2^24 or 100 for each entry, whichever is more.
  std::optional<std::int64_t> max_rows = {};
  /// Of the text, once expanded. If left out, 256 MiB or 100 times the file, whichever is more.
  /// A pipe gets 256 MiB.
  std::optional<std::int64_t> max_bytes = {};
};

/// Reads a Matrix Market file, which may be gzipped, onto the default device. A file that is
/// damaged is a `FileError` that gives the line.
Matrix load_matrix_market(const std::filesystem::path& path, MatrixMarketOptions options = {});

}  // namespace sinter::sparse
#pragma GCC visibility pop
