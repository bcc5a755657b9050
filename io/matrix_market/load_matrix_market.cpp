// Reading a sparse matrix from a Matrix Market file.
#include <algorithm>
#include <complex>
#include <limits>

#include <fmt/format.h>

#include <sinter/creation.hpp>
#include <sinter/sparse.hpp>

#include "io/bytes/error_context.hpp"
#include "io/matrix_market/market_header.hpp"
#include "io/text/encoding.hpp"
#include "io/zip/gzip.hpp"

namespace sinter::sparse {
namespace {

using namespace io::market;
using std::int64_t;
using Complex = std::complex<double>;

// How far a file may grow in memory: by this factor, or else up to these sizes.
constexpr int64_t most_growth = 100, ample_rows = 1 << 24, ample_bytes = 256 << 20;

// A row and a column, from 0.
using Place = std::pair<int64_t, int64_t>;

// Grows as lines are read, so that a count which the file only claims costs nothing.
template <class T>
class Entries {
 public:
  Entries(Lines& lines, const Header& header) : lines_(lines), header_(header) {
    for (int64_t done = 0; done < header.count; ++done) {
      if (!lines.next_of_data()) {
        throw FileError(fmt::format("it is truncated: it should have {} entries, but has {}",
                                    header.count, done));
      }
      header.format == Format::array ? read_element() : read_entry();
    }
    if (lines.next_of_data())
      lines.fail(fmt::format("the file goes on after the {} entries that it claims", header.count));
    require_no_entry_with_its_image();
  }

  Matrix matrix() const {
    return coo(from_host(values_), from_host(rows_), from_host(columns_),
               {header_.rows, header_.columns});
  }

 private:
  static constexpr bool is_complex = std::same_as<T, Complex>;

  bool is_skew() const { return header_.symmetry == Symmetry::skew_symmetric; }

  T value_at(std::size_t field) const {
    if constexpr (is_complex) {
      return {lines_.number<double>(field), lines_.number<double>(field + 1)};
    } else {
      return header_.field == Field::pattern ? 1 : lines_.number<T>(field);
    }
  }

  int64_t index_at(std::size_t field, std::string_view axis, int64_t extent) const {
    const auto index = lines_.number<int64_t>(field);
    if (index < 1 || index > extent)
      lines_.fail(fmt::format("{0} {1} is not among the {0}s from 1 to {2}", axis, index, extent));
    return index - 1;
  }

  void read_entry() {
    if (header_.field == Field::pattern) {
      lines_.require_fields(2, "a row and a column");
    } else if (is_complex) {
      lines_.require_fields(4, "a row, a column, and a real and an imaginary part");
    } else {
      lines_.require_fields(3, "a row, a column and a value");
    }
    const Place place{index_at(0, "row", header_.rows), index_at(1, "column", header_.columns)};
    add(place, value_at(2));
  }

  // An array goes down each column in turn, and its zeros are left out.
  void read_element() {
    lines_.require_fields(is_complex ? 2 : 1,
                          is_complex ? "a real and an imaginary part" : "one value");
    if (const T value = value_at(0); value != T{}) add(next_, value);
    auto& [row, column] = next_;
    if (++row < header_.rows) return;
    ++column;
    row = header_.symmetry == Symmetry::general ? 0 : column + is_skew();
  }

  void add(Place place, T value) {
    const auto [row, column] = place;
    keep(row, column, value);
    if (header_.symmetry != Symmetry::general && row != column) {
      keep(column, row, image_of(value));
      (row > column ? below_ : above_).emplace_back(std::minmax(row, column));
    } else if (is_skew() && value != T{}) {
      lines_.fail("a skew-symmetric matrix has only zeros on its diagonal");
    }
  }

  void keep(int64_t row, int64_t column, T value) {
    rows_.push_back(row);
    columns_.push_back(column);
    values_.push_back(value);
  }

  // What stands across the diagonal from a value.
  T image_of(T value) const {
    if constexpr (is_complex) {
      if (header_.symmetry == Symmetry::hermitian) return conj(value);
    }
    if (!is_skew()) return value;
    if constexpr (std::integral<T>) {
      if (std::is_signed_v<T> ? value == std::numeric_limits<T>::min() : value != 0)
        lines_.fail(
            fmt::format("the negative of {} does not fit {}", value, to_string(dtype_of<T>)));
    }
    return -value;
  }

  // A file that has both triangles would otherwise be read as twice what it means.
  void require_no_entry_with_its_image() {
    if (below_.empty()) return;
    std::ranges::sort(above_);
    for (const Place& place : below_) {
      if (!std::ranges::binary_search(above_, place)) continue;
      throw FileError(fmt::format(
          "it has entries at both ({0}, {1}) and ({1}, {0}), though by its symmetry one gives the "
          "other; keep one triangle, or say 'general' in the banner",
          place.second + 1, place.first + 1));
    }
  }

  Lines& lines_;
  const Header& header_;
  Place next_{is_skew(), 0};  // In an array.
  std::vector<int64_t> rows_, columns_;
  std::vector<T> values_;
  std::vector<Place> below_, above_;  // Those given beside a symmetry's diagonal, the lesser first.
};

std::string read_text(const std::filesystem::path& path, std::optional<int64_t> max_bytes) {
  std::error_code is_pipe;
  const std::uintmax_t size = file_size(path, is_pipe);
  const int64_t most = max_bytes.value_or(
      std::max(ample_bytes, is_pipe ? 0 : most_growth * static_cast<int64_t>(size)));
  std::optional bytes = io::read_expanded(path, most);
  if (!bytes)
    throw FileError(fmt::format("its text is over the limit of {} bytes; raise .max_bytes", most));
  return io::decode_text(std::move(*bytes),
                         "unpack it if it is an archive, or is compressed but not by gzip");
}

// Unlike a column, a row takes memory even if it is empty.
void check_rows(const Lines& lines, const Header& header, std::optional<int64_t> max_rows) {
  const int64_t most = max_rows.value_or(std::max(ample_rows, most_growth * header.count));
  if (header.rows <= most) return;
  lines.fail(fmt::format("{} rows are over the limit of {}, for {} entries; raise .max_rows",
                         header.rows, most, header.count));
}

}  // namespace

Matrix load_matrix_market(const std::filesystem::path& path, MatrixMarketOptions options) {
  if (options.max_rows.value_or(0) < 0 || options.max_bytes.value_or(0) < 0)
    throw ValueError("load_matrix_market: .max_rows and .max_bytes must not be negative");
  return io::on_file("load_matrix_market: cannot read", path, [&] {
    const std::string text = read_text(path, options.max_bytes);
    Lines lines(text);
    const Header header = read_header(lines);
    check_rows(lines, header, options.max_rows);
    switch (header.field) {
      case Field::integer: return Entries<int64_t>(lines, header).matrix();
      case Field::unsigned_integer: return Entries<std::uint64_t>(lines, header).matrix();
      case Field::complex: return Entries<Complex>(lines, header).matrix();
      default: return Entries<double>(lines, header).matrix();
    }
  });
}

}  // namespace sinter::sparse
