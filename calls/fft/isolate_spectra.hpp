#pragma once

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// Gives each transform to real numbers an operand that nothing else reads, since the libraries
/// overwrite it. One that is computed only for the transform is not copied.
bool isolate_spectra(passes::Program& program, const Options& options,
                     const passes::Hardware& hardware);

}  // namespace sinter::calls
