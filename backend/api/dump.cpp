#include "backend/api/dump.hpp"

#include <cstdlib>
#include <fstream>
#include <mutex>

#include <fmt/format.h>

#include <sinter/error.hpp>
#include <sinter/inspect.hpp>

#include "backend/cuda/codegen/codegen.hpp"
#include "passes/ir/loop.hpp"
#include "passes/report/draw.hpp"
#include "passes/report/explain.hpp"

namespace sinter::backend {
namespace {

namespace fs = std::filesystem;

std::string_view folder_asked_for() {
  const char* setting = std::getenv("SINTER_DUMP");
  return setting ? setting : "";
}

void warn_once(std::string_view problem) {
  static auto* const said = new std::set<std::string>;
  if (said->emplace(problem).second) fmt::print(stderr, "sinter: SINTER_DUMP: {}\n", problem);
}

// Making the folder claims its number, even against another process.
fs::path new_folder_in(const fs::path& parent) {
  static auto* const latest = new std::pair<fs::path, int>;
  auto& [known_parent, count] = *latest;
  if (std::exchange(known_parent, parent) != parent) count = 0;
  create_directories(parent);
  while (true) {
    fs::path folder = parent / fmt::format("plan-{:04}", ++count);
    if (!exists(folder) && create_directory(folder)) return folder;
  }
}

void write_text(const fs::path& path, std::string_view text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw fs::filesystem_error("", std::error_code(errno, std::generic_category()));
}

// Most passes change nothing in most graphs, and Graphviz takes a while, so those are copied.
void write_pictures(const fs::path& folder, const std::vector<Picture>& pictures) {
  std::vector<fs::path> files;
  for (const auto& [stage, dot] : pictures) {
    files.push_back(folder / fmt::format("{:02}-{}.dot", files.size(), stage));
    write_text(files.back(), dot);
  }
  try {
    for (std::size_t i = 0; i < files.size(); ++i) {
      files[i].replace_extension("svg");
      if (i > 0 && pictures[i].dot == pictures[i - 1].dot) {
        copy_file(files[i - 1], files[i]);
      } else {
        save_picture(files[i], pictures[i].dot);
      }
    }
  } catch (const FileError& error) {
    const std::string_view message = error.what();
    warn_once(
        message.substr(message.rfind("\": ") + 3));  // The cause, which is the same each time.
  }
}

// The prelude is often longer than the kernel, so it stands in a file of its own.
void write_sources(const fs::path& folder, const passes::Plan& plan,
                   const std::string& prefix = "step") {
  for (int step = 0; const passes::Launch launch : launches(plan)) {
    const std::string name = fmt::format("{}-{:02}", prefix, ++step);
    if (const passes::LoopPlan* loop = loop_of(launch[0])) {
      write_sources(folder, loop->pass, name);
      continue;
    }
    const std::vector<cuda::Generated> kernels = cuda::generate(plan, launch);
    for (int part = 0; const cuda::Generated& kernel : kernels) {
      std::string stem = fmt::format("{}-{}", name, launch[0].name);
      if (kernels.size() > 1) stem += fmt::format("-{}", ++part);
      create_directory(folder / "preludes");
      write_text(folder / "preludes" / (stem + ".cuh"), kernel.prelude());
      write_text(
          folder / (stem + ".cu"),
          fmt::format("// {}\n// Launched as <<<{}, {}>>>, and compiled for sm_{}.\n\n"
                      "#include \"preludes/{}.cuh\"\n\n{}",
                      fmt::join(explain(plan, launch), "\n//   "), kernel.grid.blocks,
                      kernel.grid.threads, plan.hardware.architecture, stem, kernel.own_source()));
    }
  }
}

}  // namespace

bool is_dumping() { return !folder_asked_for().empty(); }

passes::Plan make_plan_and_dump(passes::Program program, const Options& options,
                                const passes::Hardware& hardware, std::set<std::string> remarks) {
  const std::string_view parent = folder_asked_for();
  if (parent.empty()) return make_plan(std::move(program), options, hardware);

  std::vector<Picture> pictures;
  passes::Plan plan = make_plan(std::move(program), options, hardware,
                                [&](const char* stage, const passes::Program& now) {
                                  pictures.push_back({stage, to_dot(now)});
                                });
  plan.remarks.merge(remarks);
  pictures.push_back({"plan", to_dot(plan)});
  static constinit std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  try {
    const fs::path folder = new_folder_in(parent);
    write_text(folder / "explain.txt", explain(plan));
    if (hardware.is_gpu()) write_sources(folder, plan);
    write_pictures(folder, pictures);
  } catch (const fs::filesystem_error& error) {
    warn_once(fmt::format("cannot write in {:?}: {}", parent, error.code().message()));
  }
  return plan;
}

}  // namespace sinter::backend
