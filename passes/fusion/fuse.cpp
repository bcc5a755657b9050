#include "passes/fusion/fuse.hpp"

#include <algorithm>
#include <map>

#include "passes/fusion/choose_roots.hpp"
#include "passes/fusion/dependencies.hpp"
#include "passes/fusion/hazards.hpp"
#include "passes/fusion/use.hpp"
#include "passes/ir/budget.hpp"
#include "passes/ir/capacity.hpp"

namespace sinter::passes {
namespace {

constexpr std::size_t siblings_remembered = 4;

// Takes the roots in program order, and joins each to the groups that it saves most traffic with.
class Fuser {
 public:
  Fuser(const Program& program, const Options& options, const Hardware& hardware)
      : program_(program),
        options_(options),
        hardware_(hardware),
        roots_(choose_roots(program, options)),
        hazards_(program),
        must_store_(program.values.size()),
        owner_(program.values.size()),
        readers_(program.values.size()) {
    for (const ValueId id : program.values.ids()) {
      must_store_[id] =
          roots_.reasons[id] == Reason::requested || roots_.reasons[id] == Reason::for_library ||
          roots_.reasons[id] == Reason::from_library || roots_.reasons[id] == Reason::written_to;
      if (program[id].in_place) readers_before_write_[program[id].operands[0]];
    }
  }

  Fusion run() {
    for (const ValueId id : program_.values.ids()) {
      if (roots_.reasons[id] != Reason::none && !is<graph::Result>(program_[id].primitive)) add(id);
    }
    Fusion fusion{{}, std::move(roots_), must_store_};
    for (const GroupId id : dependencies_.order()) {
      if (groups_[id].members.empty()) continue;
      for (const Read& read : groups_[id].reads) {
        if (owner_[read.source] && owner_[read.source] != id) fusion.stored[read.source] = true;
      }
      fusion.groups.push_back(std::move(groups_[id]));
    }
    return fusion;
  }

 private:
  // A root to share a kernel with: either one that is read, or one that reads the same array.
  struct Partner {
    ValueId root;
    bool is_producer;
    std::int64_t bytes_saved;
  };

  void add(ValueId root) {
    const GroupId id = groups_.add(make_group(program_, roots_, root, hazards_.are_possible()));
    dependencies_.add();
    for (const Member& member : groups_[id].members) owner_[member.value] = id;
    for (const Read& read : groups_[id].reads) {
      if (const auto producer = owner_[read.source]) dependencies_.connect(*producer, id);
      const auto readers = readers_before_write_.find(read.source);
      if (readers != readers_before_write_.end()) readers->second.push_back(root);
    }
    if (program_[root].in_place) {
      for (const ValueId reader : readers_before_write_.at(program_[root].operands[0])) {
        dependencies_.connect(owner_[reader].value(), id);
      }
    }
    if (groups_[id].stands_alone) return;
    for (const Partner& partner : partners(root, groups_[id])) {
      const Reason refusal = try_merge(root, partner);
      if (partner.is_producer && refusal != Reason::none && !must_store_[partner.root]) {
        roots_.reasons[partner.root] = refusal;
      }
    }
    if (!is<graph::Reduce, graph::PartialReduce, graph::Scan>(program_[root].primitive)) return;
    // What just joined the reduction may read values that have one element a row, and now fit.
    for (const Read& read : std::vector(groups_[owner_[root].value()].reads)) {
      if (read.reader != root && owner_[read.source]) try_merge(root, {read.source, true, 0});
    }
  }

