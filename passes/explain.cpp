#include "passes/explain.hpp"

#include <array>

#include <fmt/format.h>

#include "graph/operation.hpp"

namespace sinter::passes {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_work(const KernelStep& work) {
  const Kernel& kernel = work.kernel;
  const std::string schedule =
      std::visit([&](const auto& chosen) { return describe(kernel, chosen); }, work.schedule);
  if (kernel.traversal == Traversal::elementwise) {
    return fmt::format("elementwise over {}; {}", kernel.rows(), schedule);
  }
  const char* line = kernel.traversal == Traversal::rows ? "row" : "column";
  return fmt::format("{} of {} in {}; {}", counted(static_cast<std::size_t>(kernel.rows()), line),
                     kernel.row_length(),
                     counted(static_cast<std::size_t>(kernel.sweeps()), "sweep"), schedule);
}

template <class Call>
std::string describe_work(const Call& call) {
  return describe(call);
}

// The operations in a step, in order, with runs cut short so that a long chain stays one line.
std::string operations(const Program& program, const Step& step) {
  constexpr std::size_t most_listed = 16;
  std::vector<std::string_view> names;
  for (const ValueId id : step.computed) {
    if (!is<graph::Result>(program[id].recipe)) names.push_back(graph::name(program[id].recipe));
  }
  const std::size_t total = names.size();
  names.resize(std::min(total, most_listed));
  return fmt::format("{}{}", fmt::join(names, ", "),
                     total > most_listed ? fmt::format(" and {} more", total - most_listed) : "");
}

}  // namespace

std::string describe_bytes(std::int64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, units[unit]);
}

std::string title(const Step& step, const Hardware& hardware) {
  if (std::holds_alternative<SortStep>(step.work))
    return (step.calls_library() ? "CUB " : "") + step.name;
  if (!step.calls_library()) return "kernel " + step.name;
  if (std::holds_alternative<LayerStep>(step.work)) return "cuDNN " + step.name;
  return (hardware.is_gpu() ? "cuBLAS " : "OpenBLAS ") + step.name;
}

std::string explain(const Plan& plan, const Hardware& hardware) {
  std::int64_t allocated = 0;
  for (const Slot& slot : plan.slots) allocated += slot.input ? 0 : slot.bytes;
  const std::vector<Launch> all = launches(plan);
  std::string text =
      fmt::format("Plan for {}: {}, allocating {}\n",
                  hardware.is_gpu() ? fmt::format("sm_{}", hardware.architecture) : "the CPU",
                  counted(all.size(), "step"), describe_bytes(allocated));

  for (std::size_t number = 0; const Launch launch : all) {
    const Step& step = launch[0];
    const auto total = [&](std::int64_t Step::* bytes) {
      std::int64_t sum = 0;
      for (const Step& part : launch) sum += part.*bytes;
      return describe_bytes(sum);
    };
    text += fmt::format("{:3}. {}: reads {}, writes {}\n", ++number, title(step, hardware),
                        total(&Step::bytes_read), total(&Step::bytes_written));
    if (launch.size() > 1) {
      text += fmt::format("     one launch for {} independent parts, of which the first is\n",
                          launch.size());
    }
    text += fmt::format(
        "     {}\n", std::visit([](const auto& work) { return describe_work(work); }, step.work));
    if (std::holds_alternative<KernelStep>(step.work)) {
      text += fmt::format("     computes {}\n", operations(plan.program, step));
    }
    for (const ValueId id : step.computed) {
      const Value& value = plan.program[id];
      if (value.whole_copy == CopyReason::none) continue;
      text += fmt::format("     a write forces a copy of the whole {} {} because {}\n", value.dtype,
                          value.shape, describe(value.whole_copy));
    }
    for (const ValueId id : step.writes) {
      const Value& value = plan.program[id];
      if (value.in_place) {
        text += fmt::format("     changes part of {} {} in place\n", value.dtype, value.shape);
        continue;
      }
      text += fmt::format("     stores {} {} from {} because {}\n", value.dtype, value.shape,
                          value.operation, describe(plan.reasons[id]));
    }
  }
  for (const std::string& remark : plan.remarks) text += remark + '\n';
  return text;
}

}  // namespace sinter::passes
