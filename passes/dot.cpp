#include "passes/dot.hpp"

#include <algorithm>

#include "graph/operation.hpp"
#include "passes/explain.hpp"

namespace sinter::passes {
namespace {

constexpr std::string_view preamble = R"(digraph sinter {
  graph [fontname="Helvetica", fontsize=12, labeljust=l, nodesep=0.25, ranksep=0.3];
  node [fontname="Helvetica", fontsize=11, shape=box, style="rounded,filled", color="#5b6770"];
  edge [fontname="Helvetica", fontsize=10, color="#5b6770", arrowsize=0.7];
)";

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '\n') result += '\\';
    result += letter == '\n' ? 'n' : letter;
  }
  return result + '"';
}

std::string_view colour(const Value& value) {
  if (is<graph::Stored>(value.recipe)) return "#dfe5ea";
  if (is<graph::Reduce, graph::Fold, graph::Scan>(value.recipe)) return "#ffe2b0";
  if (comes_from_call(value.recipe)) return "#c9e8b5";
  return graph::is_view(value.recipe) ? "#f4f4f4" : "#ffffff";
}

// Constants are written into their users' labels rather than drawn.
std::string node(const Program& program, ValueId id, std::string_view name, bool is_output) {
  const Value& value = program[id];
  std::string label(graph::name(value.recipe));
  if (is<graph::View>(value.recipe)) label += fmt::format(" for {}", value.operation);
  for (const ValueId operand : value.operands) {
    if (const auto* constant = program[operand].as<graph::Constant>()) {
      label += " " + graph::describe(constant->value, program[operand].dtype);
    }
  }
  label += fmt::format("\n{} {}", value.dtype, value.shape);
  return fmt::format("  {} [label={}, fillcolor=\"{}\"{}];\n", name, quoted(label), colour(value),
                     is_output ? ", peripheries=2" : "");
}

bool is_drawn(const Value& value) { return !is<graph::Constant, graph::Blank>(value.recipe); }

std::string name_in_step(ValueId id, std::size_t step) {
  return fmt::format("s{}_v{}", step, number(id));
}

}  // namespace

std::string to_dot(const Program& program) {
  PerValue<bool> is_output(program.values.size());
  for (const ValueId output : program.outputs) is_output[output] = true;
  std::string text(preamble);
  for (const ValueId id : program.values.ids()) {
    if (!is_drawn(program[id])) continue;
    text += node(program, id, fmt::format("v{}", number(id)), is_output[id]);
    for (const ValueId operand : program[id].operands) {
      if (is_drawn(program[operand]))
        text += fmt::format("  v{} -> v{};\n", number(operand), number(id));
    }
  }
  return text + "}\n";
}

std::string to_dot(const Plan& plan, const Hardware& hardware) {
  const Program& program = plan.program;
  PerValue<bool> is_output(program.values.size());
  for (const Alias& output : plan.outputs) is_output[output.base] = true;

  std::string text(preamble);
  PerValue<std::size_t> written_in(program.values.size());  // Inputs are in step 0.
  for (const ValueId id : program.values.ids()) {
    if (is<graph::Stored>(program[id].recipe))
      text += node(program, id, name_in_step(id, 0), is_output[id]);
  }

  std::string edges;
  std::size_t launch = 0;
  for (std::size_t now = 1; now <= plan.steps.size(); ++now) {
    const Step& step = plan.steps[now - 1];
    if (!step.joins_previous) ++launch;
    const bool is_kernel = std::holds_alternative<KernelStep>(step.work);
    // A library call is one box already, so only kernels are clusters.
    if (is_kernel) {
      text += fmt::format(
          "  subgraph cluster_{} {{\n  label={}; style=\"rounded,filled\"; color=\"#7aa5d2\"; "
          "fillcolor=\"#e6f0fa\";\n",
          now, quoted(fmt::format("{}. {}", launch, title(step, hardware))));
    }
    for (const ValueId id : step.computed) {
      text += node(program, id, name_in_step(id, now), is_output[id]);
      for (ValueId source : program[id].operands) {
        if (!is_drawn(program[source])) continue;
        if (std::ranges::binary_search(step.computed, source)) {
          edges += fmt::format("  {} -> {};\n", name_in_step(source, now), name_in_step(id, now));
          continue;
        }
        while (!is_kernel && graph::is_view(program[source].recipe))
          source = program[source].operands[0];
        edges += fmt::format("  {} -> {} [penwidth=2, label={}];\n",
                             name_in_step(source, written_in[source]), name_in_step(id, now),
                             quoted(" " + describe_bytes(program[source].bytes())));
      }
    }
    if (is_kernel) text += "  }\n";
    for (const ValueId id : step.writes) written_in[id] = now;
  }
  return text + edges + "}\n";
}

}  // namespace sinter::passes
