#include "passes/report/diagram.hpp"

#include <fmt/format.h>

#include "passes/ir/amounts.hpp"

namespace sinter::passes {
namespace {

using Look = Box::Look;

constexpr std::string_view preamble = R"(digraph sinter {
  graph [fontname="Helvetica", fontsize=11, labeljust=l, labelloc=b, nodesep=0.25, ranksep=0.25,
         pad=0.1];
  node [fontname="Helvetica", fontsize=11, shape=box, style="rounded,filled", color="#7b8794",
        fontcolor="#1f2933", margin="0.12,0.07", height=0.3];
  edge [fontname="Helvetica", fontsize=10, color="#7b8794", fontcolor="#b44d12", arrowsize=0.6];
)";

// Graphviz refuses a long label. A character of UTF-8 has at most three bytes after its first.
std::string shortened(std::string_view text) {
  constexpr std::size_t most_bytes = 120;
  if (text.size() <= most_bytes) return std::string(text);
  std::size_t end = most_bytes;
  while (end > most_bytes - 3 && (text[end] & 0xc0) == 0x80) --end;
  return fmt::format("{}…", text.substr(0, end));
}

// Text for an HTML-like label. Bytes that XML forbids or that are not UTF-8 would stop Graphviz,
// and it reads a backslash even here.
std::string as_markup(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", shortened(text));
  std::string markup;
  for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
    if (quoted[at] == '\\' && (quoted[at + 1] == '"' || quoted[at + 1] == '\\')) ++at;
    switch (quoted[at]) {
      case '&': markup += "&amp;"; break;
      case '<': markup += "&lt;"; break;
      case '>': markup += "&gt;"; break;
      case '"': markup += "&quot;"; break;
      case '\\': markup += "\\\\"; break;
      default: markup += quoted[at];
    }
  }
  return markup;
}

std::string_view attributes(Look look) {
  switch (look) {
    case Look::input: return R"(fillcolor="#e4e7eb", style=filled)";
    case Look::operation: return R"(fillcolor="#ffffff")";
    case Look::view: return R"(fillcolor="#ffffff", style="rounded,filled,dashed")";
    case Look::reduction: return R"(fillcolor="#fff0c2")";
    case Look::kernel: return R"(fillcolor="#dcebfb", color="#4a90d9")";
    case Look::library:
      return R"(fillcolor="#b9e6a0", color="#3f8a1f", penwidth=2, margin="0.2,0.1")";
    case Look::summary: return R"(fillcolor="#efe6fa", shape=box3d, margin="0.16,0.08")";
  }
  return "";
}

std::string statement(BoxId id, const Box& box) {
  const std::string name =
      box.name.empty() ? "" : fmt::format("<b>{}</b><br/>", as_markup(box.name));
  return fmt::format(
      R"(  n{} [label=<{}{}<br/><font point-size="9" color="#52606d">{}</font>>, {}{}];)"
      "\n",
      number(id), name, as_markup(box.title), as_markup(box.detail), attributes(box.look),
      box.is_result ? ", peripheries=2" : "");
}

std::string statement(const Arrow& arrow) {
  std::string style;
  if (arrow.through_memory) {
    style = fmt::format(R"( [color="#de6b1f", penwidth=1.8, label="{}"])",
                        arrow.bytes > 0 ? "  " + describe_bytes(arrow.bytes) : "");
  }
  return fmt::format("  n{} -> n{}{};\n", number(arrow.from), number(arrow.to), style);
}

std::string opening(ClusterId id, std::string_view title) {
  return fmt::format(R"(  subgraph cluster_{} {{
  label=<<b>{}</b>>; style="rounded,filled"; color="#4a90d9"; fillcolor="#dcebfb"; fontcolor="#1b4f86";
)",
                     number(id) + 1, as_markup(title));
}

}  // namespace

std::string to_dot(const Diagram& diagram) {
  std::string text(preamble);
  std::optional<ClusterId> open;
  for (const BoxId id : diagram.boxes.ids()) {
    const Box& box = diagram.boxes[id];
    if (open != box.cluster) {
      if (open) text += "  }\n";
      if (box.cluster) text += opening(*box.cluster, diagram.clusters[*box.cluster]);
      open = box.cluster;
    }
    text += statement(id, box);
  }
  if (open) text += "  }\n";
  for (const Arrow& arrow : diagram.arrows) text += statement(arrow);
  return text + "}\n";
}

}  // namespace sinter::passes
