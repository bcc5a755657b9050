// Times gradients and training steps for training.py. It names its device, and then answers each
// line "CASE MODE" of its input with the seconds of a step, the peak bytes, and a checksum of the
// third step.
#include <cmath>
#include <iostream>
#include <map>

#include <sinter/sinter.hpp>

#include "examples/resnet18.hpp"
#include "noise.hpp"
#include "timing.hpp"

namespace sn = sinter;
namespace nn = sinter::nn;
using bench::hashed;
using bench::noise;
using sn::Array;
using sn::Arrays;

namespace {

// A step gives the next state, and then its results. The checksum is of the first of those.
struct Case {
  Arrays state, fixed;
  std::function<Arrays(const Arrays& state, const Arrays& fixed)> step;
};

Array layer(const Arrays& p, std::size_t i, const Array& x) {
  return matmul(x, transpose(p[i])) + p[i + 1];
}

sn::ValueAndGrad by_transform(const Arrays& parameters, const Array& x, const Array& labels) {
  const auto loss_of = [&](const Arrays& p) {
    return nn::cross_entropy(layer(p, 4, nn::relu(layer(p, 2, nn::relu(layer(p, 0, x))))), labels);
  };
  return sn::value_and_grad(loss_of, parameters);
}

sn::ValueAndGrad by_hand(const Arrays& p, const Array& x, const Array& labels) {
  Arrays in{x}, grads(p.size());
  for (const std::size_t i : {0U, 2U}) in.push_back(nn::relu(layer(p, i, in.back())));
  const Array logits = layer(p, 4, in[2]);
  Array d = (nn::softmax(logits) - (expand_dims(labels, 1) == sn::arange(10))) / x.shape(0);
  for (std::size_t i = in.size(); i-- > 0;) {
    grads[2 * i] = matmul(transpose(d), in[i]);
    grads[2 * i + 1] = sum(d, 0);
    d = where(in[i] > 0, matmul(d, p[2 * i]), 0);
  }
  return {nn::cross_entropy(logits, labels), grads};
}

// Three layers and Adam. The state is the parameters, each of their moments, and the count of
// steps.
Case mlp_step(decltype(by_hand)* differentiate) {
  constexpr std::size_t count = 6;
  Arrays state;
  for (std::int64_t in = 784, seed = 0; const std::int64_t out : {1024, 1024, 10}) {
    state.push_back(noise({out, in}, ++seed) * std::sqrt(3.0 / static_cast<double>(in)));
    state.push_back(0.1 * noise({out}, ++seed));
    in = out;
  }
  for (std::size_t i = 0; i < 2 * count; ++i) state.push_back(zeros_like(state[i]));
  state.push_back(sn::zeros({}, sn::float32));
  const auto step = [=](Arrays now, const Arrays& batch) {
    const auto [loss, grads] =
        differentiate({now.begin(), now.begin() + count}, batch[0], batch[1]);
    const Array t = now.back() += 1;
    for (std::size_t i = 0; const Array& g : grads) {
      Array &m = now[count + i], &v = now[2 * count + i];
      m = 0.9 * m + 0.1 * g;
      v = 0.999 * v + 0.001 * g * g;
      now[i++] -= 1e-4 / (1 - pow(0.9, t)) * m / (sqrt(v / (1 - pow(0.999, t))) + 1e-8);
    }
    now.push_back(loss);
    return now;
  };
  return {state, {noise({256, 784}, 1000), hashed({256}, 1001) % 10}, step};
}

Case layer_norm(sn::DType dtype) {
  const sn::Shape shape{16384, 4096};
  const auto step = [](const Arrays& /*state*/, const Arrays& in) {
    const auto f = [](const Arrays& p) { return Arrays{nn::layer_norm(p[0], p[1], p[2])}; };
    const auto [values, grads] = sn::vjp(f, {in[0], in[1], in[2]}, {in[3]});
    return Arrays{grads[0], grads[1], grads[2], values[0]};
  };
  return {{},
          {noise(shape, 1, dtype), noise({4096}, 2, dtype), noise({4096}, 3, dtype),
           noise(shape, 4, dtype)},
          step};
}

Case cross_entropy(std::int64_t classes, sn::DType dtype) {
  const std::int64_t rows = (std::int64_t{1} << 27) / classes;
  const auto step = [](const Arrays& /*state*/, const Arrays& in) {
    const auto [loss, grads] = sn::value_and_grad(
        [&](const Arrays& p) { return nn::cross_entropy(p[0], in[1]); }, {in[0]});
    return Arrays{grads[0], loss};
  };
  return {{}, {noise({rows, classes}, 1, dtype), hashed({rows}, 2) % classes}, step};
}

// Float32 parameters, float16 layers, and SGD with momentum. The state is the weights, running
// statistics included, and then the velocities of the parameters.
Case resnet18(const char* path) {
  constexpr resnet::Format format{.dtype = sn::float16, .channels_last = true};
  std::vector<std::string> names, parameters;
  Arrays state, velocities;
  for (const auto& [name, array] : sn::load_safetensors(path)) {
    names.push_back(name);
    state.push_back(array.ndim() == 4 ? ascontiguousarray(moveaxis(array, 1, -1)) : array);
    if (name.find("running_") != std::string::npos) continue;
    parameters.push_back(name);
    velocities.push_back(zeros_like(state.back()));
  }
  state.insert(state.end(), velocities.begin(), velocities.end());
  const auto step = [=](Arrays now, const Arrays& batch) {
    resnet::Weights weights;
    for (std::size_t i = 0; i < names.size(); ++i) weights[names[i]] = now[i];
    Arrays own;
    for (const std::string& name : parameters) own.push_back(weights[name]);
    const auto loss_of = [&](const Arrays& p) {
      for (std::size_t i = 0; i < p.size(); ++i) weights[parameters[i]] = p[i];
      return nn::cross_entropy(resnet::train(weights, batch[0], format).astype(sn::float32),
                               batch[1]);
    };
    const auto [loss, grads] = sn::value_and_grad(loss_of, own);
    for (std::size_t i = 0; i < own.size(); ++i) {
      Array& velocity = now[names.size() + i];
      velocity = 0.9 * velocity + grads[i];
      weights[parameters[i]] = own[i] - 0.01 * velocity;
    }
    for (std::size_t i = 0; i < names.size(); ++i) now[i] = weights[names[i]];
    now.push_back(loss);
    return now;
  };
  return {state, {noise({64, 224, 224, 3}, 1, format.dtype), hashed({64}, 2) % 1000}, step};
}

Case case_named(const std::string& name, const char* weights) {
  const sn::DType dtype = name.ends_with("_bf16") ? sn::bfloat16 : sn::float32;
  if (name == "mlp_step") return mlp_step(by_transform);
  if (name == "mlp_step_by_hand") return mlp_step(by_hand);
  if (name.starts_with("layer_norm")) return layer_norm(dtype);
  if (name.starts_with("cross_entropy_wide")) return cross_entropy(32768, dtype);
  if (name.starts_with("cross_entropy")) return cross_entropy(1024, dtype);
  if (name == "resnet18") return resnet18(weights);
  throw std::runtime_error("there is no case " + name);
}

void measure(Case problem, const std::string& mode) {
  const auto states = std::ssize(problem.state);
  sn::ArrayFunction step = [&](const Arrays& in) {
    return problem.step({in.begin(), in.begin() + states}, {in.begin() + states, in.end()});
  };
  if (mode != "plain") step = sn::compile(step);
  const sn::Options options{.decompose_batch_norm = mode == "decomposed"};
  const auto advance = [&] {
    Arrays all = std::exchange(problem.state, {});
    all.insert(all.end(), problem.fixed.begin(), problem.fixed.end());
    all = step(all);
    sn::eval(all, options);
    problem.state.assign(all.begin(), all.begin() + states);
    return all[problem.state.size()];
  };
  sn::eval(problem.state);
  sn::eval(problem.fixed);
  advance();
  sn::reset_stats();
  advance();
  const std::int64_t peak = sn::stats().peak_bytes;
  const auto checksum = sum(abs(advance()).astype(sn::float64)).item<double>();
  std::cout << bench::median_seconds(advance, sn::synchronize, 0.05) << ' ' << peak << ' '
            << checksum << '\n'
            << std::flush;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: sinter_training_steps RESNET18.safetensors\n";
    return 2;
  }
  std::cout << "Sinter on " << sn::device_name(sn::default_device()) << '\n' << std::flush;
  for (std::string name, mode; std::cin >> name >> mode;) measure(case_named(name, argv[1]), mode);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
