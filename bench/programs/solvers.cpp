// Single transforms and factorisations, and a flow that is made of transforms.
#include "../../examples/flow.hpp"
#include "fields.hpp"
#include "programs.hpp"

namespace bench::programs {
namespace {

namespace fft = sn::fft;
namespace la = sn::linalg;
using sn::Shape;

constexpr int mega = 1 << 20;

Array reals(const Shape& shape) { return field(shape, 1) - 0.5; }

Array complexes(const Shape& shape) {
  return make_complex(reals(shape), field(shape, 2) - 0.5).astype(sn::complex64);
}

// Symmetric and positive definite.
Array dominant(const Shape& shape) {
  const Array a = reals(shape);
  return a + matrix_transpose(a) + a.shape(-1) * sn::eye(a.shape(-1));
}

Arrays spectrum(int n) { return {fft::rfft2(reals({n, n}))}; }
Arrays equations(int n) { return {dominant({n, n}), field({n}, 2)}; }
Arrays tall(int n) { return {reals({n, 100}), field({n}, 2)}; }

Row row(const char* name, std::array<int, 3> sizes, int calls, Arrays (*inputs)(int),
        Arrays (*program)(In)) {
  return {name,
          Group::solvers,
          [program](In t, const Scale& /*scale*/) { return program(t); },
          {sizes[0], calls},
          {sizes[1], 1},
          {sizes[2], 1},
          inputs};
}

Arrays spectral_flow(In t, const Scale& scale) {
  const Flow flow(scale.n, t[0].dtype(), {.viscosity = 1e-4, .time_step = 1e-4, .wind = 1.5});
  const auto step = [&](In state) -> Arrays { return {flow.step(state[0])}; };
  return {fft::irfft2(sn::iterate(scale.steps, {fft::rfft2(t[0])}, step)[0])};
}

}  // namespace

std::vector<Row> solvers() {
  return {
      row(
          "fft_long", {16 * mega, mega, 60}, 20, [](int n) { return Arrays{complexes({n})}; },
          [](In t) { return Arrays{fft::fft(t[0])}; }),
      row(
          "fft_prime", {1000003, 100003, 31}, 20, [](int n) { return Arrays{complexes({n})}; },
          [](In t) { return Arrays{fft::fft(t[0])}; }),
      row(
          "fft_rows", {16384, 1024, 3}, 20, [](int n) { return Arrays{complexes({n, 2048})}; },
          [](In t) { return Arrays{fft::fft(t[0])}; }),
      row(
          "fft_columns", {4096, 1024, 12}, 20, [](int n) { return Arrays{complexes({n, n})}; },
          [](In t) { return Arrays{fft::fft(t[0], {.axis = 0})}; }),
      row(
          "ifft2", {4096, 1024, 12}, 20, [](int n) { return Arrays{complexes({n, n})}; },
          [](In t) { return Arrays{fft::ifft2(t[0])}; }),
      row(
          "fftn", {256, 96, 6}, 20, [](int n) { return Arrays{complexes({n, n, n})}; },
          [](In t) { return Arrays{fft::fftn(t[0])}; }),
      row(
          "rfft2", {4096, 1024, 12}, 20, [](int n) { return Arrays{reals({n, n})}; },
          [](In t) { return Arrays{fft::rfft2(t[0])}; }),
      row(
          "irfft2", {4096, 1024, 12}, 20, [](int n) { return spectrum(n); },
          [](In t) { return Arrays{fft::irfft2(t[0])}; }),
      row(
          "solve", {8192, 1500, 12}, 2, [](int n) { return equations(n); },
          [](In t) { return Arrays{la::solve(t[0], t[1])}; }),
      row(
          "inv", {4096, 1000, 12}, 2, [](int n) { return Arrays{dominant({n, n})}; },
          [](In t) { return Arrays{la::inv(t[0])}; }),
      row(
          "slogdet", {4096, 1500, 12}, 2, [](int n) { return Arrays{dominant({n, n})}; },
          [](In t) { return Arrays{la::slogdet(t[0]).logabsdet}; }),
      row(
          "cholesky", {8192, 2000, 12}, 2, [](int n) { return Arrays{dominant({n, n})}; },
          [](In t) { return Arrays{la::cholesky(t[0])}; }),
      row(
          "qr", {4096, 1000, 12}, 1, [](int n) { return Arrays{reals({2 * n, n / 2})}; },
          [](In t) {
            const auto [q, r] = la::qr(t[0]);
            return Arrays{q, r};
          }),
      row(
          "svd", {1024, 600, 12}, 1, [](int n) { return Arrays{reals({n, n})}; },
          [](In t) {
            const auto [u, s, vh] = la::svd(t[0]);
            return Arrays{u, s, vh};
          }),
      row(
          "eigh", {4096, 800, 12}, 1, [](int n) { return Arrays{dominant({n, n})}; },
          [](In t) {
            const auto [values, vectors] = la::eigh(t[0]);
            return Arrays{values, vectors};
          }),
      row(
          "eigvals", {1024, 400, 12}, 1, [](int n) { return Arrays{reals({n, n})}; },
          [](In t) { return Arrays{sort(abs(la::eigvals(t[0])))}; }),
      row(
          "lstsq", {200000, 20000, 200}, 2, [](int n) { return tall(n); },
          [](In t) { return Arrays{la::lstsq(t[0], t[1]).solution}; }),
      row(
          "inv_3x3", {mega, mega / 16, 5}, 5, [](int n) { return Arrays{dominant({n, 3, 3})}; },
          [](In t) { return Arrays{la::inv(t[0])}; }),
      row(
          "inv_64x64", {4096, 256, 2}, 5, [](int n) { return Arrays{dominant({n, 64, 64})}; },
          [](In t) { return Arrays{la::inv(t[0])}; }),
      row(
          "cholesky_16x16", {65536, 4096, 3}, 5,
          [](int n) { return Arrays{dominant({n, 16, 16})}; },
          [](In t) { return Arrays{la::cholesky(t[0])}; }),
      row(
          "qr_32x8", {4096, 4096, 3}, 1, [](int n) { return Arrays{reals({n, 32, 8})}; },
          [](In t) {
            const auto [q, r] = la::qr(t[0]);
            return Arrays{q, r};
          }),
      row(
          "svdvals_3x3", {65536, 16384, 5}, 2, [](int n) { return Arrays{reals({n, 3, 3})}; },
          [](In t) { return Arrays{la::svdvals(t[0])}; }),
      row(
          "eigvalsh_16x16", {4096, 1024, 3}, 2, [](int n) { return Arrays{dominant({n, 16, 16})}; },
          [](In t) { return Arrays{la::eigvalsh(t[0])}; }),
  };
}

std::vector<Row> flows() {
  const auto doubles = [](int n) { return Arrays{reals({n, n})}; };
  return {
      {"flow_512", Group::flows, spectral_flow, {512, 100}, {256, 5}, {16, 2}, doubles},
      {"flow_2048", Group::flows, spectral_flow, {2048, 20}, {1024, 1}, {18, 2}, doubles},
      {"flow_2048_float32",
       Group::flows,
       spectral_flow,
       {2048, 20},
       {1024, 1},
       {24, 2},
       [](int n) { return Arrays{reals({n, n}).astype(sn::float32)}; }},
  };
}

}  // namespace bench::programs
