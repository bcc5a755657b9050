// Numbers as reports and errors give them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sinter::passes {

/// Such as "1 step" or "2 steps".
std::string counted(std::size_t count, std::string_view noun);

/// A count of bytes in the binary unit that suits it, such as "1.5 MiB".
std::string describe_bytes(std::int64_t bytes);

/// A time in the unit that suits it, such as "12.5 us".
std::string describe_seconds(double seconds);

}  // namespace sinter::passes
