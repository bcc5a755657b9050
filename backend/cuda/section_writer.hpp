#pragma once

#include <functional>

#include "backend/cuda/signature.hpp"
#include "backend/cuda/source_writer.hpp"

namespace sinter::cuda {

/// How one thread runs a section: for each of its items `i`, and each lane `l` of that item's
/// chunk.
struct SectionShape {
  int items = 0;                                 ///< 0 for a section that has no loop over items.
  int lanes = 0;                                 ///< 0 for one that has no loop over lanes.
  std::string position = {};                     ///< Item `i`'s chunk, as an expression.
  std::string in_range = {};                     ///< A condition on that position, `at`.
  std::string may_store = {};                    ///< A condition that stores must meet.
  std::function<void()> write_coordinates = {};  ///< Declares those that follow from `at`.
  std::function<std::string(passes::Ref)> state_of = {};  ///< What a reduction adds to.
  std::function<std::string(passes::Ref)> identity_of =
      {};  ///< What a scan takes for an absent element.
  /// Scans a result, which holds its operand, in place.
  std::function<void(passes::Ref, bool is_last)> write_scan = {};
};

/// Writes a kernel's instructions as statements. In scope must be a coordinate `c<axis>` for each
/// axis that they use, and for a ragged schedule the number of `valid` lanes.
class SectionWriter {
 public:
  SectionWriter(const passes::KernelStep& step, const std::vector<passes::Section>& sections,
                Signature& signature, SourceWriter& out);

  /// Writes a section in phases, each a loop over the thread's items. A phase ends with loads or
  /// scans that the next needs, so all the items' loads are in flight together.
  void write(const passes::Section& section, const SectionShape& shape);

  /// Declares a result that the caller assigns, and returns it as the target of that assignment.
  std::string declare_result(passes::Ref ref, const SectionShape& shape);

 private:
  using Phases = std::vector<std::vector<passes::Ref>>;
  Phases phases(const passes::Section& section, const SectionShape& shape) const;
  void declare(const Phases& phases, const SectionShape& shape);
  void write_phase(const std::vector<passes::Ref>& phase, const SectionShape& shape);
  void write_store(passes::Ref ref, const SectionShape& shape);
  std::string in_use(passes::Ref ref, const SectionShape& shape) const;
  template <class Body>
  void for_each_item(const SectionShape& shape, Body&& body);
  void write_transfers(const std::vector<passes::Ref>& accesses, const SectionShape& shape);
  void write_transfer(passes::Ref ref, const SectionShape& shape, bool whole);
  void write_statement(passes::Ref ref, const SectionShape& shape);
  std::string expression(passes::Ref ref, const SectionShape& shape);
  std::string offset(const passes::Instruction& instruction, bool with_lane);
  std::string bound(passes::Ref ref, const SectionShape& shape);
  std::string element(passes::Ref ref, const SectionShape& shape);
  bool moves_chunks(passes::Ref ref, const SectionShape& shape) const;

  const passes::Kernel& kernel_;
  const passes::GpuSchedule& schedule_;
  Signature& signature_;
  SourceWriter& out_;
  passes::Table<passes::Ref, bool> outlives_section_;
  passes::Table<passes::Ref, std::string> names_;  // How each result is read at item `i`, lane `l`.
};

}  // namespace sinter::cuda
