// The calls of the picking and grouping cases.
#include <sinter/sinter.hpp>

#include "tests/reference/call_table.hpp"

namespace sinter::reference {
namespace {

Array stacked(const MatrixIndices& both) { return stack({both.rows, both.columns}); }

BitOrder bit_order(const std::string& word) {
  return word == "big" ? BitOrder::big : BitOrder::little;
}

Array call_select(const Arguments& a) {
  return select({a.array(0), a.array(1)}, {a.operand(2), a.operand(3)}, a.operand(4));
}

Array call_choose(const Arguments& a) {
  using enum IndexMode;
  const std::string& mode = a.words.at(1);
  return choose(a.array(0), a.arrays_from(2),
                mode == "raise"  ? raise
                : mode == "wrap" ? wrap
                                 : clip);
}

Array call_ediff1d(const Arguments& a) {
  DiffOptions options;
  if (a.is_given(1)) options.prepend = a.operand(1);
  if (a.is_given(2)) options.append = a.operand(2);
  return ediff1d(a.array(0), options);
}

Array call_trim_zeros(const Arguments& a) {
  const std::string& ends = a.words.at(1);
  return trim_zeros(a.array(0), {.front = ends != "b", .back = ends != "f", .axes = a.axes(2)});
}

// The range, if there is one, is that of every coordinate.
HistogramddOptions binning(const Arguments& a, std::size_t ndim) {
  HistogramddOptions options{.weights = a.optional_array(2), .density = a.flag(3)};
  if (a.is_given(4)) options.range.assign(ndim, Interval(-a.real(4), a.real(4)));
  return options;
}

std::vector<Operand> bins(const Arguments& a) {
  std::vector<Operand> each;
  for (std::size_t i = 5; a.has(i); ++i) each.push_back(a.operand(i));
  return each;
}

Array call_histogramdd(const Arguments& a) {
  const Array points = a.array(1);
  auto [counts, all] =
      histogramdd(points, bins(a), binning(a, static_cast<std::size_t>(points.shape(-1))));
  all.insert(all.begin(), counts);
  return a.one_of(all);
}

Array call_histogram2d(const Arguments& a) {
  const auto [counts, x, y] = histogram2d(a.array(1)(0), a.array(1)(1), bins(a), binning(a, 2));
  return a.one_of({counts, x, y});
}

Array call_unique_along(const Arguments& a) {
  const auto [values, firsts, inverse, counts] = unique_all(a.array(1), a.integer(2));
  return a.one_of({values, firsts, inverse, counts});
}

// clang-format off
#define TRIANGLE(f) OP(#f, stacked(f(a.integer(0), a.integer(1), a.optional_axis(2)))), \
                    OP(#f "_from", stacked(f##_from(a.array(0), a.integer(1))))
#define PAIR(f) OP(#f, f(a.array(0), a.array(1)))

const CallTable table{
    OP("sliding_window_view", sliding_window_view(a.array(0), a.shape(1), a.axes(2))),
    OP("indices", indices(a.shape(0), a.dtype(1))), TRIANGLE(tril_indices), TRIANGLE(triu_indices),
    OP("diag_indices", stack(diag_indices(a.integer(0), static_cast<int>(a.integer(1))))),
    OP("diag_indices_from", stack(diag_indices_from(a.array(0)))), UNARY(argwhere),
    OP("select", call_select(a)), OP("choose", call_choose(a)), BINARY(heaviside),
    OP("block", block({{a.array(0), a.array(1)}, a.arrays_from(2)})),
    OP("resize", resize(a.array(0), a.shape(1))),
    OP("ediff1d", call_ediff1d(a)), OP("trim_zeros", call_trim_zeros(a)),
    OP("geomspace", geomspace(a.scalar(0), a.scalar(1), a.integer(2), {.endpoint = a.flag(3), .dtype = a.optional_dtype(4)})),
    UNARY(bitwise_count),
    OP("packbits", packbits(a.array(0), {.axis = a.optional_axis(1), .bitorder = bit_order(a.words.at(2))})),
    OP("unpackbits", unpackbits(a.array(0), {.axis = a.optional_axis(1), .count = a.optional_axis(2), .bitorder = bit_order(a.words.at(3))})),

    OP("lexsort", lexsort(a.arrays_from(1), a.integer(0))),
    OP("digitize", digitize(a.operand(0), a.array(1), {.right = a.flag(2)})),
    PAIR(union1d), PAIR(intersect1d), PAIR(setdiff1d), PAIR(setxor1d),
    OP("unique.along", call_unique_along(a)),
    OP("histogramdd", call_histogramdd(a)), OP("histogram2d", call_histogram2d(a)),
    OP("histogram_bin_edges", histogram_bin_edges(a.array(0), a.integer(1))),
};
// clang-format on

}  // namespace
}  // namespace sinter::reference
