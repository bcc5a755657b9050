#pragma once

#include <list>
#include <map>
#include <memory>

#include "backend/runtime/executable.hpp"
#include "backend/runtime/plan_key.hpp"

namespace sinter::backend {

/// An executable, and what it does to the nodes of any walk with the structure that it was made
/// for.
struct PreparedPlan : std::enable_shared_from_this<PreparedPlan> {
  /// A node that is given one of the outputs.
  struct Result {
    std::uint32_t place;
    std::uint32_t output;
    std::optional<std::uint32_t> donor = {};  ///< The place of a node whose buffer it takes over.
  };

  /// The arguments are the executable's.
  PreparedPlan(passes::Plan plan, std::unique_ptr<const graph::Guards> guards, Device device,
               Backend& backend)
      : executable(std::move(plan), std::move(guards), device, backend) {}

  Executable executable;
  std::vector<Result> results;              ///< By place.
  std::vector<passes::Survivor> survivors;  ///< They may be computed again.
  bool shares_pending_nodes = false;        ///< Another evaluation may settle some of them.
};

/// One device's recent plans. Its lock guards it.
class PlanCache {
 public:
  /// The most nodes of all the graphs whose plans are kept, and so of any one.
  static constexpr std::size_t most_nodes = 1 << 16;

  /// A plan with the key's structure that accepts its variables, or null.
  const PreparedPlan* find(const PlanKey& key);

  /// How many plans have the key's structure.
  std::size_t count(const PlanKey& key) const { return by_structure_.count(key.structure()); }

  /// Keeps the plan of a graph of `nodes`, and forgets those that have gone unused for longest.
  void add(const PlanKey& key, std::size_t nodes, std::shared_ptr<const PreparedPlan> plan);

 private:
  using Structure = std::span<const std::uint64_t>;

  // Keys mostly differ early, so comparing them is quicker than hashing one.
  struct InAnyOrder {
    bool operator()(Structure a, Structure b) const;
  };

  struct Entry {
    std::vector<std::uint64_t> structure;
    std::size_t nodes;
    std::shared_ptr<const PreparedPlan> plan;
    std::uint64_t last_use;
  };
  using Index = std::multimap<Structure, std::list<Entry>::iterator, InAnyOrder>;

  void forget(Index::iterator found);

  std::list<Entry> by_age_;
  Index by_structure_;
  std::size_t nodes_ = 0;
  std::uint64_t uses_ = 0;
};

}  // namespace sinter::backend
