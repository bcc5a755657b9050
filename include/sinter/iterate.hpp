// Loops and functions that are recorded once, and then run without building a graph.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <sinter/array.hpp>

#pragma GCC visibility push(default)
namespace sinter {

/// The state of a loop, or the arguments or results of a function.
using Arrays = std::vector<Array>;

/// Is given the steps that are done, now and then while a loop is evaluated. It stops the loop by
/// throwing, and the results then stay pending.
using LoopProgress = std::function<void(std::int64_t steps)>;

/// Options of `iterate`.
struct IterateOptions {
  LoopProgress progress = {};
};

/// Options of `iterate_while`.
struct WhileOptions {
  LoopProgress progress = {};
  /// If the condition still holds after so many steps, reading a result throws `ValueError`.
  std::optional<std::int64_t> max_steps = {};
};

/// `state` after `n` steps of `state = body(state)`. The body is called once, to record it, and
/// must keep each array's shape and dtype. The results are lazy.
Arrays iterate(std::int64_t n, const Arrays& state,
               const std::function<Arrays(const Arrays&)>& body,
               const IterateOptions& options = {});

/// The same for a body that also takes the number of its step, from 0, as a 0-d int64 array.
Arrays iterate(std::int64_t n, const Arrays& state,
               const std::function<Arrays(const Arrays&, const Array& step)>& body,
               const IterateOptions& options = {});

/// `state` after `while (condition(state)) state = body(state)`. The condition gives one element,
/// which is tested on the device.
Arrays iterate_while(const Arrays& state, const std::function<Array(const Arrays&)>& condition,
                     const std::function<Arrays(const Arrays&)>& body,
                     const WhileOptions& options = {});

/// What `compile` returns. Copies share their recordings, and threads may call it at once.
class Compiled {
 public:
  /// The function's results, which are lazy.
  Arrays operator()(const Arrays& arguments) const;

 private:
  friend Compiled compile(std::function<Arrays(const Arrays&)> function);
  class Recordings;

  explicit Compiled(std::shared_ptr<Recordings> recordings) : recordings_(std::move(recordings)) {}

  std::shared_ptr<Recordings> recordings_;
};

/// The arrays that `function` is given are its only changing inputs: every number, array and branch
/// that it takes from elsewhere stays as it was at the first call. It is recorded once for each
/// signature of shapes, dtypes and device, and a call then builds no graph.
Compiled compile(std::function<Arrays(const Arrays&)> function);

}  // namespace sinter
#pragma GCC visibility pop
