#include "calls/sort/call.hpp"

namespace sinter::calls {

Types Sort::results(const Types& operands) const {
  return {{how.gives_positions ? int64 : operands[0].dtype, operands[0].shape}};
}

void Sort::write_key(KeyWriter& key) const {
  const auto& [gives_positions, descending, radix_bits] = how;
  key.put(gives_positions, descending, radix_bits);
}

std::vector<const Routine*> Sort::routines() const {
  return {&sort_on_cpu, &sort_by_radix, &sort_by_merging};
}

SortStep::SortStep(const CallSite& site)
    : sort(site.call<Sort>().how),
      dtype(site.operand(0).dtype),
      lines(site.value.shape[0]),
      length(site.value.shape[1]),
      source(site.operand_at(0)),
      result(site.id) {}

std::string describe(const SortStep& step) {
  return fmt::format("{} line{} of {}", step.lines, step.lines > 1 ? "s" : "", step.length);
}

}  // namespace sinter::calls
