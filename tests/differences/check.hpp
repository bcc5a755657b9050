// Holds derivatives against central differences, in float64 and complex128.
#pragma once

#include <random>
#include <string>

#include <sinter/gradients.hpp>

namespace sinter::testing {

/// Pseudo-random numbers from −1 to 1, in each part.
Array random_like(const Array& like, std::mt19937_64& source);

/// `a` in double precision, with its elements finite, of moderate size, and no two alike.
Array made_ordinary(const Array& a, std::mt19937_64& source);

/// How the transforms of a function fared.
struct Finding {
  std::string fault = {};  ///< Empty if there is none.
  bool is_smooth = true;   ///< Otherwise the differences say nothing, and nothing was compared.
};

/// Compares `jvp` with differences along a random direction, and `vjp` with both.
Finding check_derivatives(const ArrayFunction& f, const Arrays& inputs);

/// The same for a `vjp` of `f`, which tries its second derivatives.
Finding check_second_derivatives(const ArrayFunction& f, const Arrays& inputs);

/// Compares `vmap` of `f`, and the `vjp` of that, with calls of `f` one by one.
Finding check_mapping(const ArrayFunction& f, const Arrays& inputs);

}  // namespace sinter::testing
