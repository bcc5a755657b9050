#include "tests/support/layers.hpp"

#include <cmath>

namespace sinter::testing::plain {
namespace {

using std::int64_t;

// An option is one number for all the spatial axes, or one for each.
int64_t along(const Shape& option, std::size_t axis) {
  return option[option.size() > 1 ? axis : 0];
}

// A place in a window, and the pixel under it, both counted in row-major order.
struct Tap {
  int64_t place;
  int64_t pixel;
};

// Each position of a window that slides over an image, with its taps that are not on padding.
struct Windows {
  Shape extents;
  std::vector<std::vector<Tap>> taps{{{0, 0}}};

  Windows(const Shape& image, const Shape& window, const Shape& stride, const Shape& padding,
          const Shape& dilation = 1) {
    for (std::size_t axis = 0; axis < image.size(); ++axis) {
      add_axis(image[axis], along(window, axis), along(stride, axis), along(padding, axis),
               along(dilation, axis));
    }
  }

  void add_axis(int64_t length, int64_t width, int64_t stride, int64_t padding, int64_t dilation) {
    extents.push_back((length + 2 * padding - dilation * (width - 1) - 1) / stride + 1);
    std::vector<std::vector<Tap>> wider;
    for (const std::vector<Tap>& outer : taps) {
      for (int64_t position = 0; position < extents[extents.size() - 1]; ++position) {
        std::vector<Tap>& inner = wider.emplace_back();
        for (const auto [place, pixel] : outer) {
          for (int64_t k = 0; k < width; ++k) {
            const int64_t at = position * stride - padding + k * dilation;
            if (at >= 0 && at < length) inner.push_back({place * width + k, pixel * length + at});
          }
        }
      }
    }
    taps = std::move(wider);
  }
};

Windows conv_windows(const Shape& x, const Shape& w, const nn::ConvOptions& options) {
  return {spatial(x), spatial(w), options.stride, options.padding, options.dilation};
}

// Calls `visit` with the positions in `y`, `x` and `w` of each term of `y = conv(x, w)`.
template <class Visit>
void for_each_term(const Shape& x, const Shape& w, const nn::ConvOptions& options, Visit visit) {
  const Windows windows = conv_windows(x, w, options);
  const int64_t pixels = volume(spatial(x)), places = volume(spatial(w));
  int64_t in_y = 0;
  for (int64_t item = 0; item < x[0]; ++item) {
    for (int64_t out = 0; out < w[0]; ++out) {
      const int64_t first_channel = item * x[1] + out / (w[0] / options.groups) * w[1];
      for (const std::vector<Tap>& taps : windows.taps) {
        for (const auto [place, pixel] : taps) {
          for (int64_t in = 0; in < w[1]; ++in)
            visit(in_y, (first_channel + in) * pixels + pixel, (out * w[1] + in) * places + place);
        }
        ++in_y;
      }
    }
  }
}

// For each element of a pooling's result, the positions in `x` that it covers, in order.
struct Pools {
  Shape shape;
  std::vector<std::vector<int64_t>> members;
  int64_t full_size = 1;

  Pools(const Shape& x, const Shape& window, const nn::PoolOptions& options) {
    const Shape image = spatial(x);
    const Windows windows(image, window, options.stride.empty() ? window : options.stride,
                          options.padding);
    shape = image_shape(x[0], x[1], windows.extents);
    for (std::size_t axis = 0; axis < image.size(); ++axis) full_size *= along(window, axis);
    for (int64_t plane = 0; plane < x[0] * x[1]; ++plane) {
      for (const std::vector<Tap>& taps : windows.taps) {
        std::vector<int64_t>& pool = members.emplace_back();
        for (const Tap& tap : taps) pool.push_back(plane * volume(image) + tap.pixel);
      }
    }
  }

