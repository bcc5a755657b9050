// From the arrays that a recorded body has returned to a program.
#pragma once

#include <sinter/iterate.hpp>

#include "graph/recording.hpp"
#include "passes/ir/program.hpp"

namespace sinter::transforms {

struct Body {
  /// Its inputs are the parameters, then the captures, and then any empty arrays.
  passes::Program program;
  /// What it reads that no parameter changes, and so is computed only once.
  Arrays captures;
};

/// The program that leads from `parameters`, which are all those of `recording`, to `results`. None
/// of them is empty.
Body cut_out_body(const graph::Recording& recording, const Arrays& parameters,
                  const Arrays& results);

/// The one device of the arrays that are not empty; the default device if there are none.
Device device_of(const Arrays& arrays, const char* caller);

/// Whether two arrays are one node of the graph.
bool are_one(const Array& a, const Array& b);

/// Parameters like `arrays`. An empty array stands for itself.
Arrays parameters_like(const graph::Recording& recording, const Arrays& arrays);

}  // namespace sinter::transforms
