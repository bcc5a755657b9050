#include "graph/composite.hpp"

namespace sinter::graph {

std::vector<Array> apply_composite(std::shared_ptr<const Composite> composite,
                                   const std::vector<Array>& operands) {
  std::vector<Array> plain(operands.size());
  std::ranges::transform(operands, plain.begin(), unwatched);
  std::vector<Array> results = composite->forward(plain);
  if (std::ranges::any_of(results, is_watched))
    refuse_derivative("it depends on an array of which its rule knows nothing");
  return record_composite(std::move(composite), operands, std::move(results));
}

std::vector<Array> record_composite(std::shared_ptr<const Composite> composite,
                                    const std::vector<Array>& operands,
                                    std::vector<Array> results) {
  for (Array& result : results) result = alias_of(result);
  record({.name = ApiScope::name(), .composite = std::move(composite)}, operands, results);
  return results;
}

}  // namespace sinter::graph
