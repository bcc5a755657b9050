// Lloyd's k-means. The distances are written as a points × centres × dimensions expression, but no
// such array is ever made.
#include <cstdint>
#include <iostream>
#include <random>
#include <vector>

#include <sinter/sinter.hpp>

namespace sn = sinter;
using namespace sn::indexing;

namespace {

constexpr std::int64_t count = 8192, clusters = 16, dimensions = 32;

sn::Array nearest(const sn::Array& points, const sn::Array& centres) {
  return argmin(sum(square(points(_, newaxis) - centres), -1), 1);
}

sn::Array centroids(const sn::Array& points, const sn::Array& labels) {
  sn::Array totals = sn::zeros({clusters, dimensions}, sn::float32);
  sn::Array members = sn::zeros({clusters, 1}, sn::float32);
  totals.at(labels) += points;
  members.at(labels) += 1;
  return totals / maximum(members, 1);
}

sn::Array normal(std::mt19937& generator, std::int64_t rows) {
  std::normal_distribution<float> distribution;
  std::vector<float> values(static_cast<std::size_t>(rows * dimensions));
  for (float& value : values) value = distribution(generator);
  return sn::from_host(values, {rows, dimensions});
}

}  // namespace

int main() {
  std::mt19937 generator(42);
  const sn::Array true_centres = 2 * normal(generator, clusters);
  const sn::Array true_labels = sn::arange(count) % clusters;
  const sn::Array points = true_centres(true_labels) + normal(generator, count);
  sn::eval(points);

  sn::reset_stats();
  const std::int64_t bytes_before = sn::stats().bytes_in_use;
  sn::Array centres = points(Slice{_, clusters});
  for (int iteration = 0; iteration < 10; ++iteration) {
    centres = centroids(points, nearest(points, centres));
    sn::eval(centres);
  }
  const std::int64_t bytes_used = sn::stats().peak_bytes - bytes_before;
  const std::int64_t bytes_as_written = count * clusters * dimensions * std::int64_t{sizeof(float)};

  const auto mislabelled = sum(nearest(points, centres) != true_labels).item<int>();
  const auto error = max(abs(centres - true_centres)).item<double>();
  std::cout << "mislabelled points: " << mislabelled << " of " << count
            << "\nlargest error in a centre: " << error << "\nworking memory: " << bytes_used / 1024
            << " KiB, against " << bytes_as_written / 1024 << " KiB for all the differences\n";

  // A centre is the mean of 512 points of unit spread, so it is off by about 0.04.
  return mislabelled == 0 && error < 0.25 && bytes_used < bytes_as_written / 8 ? 0 : 1;
}
