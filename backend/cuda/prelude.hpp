// The text of the files that precede each kernel, which the build embeds.
#pragma once

#include <string_view>

namespace sinter::cuda::prelude {

extern const std::string_view types;
extern const std::string_view real;
extern const std::string_view complex;
extern const std::string_view combiners;
extern const std::string_view prelude;

}  // namespace sinter::cuda::prelude
