#include "passes/assign_memory.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace sinter::passes {
namespace {

using Kind = Instruction::Kind;

constexpr std::size_t forever = std::numeric_limits<std::size_t>::max();

class MemoryAssigner {
 public:
  explicit MemoryAssigner(Plan& plan) : plan_(plan), last_use_(plan.program.values.size()) {}

  void run() {
    for (std::size_t now = 0; now < plan_.steps.size(); ++now) {
      for (const ValueId read : plan_.steps[now].reads) last_use_[read] = now;
    }
    for (const Alias& output : plan_.outputs) last_use_[output.base] = forever;
    add_inputs();
    for (std::size_t now = 0; now < plan_.steps.size(); ++now) assign(plan_.steps[now], now);
  }

 private:
  void add_inputs() {
    const Program& program = plan_.program;
    for (const InputId input : program.inputs.ids()) {
      plan_.slots.add({program.inputs[input].bytes, input});
      busy_until_.add(program.inputs[input].expendable ? 0 : forever);
    }
    plan_.slot_of = PerValue<SlotId>(program.values.size());
    for (const ValueId id : program.values.ids()) {
      if (!is<graph::Stored>(program[id].recipe)) continue;
      const auto slot = static_cast<SlotId>(program[id].input);
      plan_.slot_of[id] = slot;
      busy_until_[slot] = std::max(busy_until_[slot], last_use_[id]);
    }
  }

  void assign(Step& step, std::size_t now) {
    std::vector<SlotId> touched;
    touched.reserve(step.reads.size() + step.writes.size());
    for (const ValueId read : step.reads) touched.push_back(plan_.slot_of[read]);
    std::vector<SlotId> written;
    for (const ValueId value : step.writes) {
      const auto reusable = [&](SlotId slot) {
        return busy_until_[slot] == now && fits(slot, value) &&
               std::ranges::find(written, slot) == written.end() &&
               can_overwrite(step, slot, value);
      };
      const auto choose = [&] {
        if (step.overwrites) return plan_.slot_of[*step.overwrites];
        const auto dying = std::ranges::find_if(touched, reusable);
        if (dying != touched.end()) return *dying;
        return take(plan_.program[value].bytes(), last_use_[value] == forever);
      };
      const SlotId slot = choose();
      plan_.slot_of[value] = slot;
      busy_until_[slot] = std::max(last_use_[value], now);
      written.push_back(slot);
    }
    if (step.workspace_bytes > 0) {
      step.workspace = take(step.workspace_bytes, false);
      busy_until_[*step.workspace] = now;
      written.push_back(*step.workspace);
    }
    touched.insert(touched.end(), written.begin(), written.end());
    for (const SlotId slot : touched) {
      if (busy_until_[slot] != now) continue;
      busy_until_[slot] = forever;  // Until it is taken again, so that it is freed only once.
      free_.emplace(plan_.slots[slot].bytes, slot);
    }
  }

  // A result keeps its slot after the plan, so that must be no larger than it needs.
  bool fits(SlotId slot, ValueId value) const {
    const std::int64_t bytes = plan_.program[value].bytes();
    return last_use_[value] == forever ? plan_.slots[slot].bytes == bytes
                                       : plan_.slots[slot].bytes >= bytes;
  }

  SlotId take(std::int64_t bytes, bool exactly) {
    const auto found = free_.lower_bound(bytes);
    if (found != free_.end() && found->first <= (exactly ? bytes : 4 * bytes)) {
      return free_.extract(found).mapped();
    }
    busy_until_.add(0);
    return plan_.slots.add({bytes});
  }

  // True if each element of `slot` is loaded only by the point that then stores `value` over it.
  bool can_overwrite(const Step& step, SlotId slot, ValueId value) const {
    const auto* work = std::get_if<KernelStep>(&step.work);
    if (!work) return false;
    const Kernel& kernel = work->kernel;
    const auto loads_slot = [&](const Instruction& instruction) {
      return instruction.kind == Kind::load && plan_.slot_of[instruction.array] == slot;
    };
    const Instruction& store = *std::ranges::find_if(kernel.code, [&](const Instruction& any) {
      return any.kind == Kind::store && any.array == value;
    });
    const bool in_last_pass = kernel.traversal == Traversal::elementwise ||
                              (store.level == Level::element && store.stage == kernel.sweeps() - 1);
    if (!in_last_pass || !store.is_plain_access()) return false;
    return std::ranges::none_of(kernel.code, [&](const Instruction& other) {
      // The CPU stores a plain load straight from its source, which must therefore stay whole.
      if (other.kind == Kind::store) return loads_slot(kernel[other.operands[0]]);
      return loads_slot(other) && (other.address != store.address || other.displacement ||
                                   itemsize(other.dtype) != itemsize(store.dtype));
    });
  }

  Plan& plan_;
  PerValue<std::size_t> last_use_;
  Table<SlotId, std::size_t> busy_until_;
  std::multimap<std::int64_t, SlotId> free_;  // By size.
};

}  // namespace

void assign_memory(Plan& plan) { MemoryAssigner(plan).run(); }

}  // namespace sinter::passes
