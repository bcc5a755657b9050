#pragma once

#include <functional>

#include "backend/cuda/steps/tile_frame.hpp"
#include "passes/steps/stages.hpp"

namespace sinter::cuda {

/// Writes a stencil's terms for one thread's patch. A term that is kept is a `Patch`, and the rest
/// are numbers inside the loops over the patch.
class TermWriter {
 public:
  using TermId = passes::TermId;

  TermWriter(const passes::Pipeline& pipeline, TileFrame& frame, Signature& signature,
             SourceWriter& out, passes::Choices choices);

  /// Writes those of the uniform terms that pass `test`, as variables.
  void write_uniforms(const std::function<bool(TermId)>& test);
  /// Computes `roots`, stage by stage, and calls `done` with each as soon as it is there.
  void write(std::span<const TermId> roots, const std::function<void(TermId)>& done = {});

  /// Declares the planes that wait for their readers, and moves them all on by one.
  void declare_delays();
  void advance_delays();

  /// Writes `statements()` for each point of the patch.
  void for_each_point(const std::function<void()>& statements);
  /// A term that has been written, at the point at hand.
  std::string at_point(TermId id) const;
  /// Stores a term, if `condition` holds, for the points that the tile keeps. Anything `further` is
  /// added to the address.
  void store(const passes::Place& to, TermId id, const std::string& condition,
             const std::string& further = "");

  /// The most shared memory that a trade of rows has taken.
  int shared_bytes() const { return shared_bytes_; }

 private:
  using Source = std::pair<TermId, std::int64_t>;  // With a delay.

  struct Read {
    TermId user;
    passes::Tap tap;
  };
  using Reads = std::vector<Read>;

  // What has been written, and is still in scope.
  struct Scope {
    passes::Table<TermId, bool> is_patch;
    std::map<Source, passes::Range> rows_taken = {};
  };

  void add_reads(Reads& reads, std::span<const TermId> users) const;
  void trade_rows(const Reads& reads);
  void write_stage(std::span<const TermId> terms, const passes::Stages& stages);
  void write_branch(TermId id);
  void write_loads(std::span<const TermId> terms);
  void write_load(TermId id);
  SourceWriter::Block each_vector_of(int width);
  bool is_written(TermId user, const passes::Tap& tap) const;
  void write_points(const Reads& reads, const std::function<void()>& statements);
  void declare_patch(TermId id, std::int64_t delay = 0);
  std::int64_t rows_of(const passes::Tap& tap) const;
  std::string read(TermId user, const passes::Tap& tap);
  std::string expression(TermId id);
  std::string choice(TermId id);
  std::string element_of(TermId id);
  std::string rare_points(TermId choice, std::int64_t ahead = 0);
  std::string points_loaded(TermId load);

  const passes::Pipeline& pipeline_;
  const passes::Stencil& stencil_;
  const passes::Patches& patches_;
  TileFrame& frame_;
  Signature& signature_;
  SourceWriter& out_;
  passes::Choices choices_;
  Scope scope_;
  passes::Table<TermId, bool> is_in_stage_;
  int shared_bytes_ = 0;
  int stores_ = 0;
};

/// The definitions of a stencil's custom ops, under the names by which its terms call them.
std::string custom_definitions(const passes::Stencil& stencil);

}  // namespace sinter::cuda
