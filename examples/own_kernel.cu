// Particles in a trap. Sinter computes their forces, and a hand-written kernel moves them, on one
// stream and in the program's own memory. The loop neither copies nor waits.
#include <cmath>
#include <iostream>
#include <memory>
#include <stdexcept>

#include <sinter/sinter.hpp>

namespace sn = sinter;

namespace {

constexpr int particles = 1 << 20;
constexpr int steps = 1000;
constexpr float dt = 0.001F;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

std::unique_ptr<float, decltype(&cudaFree)> allocate(int count) {
  float* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(float)));
  return {memory, cudaFree};
}

__global__ void advance(float* position, float* velocity, const float* force) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  velocity[i] += dt * force[i];
  position[i] += dt * velocity[i];
}

// Returns how far the particles end from where they should.
float simulate(cudaStream_t stream) {
  const sn::StreamScope on_our_stream(stream);
  const sn::CustomOp<float(float, float)> spring("spring", {"x", "rest"}, "rest - x");

  const auto position = allocate(particles);
  const auto velocity = allocate(particles);
  const sn::Array start = sn::linspace(2, 4, particles, sn::float32);
  sn::eval_into(start, position.get());
  sn::eval_into(sn::zeros({particles}, sn::float32), velocity.get());

  const sn::Array x = sn::wrap(position.get(), {particles});
  for (int step = 0; step < steps; ++step) {
    const sn::Storage force = sn::storage_of(spring(x, mean(x)));
    advance<<<particles / 256, 256, 0, stream>>>(position.get(), velocity.get(),
                                                 force.data<float>());
    check(cudaGetLastError());
  }
  // Each swings about the centre of all, which stays at 3.
  return max(abs(x - 3 - (start - 3) * std::cos(steps * dt))).item<float>();
}

}  // namespace

int main() try {
  if (sn::default_device().is_cpu()) {
    std::cout << "Skipped: this example needs a GPU.\n";
    return 77;
  }
  check(cudaSetDevice(sn::default_device().index()));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const float error = simulate(stream);
  check(cudaStreamDestroy(stream));
  std::cout << particles << " particles after " << steps << " steps are within " << error
            << " of the exact solution.\n";
  return error < 1e-3F ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "sinter_own_kernel: " << error.what() << '\n';
  return 1;
}
