#pragma once

#include <set>
#include <string>

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// Gives cuDNN a large batch-norm with its channels last, if only elementwise work reads the
/// result. That work moves them back for nothing, and the quicker engine repays the first move.
passes::Program move_channels_last(passes::Program program, const Options& options,
                                   const passes::Hardware& hardware,
                                   std::set<std::string>& remarks);

}  // namespace sinter::calls
