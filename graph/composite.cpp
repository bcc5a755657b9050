#include "graph/composite.hpp"

namespace sinter::graph {

std::vector<Array> apply_composite(std::shared_ptr<const Composite> composite,
                                   const std::vector<Array>& operands) {
  std::vector<Array> plain(operands.size());
  std::ranges::transform(operands, plain.begin(), unwatched);
  std::vector<Array> results = composite->forward(plain);
  if (std::ranges::any_of(results, is_watched)) {
    fail<ValueError>(
        "a function that has its own rule has captured an array that is being differentiated or "
        "mapped, of which the rule knows nothing; make that array one of its inputs");
  }
  // `forward` may have given a node that others have seen.
  for (Array& result : results)
    result = make_node(Reshape{}, result.dtype(), result.shape(), {result});
  record({.name = ApiScope::name(), .composite = std::move(composite)}, operands, results);
  return results;
}

}  // namespace sinter::graph