  std::vector<Partner> partners(ValueId root, const Group& group) {
    std::vector<ValueId> sources = group.generated;
    for (const Read& read : group.reads) sources.push_back(read.source);
    std::ranges::sort(sources);
    sources.erase(std::unique(sources.begin(), sources.end()), sources.end());

    std::vector<Partner> found;
    for (const ValueId source : sources) {
      const std::int64_t bytes = program_[source].bytes();
      if (owner_[source] && source != root) found.push_back({source, true, 2 * bytes});
      if (!options_.fuse) continue;
      std::vector<ValueId>& readers = readers_[first_of_its_kind(source)];
      for (const ValueId reader : readers) found.push_back({reader, false, bytes});
      if (readers.size() == siblings_remembered) readers.pop_back();
      readers.insert(readers.begin(), root);
    }
    // Producers come first whatever their size, since joining one can spare a value from memory.
    std::ranges::stable_sort(found, std::greater{}, [](const Partner& partner) {
      return std::pair(partner.is_producer, partner.bytes_saved);
    });
    return found;
  }

  // One kernel's partials count as one array, so that another kernel adds them all up.
  ValueId first_of_its_kind(ValueId source) const {
    if (!is<graph::PartialReduce>(program_[source].primitive)) return source;
    return partials_in(program_, groups_[owner_[source].value()]).front();
  }

  Reason try_merge(ValueId root, const Partner& partner) {
    GroupId host_id = owner_[partner.root].value();
    GroupId guest_id = owner_[root].value();
    if (host_id == guest_id) return Reason::none;
    if (groups_[host_id].stands_alone) return roots_.reasons[partner.root];
    if (partner.is_producer && is<graph::PartialReduce>(program_[partner.root].primitive))
      return Reason::partials;
    // Products that share only a small operand would all be alive at once, and gain nothing.
    if (!partner.is_producer && program_[root].is_unguarded && sweeps(program_[root]) &&
        program_[root].bytes() > partner.bytes_saved)
      return Reason::over_budget;
    if (!options_.fuse && program_[partner.root].ends_operation) return Reason::unfused;
    if (groups_[host_id].weight + groups_[guest_id].weight > budget::weight_per_kernel) {
      return Reason::over_budget;
    }
    if (std::ssize(groups_[host_id].members) >= budget::arrays_per_kernel &&
        program_[root].in_place)
      return Reason::over_budget;
    if (groups_[guest_id].domain.reduces && !groups_[host_id].domain.reduces) {
      std::swap(host_id, guest_id);
    }

    const Group& original = groups_[guest_id];
    std::optional pair = over_one_domain(groups_[host_id], original);
    if (!pair) return Reason::different_extents;
    auto& [host, guest] = *pair;
    if (!partner.is_producer && original.domain != groups_[host_id].domain &&
        !share_a_read(host, guest)) {
      return Reason::other_element;
    }
    if (original.domain.reduces && traversal(program_, original) != traversal(program_, host)) {
      return Reason::different_direction;
    }
    Group merged = joined(std::move(host), std::move(guest));
    if (!partials_fit(merged)) return Reason::over_budget;
    if (hazards_.in(merged)) return Reason::read_before_write;
    if (const Reason objection = objection_to(merged); objection != Reason::none) return objection;
    if (dependencies_.may_separate(host_id, guest_id)) return Reason::cycle;

    for (const Member& member : original.members) owner_[member.value] = host_id;
    groups_[host_id] = std::move(merged);
    groups_[guest_id] = {};
    dependencies_.contract(host_id, guest_id);
    return Reason::none;
  }

  std::optional<std::pair<Group, Group>> over_one_domain(const Group& host,
                                                         const Group& guest) const {
    const bool may_widen = !host.domain.reduces && host.domain != guest.domain;
    if (const auto common =
            may_widen ? common_extents(program_, host.domain.extents, guest.domain.extents)
                      : std::nullopt) {
      std::optional<Group> wide_host = widened(program_, host, {*common});
      std::optional<Group> wide_guest = widened(program_, guest, {*common});
      if (wide_host && wide_guest) return std::pair(std::move(*wide_host), std::move(*wide_guest));
    }
    std::optional<Group> restated = restate(guest, host.domain, program_.lengths);
    if (!restated) return std::nullopt;
    return std::pair(host, std::move(*restated));
  }

