#include <map>

#include <sinter/histogram.hpp>
#include <sinter/order.hpp>
#include <sinter/quantile.hpp>
#include <sinter/sets.hpp>

#include "tests/reference/call_table.hpp"

namespace sinter::reference {
namespace {

TopkResult call_topk(const Arguments& a) {
  return topk(a.array(0), a.integer(1), a.axes(2), {.smallest = a.flag(3)});
}

Array call_searchsorted(const Arguments& a) {
  const Side side = a.words.at(2) == "left" ? Side::left : Side::right;
  return searchsorted(a.array(0), a.operand(1), {.side = side, .sorter = a.optional_array(3)});
}

Levels levels(const Arguments& a) { return a.is_array(1) ? Levels(a.array(1)) : Levels(a.real(1)); }

QuantileOptions ranking(const Arguments& a) {
  using enum QuantileMethod;
  const std::map<std::string, QuantileMethod> methods{{"linear", linear},
                                                      {"lower", lower},
                                                      {"higher", higher},
                                                      {"nearest", nearest},
                                                      {"midpoint", midpoint}};
  return {.keepdims = a.flag(4), .method = methods.at(a.words.at(3))};
}

HistogramResult call_histogram(const Arguments& a) {
  HistogramOptions options{.weights = a.optional_array(2), .density = a.flag(3)};
  if (a.has(4)) options.range = Interval(a.real(4), a.real(5));
  return a.is_array(1) ? histogram(a.array(0), a.array(1), options)
                       : histogram(a.array(0), a.integer(1), options);
}

// clang-format off
#define SORT(f) OP(#f, f(a.array(0), a.axes(1), {.descending = a.flag(2)}))
#define PART(f, part) OP(#f "." #part, f(a.array(0)).part)
#define MEDIAN(f) OP(#f, f(a.array(0), a.axes(1), {.keepdims = a.flag(2)}))
#define QUANTILE(f) OP(#f, f(a.array(0), levels(a), a.axes(2), ranking(a)))

const CallTable table{
    SORT(sort), SORT(argsort),
    OP("topk.values", call_topk(a).values), OP("topk.indices", call_topk(a).indices),
    OP("searchsorted", call_searchsorted(a)),
    OP("isin", isin(a.operand(0), a.operand(1), {.invert = a.flag(2)})),
    UNARY(unique), UNARY(unique_values), PART(unique_counts, values), PART(unique_counts, counts),
    PART(unique_inverse, values), PART(unique_inverse, inverse_indices), PART(unique_all, values),
    PART(unique_all, indices), PART(unique_all, inverse_indices), PART(unique_all, counts),
    MEDIAN(median), MEDIAN(nanmedian),
    QUANTILE(quantile), QUANTILE(nanquantile), QUANTILE(percentile), QUANTILE(nanpercentile),
    OP("bincount", bincount(a.array(0), {.weights = a.optional_array(1), .minlength = a.integer(2)})),
    OP("histogram.counts", call_histogram(a).counts), OP("histogram.edges", call_histogram(a).edges),
};
// clang-format on

}  // namespace
}  // namespace sinter::reference
