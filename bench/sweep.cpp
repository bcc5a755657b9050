// Measures sum and softmax over many shapes, as a share of the device's copy rate, to find the
// sizes that the compiler's rules serve badly.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "hardware.hpp"
#include "sweep_report.hpp"

namespace sn = sinter;

namespace bench {
namespace {

using std::int64_t;

constexpr const char* usage = R"(usage: sinter_sweep [OPTIONS]

  --op LIST        of sum and softmax, with commas between; all by default, as for the next two
  --dtype LIST     of float16, float32 and float64
  --axis LIST      of 0 and 1: the reduced axis
  --lengths LIST   extents of the reduced axis; by default 28 of them, from 2 to 27 million
  --mib N          the least size of an input, in MiB; 256 by default
  --shard I/N      only every Nth case, from case I, where 0 <= I < N. Shards run side by side fill
                   the driver's compile cache, though their times then mean nothing
)";

const std::vector<Operation> every_operation{Operation::sum, Operation::softmax};
const std::vector<sn::DType> every_dtype{sn::float16, sn::float32, sn::float64};
const std::vector<int> both_axes{0, 1};

struct Settings {
  std::vector<Operation> operations = every_operation;
  std::vector<sn::DType> dtypes = every_dtype;
  std::vector<int> axes = both_axes;
  std::vector<int64_t> lengths{2,      3,      5,      8,       10,      17,      32,
                               33,     64,     100,    127,     256,     257,     1000,
                               1025,   4096,   4099,   16384,   20001,   65536,   100003,
                               131072, 262144, 500001, 1 << 20, 4000001, 8000001, 27000001};
  int64_t least_bytes = 256 << 20;
  int64_t shard = 0;
  int64_t shards = 1;
};

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

int64_t parse_integer(const std::string& text, int64_t least, int64_t most = 1 << 30) {
  int64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error == std::errc() && stop == end && least <= number && number <= most) return number;
  throw std::invalid_argument('"' + text + "\" is not an integer from " + std::to_string(least) +
                              " to " + std::to_string(most));
}

template <class Choice>
std::vector<Choice> parse_choices(const std::string& list, const std::vector<Choice>& choices) {
  using std::to_string;
  std::vector<Choice> chosen;
  for (const std::string& name : split(list, ',')) {
    const auto found =
        std::ranges::find_if(choices, [&](Choice c) { return to_string(c) == name; });
    if (found == choices.end()) throw std::invalid_argument('"' + name + "\" is not a choice");
    chosen.push_back(*found);
  }
  return chosen;
}

void set_option(Settings& settings, const std::string& option, const std::string& value) {
  if (option == "--op") {
    settings.operations = parse_choices(value, every_operation);
  } else if (option == "--dtype") {
    settings.dtypes = parse_choices(value, every_dtype);
  } else if (option == "--axis") {
    settings.axes = parse_choices(value, both_axes);
  } else if (option == "--lengths") {
    settings.lengths.clear();
    for (const std::string& length : split(value, ','))
      settings.lengths.push_back(parse_integer(length, 1));
  } else if (option == "--mib") {
    settings.least_bytes = parse_integer(value, 1) << 20;
  } else if (option == "--shard") {
    const std::vector<std::string> parts = split(value, '/');
    if (parts.size() != 2) throw std::invalid_argument("--shard needs the form I/N");
    settings.shards = parse_integer(parts[1], 1);
    settings.shard = parse_integer(parts[0], 0, settings.shards - 1);
  } else {
    throw std::invalid_argument("there is no option " + option);
  }
}

Settings parse_settings(const std::vector<std::string>& arguments) {
  Settings settings;
  for (std::size_t i = 0; i < arguments.size(); i += 2) {
    if (i + 1 == arguments.size() || arguments[i + 1].empty())
      throw std::invalid_argument(arguments[i] + " needs a value");
    set_option(settings, arguments[i], arguments[i + 1]);
  }
  return settings;
}

class Sweep {
 public:
  explicit Sweep(Settings settings) : settings_(std::move(settings)) {}

  // The outcomes of this shard's cases.
  std::vector<Outcome> run(Operation operation, int axis) {
    std::vector<Outcome> outcomes;
    for (const sn::DType dtype : settings_.dtypes) {
      for (const int64_t length : settings_.lengths) {
        if (cases_seen_++ % settings_.shards != settings_.shard) continue;
        const int64_t lines = (least_elements(dtype) + length - 1) / length;
        outcomes.push_back(attempt({operation, dtype, axis, length, lines}));
      }
    }
    return outcomes;
  }

 private:
  int64_t least_elements(sn::DType dtype) const { return settings_.least_bytes / itemsize(dtype); }

  Outcome attempt(const SweepCase& sweep_case) try {
    return {sweep_case, check_and_time(sweep_case, pool(sweep_case.dtype))};
  } catch (const std::runtime_error& error) {
    return {sweep_case, 0, error.what()};
  }

  const Input& pool(sn::DType dtype) {
    const sn::Shape shape{least_elements(dtype) + std::ranges::max(settings_.lengths)};
    return pools_.try_emplace(dtype, shape, dtype, sweep_interval, 1U).first->second;
  }

  Settings settings_;
  std::map<sn::DType, Input> pools_;
  int64_t cases_seen_ = 0;
};

bool sweep_and_report(const Settings& settings) {
  const sn::Device device = sn::default_device();
  const double rate = copy_rate(device);
  std::cout << sn::device_name(device) << " copies " << std::lround(rate / 1e9)
            << " GB/s, read plus written.\nFigures are percent of that, for inputs of "
            << (settings.least_bytes >> 20) << " MiB read once and outputs written once.\n"
            << two_reads_rule << " Those cases show one read/two reads.\n";
  Sweep sweep(settings);
  std::vector<Outcome> all;
  for (const Operation operation : settings.operations) {
    for (const int axis : settings.axes) {
      const std::vector<Outcome> outcomes = sweep.run(operation, axis);
      print_table(outcomes, rate);
      all.insert(all.end(), outcomes.begin(), outcomes.end());
    }
  }
  print_summary(all, rate);
  return std::ranges::all_of(all, [](const Outcome& outcome) { return outcome.failure.empty(); });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (std::ranges::count(arguments, "--help") > 0) {
    std::cout << bench::usage;
    return 0;
  }
  return bench::sweep_and_report(bench::parse_settings(arguments)) ? 0 : 1;
} catch (const std::invalid_argument& error) {
  std::cerr << error.what() << '\n' << bench::usage;
  return 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
