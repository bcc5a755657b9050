#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

namespace bench {

/// The seconds that `work` takes, once.
template <class Work>
double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The seconds that a call takes: the median of seven batches of about `batch_seconds`, each of
/// back-to-back calls that end in one `wait`.
template <class Call, class Wait>
double median_seconds(const Call& call, const Wait& wait, double batch_seconds) {
  const auto seconds_per_call = [&](int calls) {
    const auto batch = [&] {
      for (int i = 0; i < calls; ++i) call();
      wait();
    };
    return seconds_for(batch) / calls;
  };
  seconds_per_call(1);
  int calls = 1;
  // The second estimate is nearer, as the wait weighs less in it.
  for (int estimate = 0; estimate < 2; ++estimate)
    calls = static_cast<int>(std::ceil(batch_seconds / seconds_per_call(calls)));
  std::array<double, 7> batches{};
  for (double& batch : batches) batch = seconds_per_call(calls);
  std::sort(batches.begin(), batches.end());
  return batches[batches.size() / 2];
}

}  // namespace bench
