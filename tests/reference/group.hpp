// Reads the case files, whose format case_file.py describes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <sinter/eval.hpp>

#include "tests/reference/calls.hpp"
#include "tests/reference/compare.hpp"

namespace sinter::reference {

/// Where a group of cases starts.
struct GroupLocation {
  std::string name;
  std::string path;
  int line = 0;
};

/// Every group in tests/reference/cases, which is found from the working directory.
std::vector<GroupLocation> find_groups();

/// One case, as its file spells it.
struct CaseLine {
  std::string label;
  std::span<const std::string> words, expected;
  const NamedArrays& arrays;
};

/// Makes a group's arrays on the default device, and visits its cases. Gives the options under
/// which their values must hold.
std::vector<Options> for_each_line(const GroupLocation& location,
                                   const std::function<void(const CaseLine&)>& visit);

/// A pending result, and what it should come to.
struct ValueCase {
  std::string label;
  Array result;
  HostArray expected;
  Tolerance tolerance;
};

/// A case that is settled at the call: by the name of a dtype, or of an error.
struct CallCase {
  std::string label, outcome, expected;
};

struct Group {
  std::vector<ValueCase> value_cases;
  std::vector<CallCase> call_cases;
  std::vector<Options> options{Options{}};  ///< The values must hold under each of these.

  std::vector<Array> results() const;
};

/// Makes the group's calls on the default device, and evaluates nothing.
Group load_group(const GroupLocation& location);

}  // namespace sinter::reference
