#include "backend/cuda/source/custom_source.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace sinter::cuda {
namespace {

using graph::CustomFunction;

std::string_view plain_type(DType dtype) {
  constexpr std::string_view integers[] = {"bool",
                                           "signed char",
                                           "short",
                                           "int",
                                           "long long",
                                           "unsigned char",
                                           "unsigned short",
                                           "unsigned",
                                           "unsigned long long"};
  if (dtype <= uint64) return integers[static_cast<std::size_t>(dtype)];
  return dtype == float32 ? "float" : "double";
}

std::vector<const CustomFunction*> functions_in(const passes::Kernel& kernel) {
  std::vector<const CustomFunction*> all;
  for (const passes::Instruction& any : kernel.code) {
    if (any.custom && std::ranges::find(all, any.custom) == all.end()) all.push_back(any.custom);
  }
  return all;
}

}  // namespace

// The number tells apart ops of one name, and keeps "exp" from hiding the exp that it calls.
std::string custom_name(const passes::Kernel& kernel, const CustomFunction& function) {
  const std::vector<const CustomFunction*> all = functions_in(kernel);
  return fmt::format("custom{}_{}", std::ranges::find(all, &function) - all.begin(), function.name);
}

// The expression has its own lines, so that it may end in a comment.
std::string custom_definition(const CustomFunction& function, std::string_view name) {
  std::vector<std::string> parameters;
  parameters.reserve(function.parameters.size());
  for (const std::string& parameter : function.parameters) {
    parameters.push_back(
        fmt::format("{} {}", plain_type(function.dtypes[parameters.size()]), parameter));
  }
  return fmt::format("__device__ inline {} {}({}) {{\n  return (\n      {}\n  );\n}}\n\n",
                     plain_type(function.dtypes.back()), name, fmt::join(parameters, ", "),
                     function.expression);
}

std::string custom_definitions(const passes::Kernel& kernel) {
  std::string text;
  for (const CustomFunction* function : functions_in(kernel))
    text += custom_definition(*function, custom_name(kernel, *function));
  return text;
}

}  // namespace sinter::cuda
