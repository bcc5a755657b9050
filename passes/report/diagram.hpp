// Boxes and arrows, before they become DOT.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "passes/ir/table.hpp"

namespace sinter::passes {

enum class BoxId : std::uint32_t {};
enum class ClusterId : std::uint32_t {};

struct Box {
  enum class Look : std::uint8_t { input, operation, view, reduction, kernel, library, summary };

  Look look;
  std::string kind;       ///< What a summary counts it as, such as "exp".
  std::string title;      ///< Such as "multiply 0.5".
  std::string detail;     ///< Such as "float32 (2, 3)".
  std::string name = {};  ///< The user's.
  std::optional<ClusterId> cluster = {};
  bool is_result = false;
};

struct Arrow {
  BoxId from;
  BoxId to;
  bool through_memory = false;
  std::int64_t bytes = 0;  ///< Shown unless it is 0.
};

struct Diagram {
  Table<BoxId, Box> boxes = {};  ///< Arrows run forwards, and a cluster's boxes are neighbours.
  std::vector<Arrow> arrows = {};
  Table<ClusterId, std::string> clusters = {};  ///< Their titles.
};

/// The diagram in Graphviz's DOT language.
std::string to_dot(const Diagram& diagram);

}  // namespace sinter::passes
