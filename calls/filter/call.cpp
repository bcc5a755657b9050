#include "calls/filter/call.hpp"

namespace sinter::calls {

std::vector<const Routine*> Filter::routines() const { return {&filter_on_cpu, &filter_on_gpu}; }

std::string describe_filter(const CallSite& site) {
  const auto& filter = site.call<Filter>();
  return fmt::format("{} results of {} taps, in shares of {}", filter.count, site.operand(1).size(),
                     filter.share);
}

}  // namespace sinter::calls
