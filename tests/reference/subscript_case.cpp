#include "tests/reference/subscript_case.hpp"

#include <algorithm>
#include <stdexcept>

#include <sinter/sinter.hpp>

#include "tests/reference/host_array.hpp"
#include "tests/reference/parse_subscripts.hpp"

namespace sinter::reference {
namespace {

constexpr int ramp_period = 101;

Array ramp(const Shape& shape, DType dtype) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  HostArray host{dtype, shape, {}};
  for (std::int64_t i = 0; i < size; ++i) {
    const auto count = static_cast<long double>(i % ramp_period + 1);
    host.elements.emplace_back(count, dtype >= complex64 ? 2 * count : 0);
  }
  return upload(host);
}

Array pending_ramp(const Shape& shape, DType dtype) {
  const Array counts = reshape(arange(zeros(shape).size()) % ramp_period + 1, shape);
  return (dtype >= complex64 ? counts * std::complex(1.0, 2.0) : counts).astype(dtype);
}

Array view_of_ramp(const std::string& kind, const Shape& shape, DType dtype) {
  std::vector<std::int64_t> extents(shape.begin(), shape.end());
  if (kind == "dense") return ramp(shape, dtype);
  if (kind == "reversed") return flip(ramp(shape, dtype));
  if (kind == "transposed") {
    std::ranges::reverse(extents);
    return transpose(ramp(extents, dtype));
  }
  if (kind == "offset") {
    for (std::int64_t& extent : extents) extent += 2;
    return ramp(extents, dtype)(std::vector<Subscript>(shape.size(), Slice{1, -1}));
  }
  if (kind != "broadcast") throw std::invalid_argument(kind + " is not a source");
  if (!extents.empty()) extents.erase(extents.begin());
  return broadcast_to(ramp(extents, dtype), shape);
}

Array source(DType dtype, const Shape& shape, const std::string& kind) {
  if (kind == "pending") return pending_ramp(shape, dtype);
  Array view = view_of_ramp(kind, shape, dtype);
  eval(view);
  return view;
}

std::string shape_and_hash(const Array& a) {
  std::uint32_t hash = 0x811C9DC5;
  for (const std::byte byte : a.to_bytes()) {
    hash = (hash ^ std::to_integer<std::uint32_t>(byte)) * 0x01000193U;
  }
  std::ostringstream out;
  out << '(';
  for (int axis = 0; axis < a.ndim(); ++axis) out << (axis > 0 ? "," : "") << a.shape(axis);
  out << ')' << std::hex << hash;
  return out.str();
}

// The words before the first `mark`, and those after it.
std::pair<Words, Words> cut(Words words, std::string_view mark) {
  const auto found = std::ranges::find(words, mark);
  return {{words.begin(), found}, {found + (found == words.end() ? 0 : 1), words.end()}};
}

bool is_flat(Words subscripts) { return !subscripts.empty() && subscripts[0] == "flat"; }

void combine(Region&& region, const std::string& op, const Region::Values& values) {
  if (op == "=") return std::move(region) = values;
  if (op == "+=") return std::move(region) += values;
  if (op == "-=") return std::move(region) -= values;
  if (op == "*=") return std::move(region) *= values;
  if (op == "/=") return std::move(region) /= values;
  if (op == "min") return std::move(region).minimum(values);
  if (op == "max") return std::move(region).maximum(values);
  throw std::invalid_argument(op + " is not a step");
}

class Run {
 public:
  explicit Run(Words start)
      : dtype_(parse_dtype(start[0])),
        array_(source(dtype_, parse_shape(start[1]), start[2])),
        options_{.fuse = start.back() != "unfused"} {}

  void take_step(Words step) {
    const auto [call, outcome] = cut(step, "->");
    const std::string expected = outcome.empty() ? "" : outcome[0];
    ++step_number_;
    try {
      perform(call[0], call.subspan(1), expected);
      if (expected.ends_with("Error")) complain(step_number_, "did not throw");
    } catch (const Error& error) {
      if (error_name(error) == expected) return;
      complain(step_number_, "threw " + error_name(error) + ": " + error.what());
    }
  }

  std::string finish() {
    std::vector<Array> together;
    for (const Result& result : results_) {
      if (!result.is_late) together.push_back(result.array);
    }
    eval(together, options_);
    for (const Result& result : results_) {
      eval(result.array, options_);
      const std::string outcome = shape_and_hash(result.array);
      if (outcome == result.expected && result.array.dtype() == dtype_) continue;
      std::ostringstream message;
      message << "gave " << to_string(result.array.dtype()) << outcome << ":\n" << result.array;
      complain(result.step_number, message.str());
    }
    return report_;
  }

 private:
  struct Result {
    Array array;
    bool is_late;
    std::string expected;
    int step_number;
  };

  void perform(const std::string& verb, Words arguments, const std::string& expected) {
    if (verb == "eval") {
      eval(array_, options_);
    } else if (verb == "get" || verb == "late") {
      results_.push_back({read(arguments), verb == "late", expected, step_number_});
    } else if (verb == "copy" || verb == "end") {
      results_.push_back({array_, verb == "copy", expected, step_number_});
    } else {
      const auto [subscripts, right_side] = cut(arguments, "<-");
      combine(region(subscripts), verb, values(right_side));
    }
  }

  Array read(Words subscripts) const {
    if (is_flat(subscripts)) return array_.flat(parse_subscripts(subscripts.subspan(1)));
    return array_(parse_subscripts(subscripts));
  }

  Region region(Words subscripts) {
    if (is_flat(subscripts)) return array_.flat_at(parse_subscripts(subscripts.subspan(1)));
    return array_.at(parse_subscripts(subscripts));
  }

  Region::Values values(Words words) const {
    const std::string& first = words[0];
    if (first == "self") return read(words.subspan(1));
    if (first.starts_with("list")) return parse_list(first).indices;
    if (first.starts_with("ramp")) return ramp(parse_list(first).shape, dtype_);
    return std::stoll(first);
  }

  void complain(int step_number, const std::string& message) {
    report_ += "\n  step " + std::to_string(step_number) + " " + message;
  }

  DType dtype_;
  Array array_;
  Options options_;
  int step_number_ = 0;
  std::vector<Result> results_;
  std::string report_;
};

}  // namespace

std::string run_subscript_case(const std::string& line) {
  const std::vector<std::string> words = split(line);
  try {
    auto [step, rest] = cut(words, "|");
    Run run(step);
    while (!rest.empty()) {
      std::tie(step, rest) = cut(rest, "|");
      run.take_step(step);
    }
    return run.finish();
  } catch (const std::exception& error) {
    return std::string("\n  threw: ") + error.what();
  }
}

}  // namespace sinter::reference
