#include "passes/fusion/dependencies.hpp"

#include <algorithm>
#include <iterator>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/topological_sort.hpp>
#include <boost/range/iterator_range.hpp>

#include "passes/ir/table.hpp"

namespace sinter::passes {

// Edges point from a consumer to its producers.
struct Dependencies::Graph
    : boost::adjacency_list<boost::setS, boost::vecS, boost::bidirectionalS> {
  auto producers(std::size_t group) const {
    return boost::make_iterator_range(boost::adjacent_vertices(group, *this));
  }
  auto consumers(std::size_t group) const {
    return boost::make_iterator_range(boost::inv_adjacent_vertices(group, *this));
  }

  // Searches downstream, where little has been built yet.
  bool may_reach_indirectly(std::size_t from, std::size_t to) const {
    constexpr std::size_t most_searched = 128;
    std::vector<std::size_t> found{from};
    for (std::size_t next = 0; next < found.size(); ++next) {
      for (const std::size_t consumer : consumers(found[next])) {
        if (consumer == to && next == 0) continue;
        if (consumer == to || found.size() > most_searched) return true;
        if (std::ranges::find(found, consumer) == found.end()) found.push_back(consumer);
      }
    }
    return false;
  }
};

Dependencies::Dependencies() : graph_(std::make_unique<Graph>()) {}

Dependencies::~Dependencies() = default;

GroupId Dependencies::add() { return static_cast<GroupId>(boost::add_vertex(*graph_)); }

void Dependencies::connect(GroupId producer, GroupId consumer) {
  if (producer != consumer) boost::add_edge(number(consumer), number(producer), *graph_);
}

bool Dependencies::may_separate(GroupId a, GroupId b) const {
  return graph_->may_reach_indirectly(number(a), number(b)) ||
         graph_->may_reach_indirectly(number(b), number(a));
}

void Dependencies::contract(GroupId kept, GroupId absorbed) {
  for (const std::size_t group : graph_->producers(number(absorbed))) connect(GroupId(group), kept);
  for (const std::size_t group : graph_->consumers(number(absorbed))) connect(kept, GroupId(group));
  boost::clear_vertex(number(absorbed), *graph_);
}

std::vector<GroupId> Dependencies::order() const {
  std::vector<std::size_t> finished;
  boost::topological_sort(static_cast<const Graph::adjacency_list&>(*graph_),
                          std::back_inserter(finished));
  std::vector<GroupId> groups(finished.size());
  std::ranges::transform(finished, groups.begin(),
                         [](std::size_t group) { return GroupId(group); });
  return groups;
}

}  // namespace sinter::passes
