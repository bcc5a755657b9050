// The text of the files that precede each kernel, which the build embeds. A call declares
// its own likewise.
#pragma once

#include <string_view>

namespace sinter::cuda::prelude {

extern const std::string_view types;
extern const std::string_view real;
extern const std::string_view complex;
extern const std::string_view combiners;
extern const std::string_view order;
extern const std::string_view random;
extern const std::string_view gaussian;
extern const std::string_view fitted;
extern const std::string_view gamma;
extern const std::string_view incomplete;
extern const std::string_view bessel;
extern const std::string_view variates;
extern const std::string_view prelude;
extern const std::string_view merging;
extern const std::string_view revisiting;
extern const std::string_view cluster;
extern const std::string_view scan;
extern const std::string_view staging;
extern const std::string_view division;
extern const std::string_view indexing;
extern const std::string_view drawing;
extern const std::string_view parts;
extern const std::string_view tiles;
extern const std::string_view tally;
extern const std::string_view patches;

}  // namespace sinter::cuda::prelude
