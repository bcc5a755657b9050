#include "tests/support/tensors.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace sinter::testing {
namespace {

using std::int64_t;

// The axes from 2 on stay in order, so each item of the batch is a matrix to transpose.
Tensor with_channels_last(const Tensor& tensor) {
  if (tensor.shape.size() < 3) return tensor;
  const int64_t channels = tensor.shape[1], pixels = volume(spatial(tensor.shape));
  Tensor moved{{tensor.shape[0]}, tensor.values};
  for (const int64_t extent : spatial(tensor.shape)) moved.shape.push_back(extent);
  moved.shape.push_back(channels);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t item = i / (channels * pixels), channel = i / pixels % channels;
    moved[(item * pixels + i % pixels) * channels + channel] = tensor[i];
  }
  return moved;
}

Array stored(const Tensor& tensor, DType dtype, Storage storage) {
  const auto from = [&](const Values& values) { return from_host(values, values.size(), dtype); };
  Array dense = from_host(tensor.values, tensor.shape, dtype);
  Values memory;
  switch (storage) {
    case Storage::dense: break;
    case Storage::transposed: {
      const Array reversed = transpose(dense);
      return transpose(from_host(reversed.to_vector<double>(), reversed.shape(), dtype));
    }
    case Storage::offset:
      memory = tensor.values;
      memory.insert(memory.begin(), NAN);
      return reshape(from(memory)(Slice{1, indexing::_}), tensor.shape);
    case Storage::strided:
      for (const double value : tensor.values) memory.insert(memory.end(), {value, NAN});
      return reshape(from(memory)(Slice{0, indexing::_, 2}), tensor.shape);
    case Storage::pending:
      for (const double value : tensor.values) memory.push_back(value / 2);
      return 2 * from_host(memory, tensor.shape, dtype);
  }
  return dense;
}

double usual_tolerance(DType dtype) {
  if (dtype == bfloat16) return 2e-2;
  if (dtype == float16) return 4e-3;
  return dtype == float32 ? 1e-4 : 1e-11;
}

}  // namespace

Tensor Tensor::filled(const Shape& shape, double value) {
  return {shape, Values(static_cast<std::size_t>(volume(shape)), value)};
}

Tensor Tensor::random(const Shape& shape, unsigned seed) {
  return {shape, sample(shape, float64, seed).host};
}

int64_t volume(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Shape spatial(const Shape& shape) { return std::vector(shape.begin() + 2, shape.end()); }

Shape image_shape(int64_t batch, int64_t channels, const Shape& extents) {
  Shape shape{batch, channels};
  for (const int64_t extent : extents) shape.push_back(extent);
  return shape;
}

Array Format::upload(const Tensor& tensor) const {
  return stored(channels_last ? with_channels_last(tensor) : tensor, dtype, storage);
}

::testing::AssertionResult Format::holds(const Array& actual, const Tensor& expected,
                                         double tolerance) const {
  const Tensor wanted = channels_last ? with_channels_last(expected) : expected;
  if (actual.dtype() != dtype || actual.shape() != wanted.shape) {
    return ::testing::AssertionFailure() << "it is " << actual.dtype() << ' ' << actual.shape()
                                         << ", not " << dtype << ' ' << wanted.shape;
  }
  double largest = 0;
  for (const double value : wanted.values) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  Tensor got;
  try {
    got.values = actual.to_vector<double>();
  } catch (const Error& error) {  // So that the cases after this one still run.
    return ::testing::AssertionFailure() << "reading it throws: " << error.what();
  }
  std::vector<int64_t> wrong;
  for (int64_t i = 0; i < wanted.size(); ++i) {
    const bool same = got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]));
    if (!same && !(std::abs(got[i] - wanted[i]) <= tolerance * largest)) wrong.push_back(i);
  }
  if (wrong.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << wrong.size() << " elements of " << wanted.shape << " are off by more than "
         << tolerance * largest << "; element " << wrong[0] << " is " << got[wrong[0]] << ", not "
         << wanted[wrong[0]];
}

::testing::AssertionResult Format::holds(const Array& actual, const Tensor& expected) const {
  return holds(actual, expected, usual_tolerance(dtype));
}

bool plans_cudnn(const std::vector<Array>& arrays, const Options& options) {
  return std::ranges::any_of(plan(arrays, options, Target::cuda(90)).steps(),
                             [](const Step& step) { return step.kind == StepKind::dnn; });
}

}  // namespace sinter::testing
