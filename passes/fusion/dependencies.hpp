#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace sinter::passes {

enum class GroupId : std::uint32_t {};

/// Which groups must run before which. The graph library stays behind this header.
class Dependencies {
 public:
  Dependencies();
  ~Dependencies();
  Dependencies(const Dependencies&) = delete;
  Dependencies& operator=(const Dependencies&) = delete;

  /// Adds a group that depends on nothing yet. Groups are numbered from 0.
  GroupId add();

  /// Records that `consumer` reads what `producer` writes.
  void connect(GroupId producer, GroupId consumer);

  /// Whether some third group may have to run between the two. The search is bounded, to keep
  /// planning linear, and answers yes when it gives up.
  bool may_separate(GroupId a, GroupId b) const;

  /// Hands all of `absorbed`'s dependencies to `kept`, leaving it with none.
  void contract(GroupId kept, GroupId absorbed);

  /// All groups, each just after what it needs, so that intermediate values are short-lived.
  std::vector<GroupId> order() const;

 private:
  struct Graph;
  std::unique_ptr<Graph> graph_;
};

}  // namespace sinter::passes
