#pragma once

#include <type_traits>

#include <sinter/dtype.hpp>

#include "graph/scalar/types.hpp"

namespace sinter::graph {

/// Calls `visitor` with a `std::type_identity` of the C++ type that stores `dtype`.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  using std::type_identity;
  switch (dtype) {
    case bool_: return visitor(type_identity<bool>{});
    case int8: return visitor(type_identity<scalar::i8>{});
    case int16: return visitor(type_identity<scalar::i16>{});
    case int32: return visitor(type_identity<scalar::i32>{});
    case int64: return visitor(type_identity<scalar::i64>{});
    case uint8: return visitor(type_identity<scalar::u8>{});
    case uint16: return visitor(type_identity<scalar::u16>{});
    case uint32: return visitor(type_identity<scalar::u32>{});
    case uint64: return visitor(type_identity<scalar::u64>{});
    case float16: return visitor(type_identity<scalar::f16>{});
    case bfloat16: return visitor(type_identity<scalar::bf16>{});
    case float32: return visitor(type_identity<scalar::f32>{});
    case float64: return visitor(type_identity<scalar::f64>{});
    case complex64: return visitor(type_identity<scalar::c64>{});
    case complex128: break;
  }
  return visitor(type_identity<scalar::c128>{});
}

}  // namespace sinter::graph
