// What comes after the header in a `.npy` file.
#pragma once

#include <sinter/array.hpp>

#include "io/bytes/source.hpp"
#include "io/npy/npy_header.hpp"

namespace sinter::io {

/// Reads the elements that `header` describes onto the default device.
Array read_npy_elements(Source& source, const NpyHeader& header);

}  // namespace sinter::io
