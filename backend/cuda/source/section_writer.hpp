#pragma once

#include <functional>
#include <set>

#include "backend/cuda/source/addressing.hpp"
#include "backend/cuda/source/phases.hpp"
#include "passes/schedule/vectorize_loads.hpp"

namespace sinter::cuda {

/// How one thread runs a section: for each of its items `i`, and each lane `l` of that item's
/// chunk.
struct SectionShape {
  int items = 0;              ///< 0 for a section that has no loop over items.
  int lanes = 0;              ///< 0 for one that has no loop over lanes.
  bool ragged = false;        ///< Only the `valid` lanes count.
  std::string position = {};  ///< Item `i`'s chunk, as an expression.
  std::string in_range = {};  ///< Any condition on that position, `at`.
  std::string may_act = {};   ///< A condition on stores and reports of faults.
  std::string may_take = {};  ///< A condition on the elements that reductions take in.
  bool evicts = false;        ///< Its vectors are of no further use to the cache.
  /// Fills shared memory for the section, while its other loads are in flight.
  std::function<void()> stage_in = {};
  std::function<void()> write_coordinates = {};           ///< Declares those that follow from `at`.
  std::function<void()> write_lane_coordinates = {};      ///< Likewise for each flat lane.
  std::function<std::string(passes::Ref)> state_of = {};  ///< What a reduction adds to.
  std::function<std::string(passes::Ref)> result_of = {};  ///< The value of an outcome.
  /// What a scan takes for an absent element.
  std::function<std::string(passes::Ref)> identity_of = {};
  /// Scans a result, which holds its operand, in place.
  std::function<void(passes::Ref)> write_scan = {};
  /// The statement that keeps a store's value for the caller, or nothing to let the store happen.
  std::function<std::string(passes::Ref)> hold_back = {};
};

/// The variable that holds an instruction's result.
std::string variable(passes::Ref ref);

/// Writes a kernel's instructions as statements. In scope must be a coordinate `c<axis>` for each
/// axis that they use, and for a ragged schedule the `valid` lanes.
class SectionWriter {
 public:
  SectionWriter(KernelText& text, Addressing& addressing,
                const std::vector<passes::Section>& sections);

  /// Writes a section phase by phase.
  void write(const passes::Section& section, const SectionShape& shape);

  /// Writes `statement(element)` for each element that a reduction has just taken in.
  void revisit(passes::Ref reduce, const SectionShape& shape,
               const std::function<std::string(std::string_view)>& statement);

  /// Declares the partials that a store adds to, and writes them to the array's row `share`.
  void declare_partials(passes::Ref store);
  void store_partials(passes::Ref store, const SectionShape& shape);

  /// Declares a result that the caller assigns, and returns it as the target of that assignment.
  std::string declare_result(passes::Ref ref, const SectionShape& shape);

  /// How a result is read, and a way to say that for one which the caller has computed.
  const std::string& name_of(passes::Ref ref) const { return names_[ref]; }
  void bind(passes::Ref ref, std::string name) { names_[ref] = std::move(name); }

 private:
  void declare(const std::vector<Phase>& phases, const SectionShape& shape);
  void write_collective(passes::Ref ref, const SectionShape& shape);
  void write_phase(const Phase& phase, const SectionShape& shape);
  template <class Body>
  void for_each_item(const SectionShape& shape, Body&& body);
  void write_draws(passes::Ref ref);
  void write_transfers(const Phase& accesses, const SectionShape& shape);
  void write_transfer(passes::Ref ref, const SectionShape& shape, bool whole);
  void write_statement(passes::Ref ref, const SectionShape& shape);
  void write_take(passes::Ref ref, const SectionShape& shape);
  void store_in_run(passes::Ref ref, const SectionShape& shape);
  void write_store(passes::Ref ref, const SectionShape& shape);
  std::string expression(passes::Ref ref, const SectionShape& shape);
  std::string load(passes::Ref ref, const SectionShape& shape);
  std::string bound(passes::Ref ref, const SectionShape& shape);
  std::string lane_pointer(passes::Ref ref, const SectionShape& shape);
  std::string element(passes::Ref ref, const SectionShape& shape);
  std::optional<std::string> factors(const passes::Instruction& sum, passes::Ref term) const;
  std::optional<passes::Ref> rounded_by(const passes::Instruction& widening) const;
  std::optional<passes::Ref> counted_flag(passes::Ref reduce) const;
  std::string in_use(passes::Ref ref, const SectionShape& shape) const;
  bool ignores_absent_lanes(passes::Ref ref) const;
  bool draws_together(passes::Ref ref, const SectionShape& shape) const;
  bool is_collective(passes::Ref ref) const { return cuda::is_collective(kernel_, schedule_, ref); }
  bool moves_chunks(passes::Ref ref, const SectionShape& shape) const;

  KernelText& text_;
  const passes::Kernel& kernel_;
  const passes::GpuSchedule& schedule_;
  Signature& signature_;
  SourceWriter& out_;
  Addressing& addressing_;
  passes::Table<passes::Ref, bool> outlives_section_;
  passes::Table<passes::Ref, int> users_;
  passes::Table<passes::Ref, std::string> names_;  // How each result is read at item `i`, lane `l`.
  std::map<passes::Ref, passes::VectorLoad> vector_loads_;  // Of the section.
  std::set<passes::Ref> vectors_loaded_;
  Phase phase_;
};

}  // namespace sinter::cuda
