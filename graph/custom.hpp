#pragma once

#include <string>
#include <vector>

#include <sinter/custom_op.hpp>

namespace sinter::graph {

/// A user's elementwise op. Equal ones are one object, which lasts as long as the process.
struct CustomFunction {
  std::string name;
  std::vector<std::string> parameters;
  std::string expression;
  std::vector<DType> dtypes;    ///< The parameters', and then the result's.
  detail::AnyFunction on_cpu;   ///< It may be null.
  detail::CustomLoop cpu_loop;  ///< Applies `on_cpu` to each element.

  friend bool operator==(const CustomFunction&, const CustomFunction&) = default;
};

}  // namespace sinter::graph