  double divisor(const std::vector<int64_t>& pool, const nn::PoolOptions& options) const {
    return static_cast<double>(options.count_padding ? full_size : std::ssize(pool));
  }
};

int64_t first_maximum(const Tensor& x, const std::vector<int64_t>& pool) {
  int64_t best = pool.front();
  for (const int64_t i : pool) {
    if (std::isnan(x[i])) return i;
    if (x[i] > x[best]) best = i;
  }
  return best;
}

// Calls `visit` with the position and the channel of each element.
template <class Visit>
void for_each_element(const Shape& shape, Visit visit) {
  const int64_t pixels = volume(spatial(shape)), size = volume(shape);
  for (int64_t i = 0; i < size; ++i) visit(i, i / pixels % shape[1]);
}

double per_channel(const Tensor& x) {
  return static_cast<double>(x.shape[0] * volume(spatial(x.shape)));
}

}  // namespace

Tensor conv(const Tensor& x, const Tensor& w, const nn::ConvOptions& options) {
  const Shape extents = conv_windows(x.shape, w.shape, options).extents;
  Tensor y = Tensor::filled(image_shape(x.shape[0], w.shape[0], extents), 0);
  for_each_term(x.shape, w.shape, options, [&](auto i, auto j, auto k) { y[i] += x[j] * w[k]; });
  return y;
}

Tensor conv_transpose(const Tensor& x, const Tensor& w, const nn::ConvOptions& options) {
  Shape shape{x.shape[0], w.shape[1] * options.groups};
  for (std::size_t axis = 0; axis + 2 < x.shape.size(); ++axis) {
    const int64_t span = along(options.dilation, axis) * (w.shape[axis + 2] - 1) + 1;
    shape.push_back((x.shape[axis + 2] - 1) * along(options.stride, axis) + span -
                    2 * along(options.padding, axis) + along(options.output_padding, axis));
  }
  Tensor y = Tensor::filled(shape, 0);
  for_each_term(shape, w.shape, options, [&](auto i, auto j, auto k) { y[j] += x[i] * w[k]; });
  return y;
}

Tensor conv_weight_gradient(const Tensor& dy, const Tensor& x, const Shape& weight_shape,
                            const nn::ConvOptions& options) {
  Tensor dw = Tensor::filled(weight_shape, 0);
  for_each_term(x.shape, dw.shape, options, [&](auto i, auto j, auto k) { dw[k] += dy[i] * x[j]; });
  return dw;
}

Tensor add_bias(Tensor x, const Tensor& bias) {
  for_each_element(x.shape, [&](auto i, auto c) { x[i] += bias[c]; });
  return x;
}

Tensor max_pool(const Tensor& x, const Shape& window, const nn::PoolOptions& options) {
  const Pools pools(x.shape, window, options);
  Tensor y{pools.shape, {}};
  for (const auto& pool : pools.members) y.values.push_back(x[first_maximum(x, pool)]);
  return y;
}

Tensor avg_pool(const Tensor& x, const Shape& window, const nn::PoolOptions& options) {
  const Pools pools(x.shape, window, options);
  Tensor y{pools.shape, {}};
  for (const auto& pool : pools.members) {
    double total = 0;
    for (const int64_t i : pool) total += x[i];
    y.values.push_back(total / pools.divisor(pool, options));
  }
  return y;
}

Tensor max_pool_backward(const Tensor& dy, const Tensor& x, const Shape& window,
                         const nn::PoolOptions& options) {
  const Pools pools(x.shape, window, options);
  Tensor dx = Tensor::filled(x.shape, 0);
  int64_t in_y = 0;
  for (const auto& pool : pools.members) dx[first_maximum(x, pool)] += dy[in_y++];
  return dx;
}

Tensor avg_pool_backward(const Tensor& dy, const Tensor& x, const Shape& window,
                         const nn::PoolOptions& options) {
  const Pools pools(x.shape, window, options);
  Tensor dx = Tensor::filled(x.shape, 0);
  int64_t in_y = 0;
  for (const auto& pool : pools.members) {
    const double share = dy[in_y++] / pools.divisor(pool, options);
    for (const int64_t i : pool) dx[i] += share;
  }
  return dx;
}

Moments channel_moments(const Tensor& x) {
  const double count = per_channel(x);
  const Tensor zeros = Tensor::filled(x.shape[1], 0);
  Moments moments{zeros, zeros, zeros};
  for_each_element(x.shape, [&](auto i, auto c) { moments.mean[c] += x[i] / count; });
  for_each_element(x.shape, [&](auto i, auto c) {
    const double square = std::pow(x[i] - moments.mean[c], 2);
    moments.var[c] += square / count;
    moments.unbiased_var[c] += square / (count - 1);
  });
  return moments;
}

Tensor inv_std(Tensor var, double eps) {
  for (double& value : var.values) value = 1 / std::sqrt(value + eps);
  return var;
}

Tensor normalise(Tensor x, const Tensor& gamma, const Tensor& beta, const Tensor& mean,
                 const Tensor& inv_std) {
  for_each_element(
      x.shape, [&](auto i, auto c) { x[i] = (x[i] - mean[c]) * inv_std[c] * gamma[c] + beta[c]; });
  return x;
}

BatchNormGradients batch_norm_backward(const Tensor& dy, const Tensor& x, const Tensor& gamma,
                                       double eps) {
  const double count = per_channel(x);
  const Moments moments = channel_moments(x);
  const Tensor scale = inv_std(moments.var, eps), zeros = Tensor::filled(gamma.shape, 0);
  const Tensor unit = normalise(x, Tensor::filled(gamma.shape, 1), zeros, moments.mean, scale);
  BatchNormGradients d{dy, zeros, zeros};
  for_each_element(x.shape, [&](auto i, auto c) {
    d.dgamma[c] += dy[i] * unit[i];
    d.dbeta[c] += dy[i];
  });
  for_each_element(x.shape, [&](auto i, auto c) {
    d.dx[i] = gamma[c] * scale[c] * (dy[i] - (d.dbeta[c] + unit[i] * d.dgamma[c]) / count);
  });
  return d;
}

}  // namespace sinter::testing::plain
