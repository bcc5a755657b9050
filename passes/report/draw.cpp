#include "passes/report/draw.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "graph/base/api_scope.hpp"
#include "passes/ir/loop.hpp"
#include "passes/report/condense.hpp"
#include "passes/report/explain.hpp"

namespace sinter::passes {
namespace {

using Look = Box::Look;

constexpr std::size_t most_boxes = 80;
constexpr std::size_t most_clusters = 12;
constexpr std::size_t least_boxes_in_cluster = 12;

// Constants are written into their users' titles.
bool is_drawn(const Value& value) { return !is<graph::Constant, graph::Blank>(value.primitive); }

Look look_of(const graph::Primitive& primitive) {
  if (is<graph::Stored>(primitive)) return Look::input;
  if (is<graph::Reduce, graph::UnrolledReduce, graph::PartialReduce, graph::Scan>(primitive))
    return Look::reduction;
  if (graph::is_call(primitive)) return Look::library;
  return graph::is_view(primitive) || is<graph::Result>(primitive) ? Look::view : Look::operation;
}

// Such as "subtract(1, ·)", where there is a number among the operands.
std::string title_of(const Program& program, const Value& value) {
  const std::string_view name = graph::name(value.primitive);
  if (is<graph::View>(value.primitive)) return fmt::format("view for {}", value.operation);
  if (const auto* constant = value.as<graph::Constant>())
    return graph::describe(constant->value, value.dtype);
  std::vector<std::string> operands;
  bool has_number = false;
  for (const ValueId id : value.operands) {
    const auto* constant = program[id].as<graph::Constant>();
    operands.push_back(constant ? graph::describe(constant->value, program[id].dtype) : "·");
    has_number = has_number || constant;
  }
  if (!has_number) return std::string(name);
  if (applies(value, graph::Op::copy)) return "fill " + operands[0];
  return fmt::format("{}({})", name, fmt::join(operands, ", "));
}

Box box_of(const Program& program, ValueId id, bool is_result) {
  const Value& value = program[id];
  return {.look = look_of(value.primitive),
          .kind = std::string(graph::name(value.primitive)),
          .title = title_of(program, value),
          .detail = fmt::format("{} {}", value.dtype, value.shape),
          .name = value.label ? *value.label : "",
          .is_result = is_result};
}

std::size_t count_steps(const Plan& plan) {
  std::size_t count = plan.steps.size();
  for (const Step& step : plan.steps) count += loop_of(step) ? count_steps(loop_of(step)->pass) : 0;
  return count;
}

class PlanDrawer {
 public:
  PlanDrawer(const Plan& plan, Diagram& diagram)
      : plan_(plan),
        diagram_(diagram),
        program_(plan.program),
        is_result_(program_.values.size()),
        in_memory_(program_.values.size()),
        known_as_(program_.values.size()) {
    for (const Alias& output : plan.outputs) is_result_[output.base] = true;
    for (const ValueId id : program_.values.ids()) {
      const Value& view = program_[id];
      if (!view.label || !graph::is_view(view.primitive)) continue;
      const std::optional<Alias> where = try_alias(program_, id);
      if (where && !program_[where->base].label && program_[where->base].size() == view.size())
        known_as_[where->base] = id;
    }
  }

  std::string run() {
    const bool in_detail = count_steps(plan_) <= most_clusters;
    add_steps("", in_detail);
    for (const Alias& output : plan_.outputs) add_input(output.base);
    if (!in_detail) return to_dot(condense(diagram_, most_boxes, "step"));
    const std::size_t share = most_boxes / std::max<std::size_t>(diagram_.clusters.size(), 1);
    return to_dot(condense(diagram_, std::max(share, least_boxes_in_cluster), "operation"));
  }

 private:
  void add_steps(const std::string& prefix, bool in_detail) {
    for (std::size_t count = 0; const Launch launch : launches(plan_)) {
      const std::string place = fmt::format("{}{}.", prefix, ++count);
      const std::string heading = fmt::format("{} {}", place, title(launch[0]));
      if (in_detail && !loop_of(launch[0]) && !std::holds_alternative<CallStep>(launch[0].work)) {
        add_cluster(launch, heading);
        continue;
      }
      const BoxId box = add_launch(launch, heading);
      if (const LoopPlan* loop = loop_of(launch[0]))
        add_pass(launch[0], *loop, box, place, in_detail);
    }
  }

  // A loop's box leads to what each of its passes does.
  void add_pass(const Step& step, const LoopPlan& loop, BoxId box, const std::string& prefix,
                bool in_detail) {
    diagram_.boxes[box].detail = describe(loop);
    if (!in_detail) return;
    PlanDrawer pass(loop.pass, diagram_);
    pass.is_result_ = PerValue<bool>(pass.program_.values.size());
    for (const ValueId id : pass.program_.values.ids()) {
      if (!is<graph::Stored>(pass.program_[id].primitive)) continue;
      pass.add_input(id);
      diagram_.arrows.push_back({box, pass.in_memory_[id].value()});
    }
    pass.add_steps(prefix, true);
    diagram_.boxes[box].is_result = false;
    for (std::size_t state = 0; const ValueId result : step.writes) {
      in_memory_[result] = pass.in_memory_[loop.pass.outputs[state++].base];
      diagram_.boxes[in_memory_[result].value()].is_result |= is_result_[result];
    }
  }

