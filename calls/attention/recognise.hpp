#pragma once

#include <set>
#include <string>

#include "calls/vocabulary.hpp"

namespace sinter::calls {

/// Makes one call of each attention that is written by hand, or remarks on why it cannot.
passes::Program recognise_attention(passes::Program program, const Options& options,
                                    const passes::Hardware& hardware,
                                    std::set<std::string>& remarks);

}  // namespace sinter::calls
