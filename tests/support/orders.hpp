// Sorts and selections against the standard library's.
#pragma once

#include "tests/support/samples.hpp"

namespace sinter::testing {

/// Rows of `dtype` in no order, with ties and, for floats, both zeros, infinities and NaNs.
Array jumbled(std::int64_t rows, std::int64_t length, DType dtype);

/// Expects `sort` and `argsort` of the rows of a real matrix to be those of `std::stable_sort`.
void expect_sorts(const Array& rows, bool descending);

/// The same of `topk`.
void expect_topk(const Array& rows, std::int64_t k, bool smallest);

}  // namespace sinter::testing
