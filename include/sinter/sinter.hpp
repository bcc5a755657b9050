// All of Sinter's public API, but for the optional <sinter/fmt.hpp>.
#pragma once

#include <sinter/array.hpp>
#include <sinter/creation.hpp>
#include <sinter/cutting.hpp>
#include <sinter/device.hpp>
#include <sinter/dtype.hpp>
#include <sinter/dtype_info.hpp>
#include <sinter/elementwise.hpp>
#include <sinter/error.hpp>
#include <sinter/eval.hpp>
#include <sinter/host.hpp>
#include <sinter/indexing.hpp>
#include <sinter/inspect.hpp>
#include <sinter/io.hpp>
#include <sinter/joining.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/memory.hpp>
#include <sinter/nn.hpp>
#include <sinter/reduction.hpp>
#include <sinter/region.hpp>
#include <sinter/scalar.hpp>
#include <sinter/scan.hpp>
#include <sinter/shape.hpp>
#include <sinter/subscript.hpp>