  static bool share_a_read(const Group& a, const Group& b) {
    const auto same = [](const Read& x, const Read& y) {
      return x.source == y.source && x.address == y.address;
    };
    return std::ranges::find_first_of(a.reads, b.reads, same) != a.reads.end() ||
           std::ranges::find_first_of(a.generated, b.generated) != a.generated.end();
  }

  // A kernel deals its rows into shares in only one way, and cannot also chain a scan's blocks.
  bool partials_fit(const Group& group) const {
    const std::vector<ValueId> partials = partials_in(program_, group);
    const auto differs = [&](ValueId id) {
      return program_[id].shape != program_[partials[0]].shape;
    };
    const auto scans = [&](const Member& any) {
      return is<graph::Scan>(program_[any.value].primitive);
    };
    return partials.empty() ||
           (std::ssize(partials) <= budget::partials_per_kernel &&
            std::ranges::none_of(partials, differs) && std::ranges::none_of(group.members, scans));
  }

  Reason objection_to(const Group& group) const {
    struct Follows {
      int reductions = 0;  // One after another.
      bool scan = false;
    };
    std::map<ValueId, Follows> follows;
    std::vector<ValueId> arrays;
    for (const Read& read : group.reads) {
      const Member* source = find_member(group, read.source);
      if (!source || program_[read.source].in_place) {
        arrays.push_back(read.source);
        continue;
      }
      // A value stays in a register only if the point that computes it is the one that needs it.
      const graph::Primitive& primitive = program_[read.source].primitive;
      if (read.address != source->position || is<graph::PartialReduce>(primitive))
        return Reason::other_element;
      int& reductions = follows[read.reader].reductions;
      reductions = std::max(
          reductions, follows[read.source].reductions + (is<graph::Reduce>(primitive) ? 1 : 0));
      if (reductions >= budget::sweeps_per_kernel) return Reason::over_budget;
      follows[read.reader].scan |= is<graph::Scan>(primitive) || follows[read.source].scan;
    }

    bool needs_whole_rows = false;
    Lines lines{.rows = group.domain.rows(), .length = group.domain.row_length(), .itemsize = 0};
    for (const Member& member : group.members) {
      if (must_store_[member.value]) arrays.push_back(member.value);
      const Value& value = program_[member.value];
      const bool sweeps = is<graph::Reduce>(value.primitive) || value.size() > group.domain.rows();
      needs_whole_rows |= (sweeps && follows[member.value].reductions > 0) ||
                          (is<graph::Scan>(value.primitive) && follows[member.value].scan);
      lines.scanned |= is<graph::Scan>(value.primitive);
      if (is<graph::Reduce, graph::Scan>(value.primitive) && lines.itemsize == 0) {
        lines.itemsize = stored_itemsize(program_, program_[value.operands[0]]);
      }
    }
    std::ranges::sort(arrays);
    if (std::unique(arrays.begin(), arrays.end()) - arrays.begin() > budget::arrays_per_kernel) {
      return Reason::over_budget;
    }
    if (!needs_whole_rows) return Reason::none;
    lines.traversal = traversal(program_, group);
    return suits_whole_rows(lines, hardware_) ? Reason::none : Reason::split_reduction;
  }

  const Program& program_;
  const Options& options_;
  const Hardware& hardware_;
  Roots roots_;
  Hazards hazards_;
  PerValue<bool> must_store_;
  PerValue<std::optional<GroupId>> owner_;
  PerValue<std::vector<ValueId>> readers_;  // The latest roots to read each value.
  std::map<ValueId, std::vector<ValueId>> readers_before_write_;
  Table<GroupId, Group> groups_;
  Dependencies dependencies_;
};

}  // namespace

Fusion fuse(const Program& program, const Options& options, const Hardware& hardware) {
  return Fuser(program, options, hardware).run();
}

}  // namespace sinter::passes