  void add_input(ValueId id) {
    if (!in_memory_[id]) in_memory_[id] = diagram_.boxes.add(box_of(program_, id, is_result_[id]));
  }

  // Adds the inputs that are new, and returns how much of each array the launch reads.
  std::map<ValueId, std::int64_t> add_reads(Launch launch) {
    std::map<ValueId, std::int64_t> bytes;
    std::set<ValueId> written;
    for (const Step& step : launch) {
      for (std::size_t i = 0; i < step.reads.size(); ++i) {
        if (written.contains(step.reads[i])) continue;
        add_input(step.reads[i]);
        bytes[step.reads[i]] += step.bytes_of_reads[i];
      }
      written.insert(step.writes.begin(), step.writes.end());
    }
    return bytes;
  }

  BoxId add_launch(Launch launch, const std::string& heading) {
    const std::map<ValueId, std::int64_t> reads = add_reads(launch);
    const Step& first = launch[0];
    const ValueId made_id = first.writes.empty() ? first.computed.back() : first.writes[0];
    const Value& made = program_[known_as_[made_id].value_or(made_id)];
    const bool is_kernel = std::holds_alternative<KernelStep>(first.work);
    Box box{.look = is_kernel ? Look::kernel : Look::library,
            .kind = first.name,
            .title = heading,
            .detail = fmt::format("{} {}", made.dtype, made.shape),
            .name = made.label ? *made.label : ""};
    if (launch.size() > 1) box.detail += fmt::format(", and {} more parts", launch.size() - 1);
    const BoxId id = diagram_.boxes.add(std::move(box));
    for (const auto& [array, bytes] : reads)
      diagram_.arrows.push_back({in_memory_[array].value(), id, true, bytes});
    for (const Step& step : launch) {
      for (const ValueId written : step.writes) {
        in_memory_[written] = id;
        diagram_.boxes[id].is_result |= is_result_[written];
      }
    }
    return id;
  }

  void add_cluster(Launch launch, const std::string& heading) {
    std::map<ValueId, std::int64_t> unlabelled = add_reads(launch);
    const ClusterId cluster = diagram_.clusters.add(heading);
    for (const Step& step : launch) {
      std::map<ValueId, BoxId> here;
      for (const ValueId id : step.computed) {
        const bool is_stored = std::ranges::find(step.writes, id) != step.writes.end();
        Box box = box_of(program_, id, is_stored && is_result_[id]);
        box.cluster = cluster;
        here[id] = diagram_.boxes.add(std::move(box));
        if (is_stored) in_memory_[id] = here[id];
        for (const ValueId source : program_[id].operands) {
          if (const auto inside = here.find(source); inside != here.end()) {
            diagram_.arrows.push_back({inside->second, here[id]});
          } else if (in_memory_[source] && diagram_.boxes[*in_memory_[source]].cluster == cluster) {
            diagram_.arrows.push_back({*in_memory_[source], here[id], true});
          } else if (const auto read = unlabelled.find(source); read != unlabelled.end()) {
            // A kernel reads an array once, so only the first arrow from it shows the bytes.
            diagram_.arrows.push_back(
                {in_memory_[source].value(), here[id], true, std::exchange(read->second, 0)});
          }
        }
      }
    }
  }

  const Plan& plan_;
  Diagram& diagram_;
  const Program& program_;
  PerValue<bool> is_result_;
  PerValue<std::optional<BoxId>> in_memory_;   // The input, or the box that stores it.
  PerValue<std::optional<ValueId>> known_as_;  // A named view of the whole of an unnamed value.
};

}  // namespace

std::string to_dot(const Program& program) {
  PerValue<bool> is_result(program.values.size());
  for (const ValueId output : program.outputs) is_result[output] = true;
  Diagram diagram;
  PerValue<BoxId> drawn_as(program.values.size());
  for (const ValueId id : program.values.ids()) {
    if (!is_drawn(program[id]) && !is_result[id]) continue;
    drawn_as[id] = diagram.boxes.add(box_of(program, id, is_result[id]));
    for (const ValueId operand : program[id].operands) {
      if (is_drawn(program[operand])) diagram.arrows.push_back({drawn_as[operand], drawn_as[id]});
    }
  }
  return to_dot(condense(diagram, most_boxes, "operation"));
}

std::string to_dot(const Plan& plan) {
  Diagram diagram;
  return PlanDrawer(plan, diagram).run();
}

}  // namespace sinter::passes
