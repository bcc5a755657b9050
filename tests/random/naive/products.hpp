// Matrix products, with the meaning of the library's functions of the same names.
#pragma once

#include "tests/random/naive/tensor.hpp"

namespace sinter::naive {

/// Of matrices, or batches of them, that have one dtype.
Tensor matmul(const Tensor& a, const Tensor& b);

/// `alpha` and `beta` are numbers that keep the dtype.
Tensor gemm(const Tensor& a, const Tensor& b, const Tensor& c, const Tensor& alpha,
            const Tensor& beta);

/// The factors have one dtype with `x`, and are matrices or have its batch.
Tensor kron_matvec(const std::vector<Tensor>& factors, const Tensor& x);

}  // namespace sinter::naive
