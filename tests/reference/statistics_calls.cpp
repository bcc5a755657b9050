#include <sinter/nan_statistics.hpp>
#include <sinter/scan.hpp>
#include <sinter/statistics.hpp>

#include "tests/reference/call_table.hpp"

namespace sinter::reference {
namespace {

ReduceOptions reducing(const Arguments& a) {
  return {.keepdims = a.flag(2), .dtype = a.optional_dtype(3)};
}

VarianceOptions spreading(const Arguments& a) {
  return {.keepdims = a.flag(2), .ddof = a.has(3) ? static_cast<int>(a.integer(3)) : 0};
}

Array call_cov(const Arguments& a) {
  const CovarianceOptions options{.rowvar = a.flag(2),
                                  .ddof = static_cast<int>(a.integer(3)),
                                  .fweights = a.optional_array(4),
                                  .aweights = a.optional_array(5),
                                  .dtype = a.optional_dtype(6)};
  return a.is_array(1) ? cov(a.array(0), a.array(1), options) : cov(a.array(0), options);
}

Array call_corrcoef(const Arguments& a) {
  const CorrelationOptions options{.rowvar = a.flag(2), .dtype = a.optional_dtype(3)};
  return a.is_array(1) ? corrcoef(a.array(0), a.array(1), options) : corrcoef(a.array(0), options);
}

// clang-format off
#define REDUCE(f) OP(#f, f(a.array(0), a.axes(1), reducing(a)))
#define REDUCE_AS(f) OP(#f ".as", f(a.array(0), a.axes(1), reducing(a)))
#define END(f, end) OP(#f "." #end, f(a.array(0), a.axes(1), reducing(a)).end)
#define SPREAD(f) OP(#f, f(a.array(0), a.axes(1), spreading(a)))
#define SCAN(f) OP(#f, f(a.array(0), a.optional_axis(1)))
#define CUMULATIVE(f) OP(#f, f(a.array(0), a.optional_axis(1), {.include_initial = a.flag(2), .dtype = a.optional_dtype(3)}))

const CallTable table{
    REDUCE(rms), REDUCE(ptp), REDUCE(count_nonzero), END(minmax, min), END(minmax, max),
    REDUCE_AS(sum), REDUCE_AS(prod), REDUCE_AS(mean), REDUCE_AS(min), REDUCE_AS(max),
    REDUCE_AS(argmin), REDUCE_AS(argmax), REDUCE_AS(any), REDUCE_AS(all),
    CUMULATIVE(cumulative_sum), CUMULATIVE(cumulative_prod),
    OP("average", average(a.array(0), a.axes(1), {.weights = a.optional_array(2), .keepdims = a.flag(3)})),
    OP("cov", call_cov(a)), OP("corrcoef", call_corrcoef(a)),

    REDUCE(nansum), REDUCE(nanprod), REDUCE(nanmin), REDUCE(nanmax), REDUCE(nanargmin),
    REDUCE(nanargmax), REDUCE(nanmean), REDUCE(nanrms), REDUCE(nanptp), END(nanminmax, min),
    END(nanminmax, max), SPREAD(nanvar), SPREAD(nanstddev),
    SCAN(nancumsum), SCAN(nancumprod), SCAN(nancummin), SCAN(nancummax),
};
// clang-format on

}  // namespace
}  // namespace sinter::reference
