#include "rows.hpp"

#include <map>

#include "fields.hpp"
#include "programs.hpp"

namespace bench::programs {
namespace {

using sn::float32;
using sn::Shape;

auto stepped(Arrays (*program)(In, int)) {
  return [program](In t, const Scale& scale) { return program(t, scale.steps); };
}

auto stepped(Arrays (*program)(In, int, int)) {
  return [program](In t, const Scale& scale) { return program(t, scale.steps, scale.inner); };
}

Array noisy_disc(int n) {
  Array i = sn::arange(n) - n / 2, squares = i * i;
  return 0.3 * (squares + squares(_, newaxis) < n * n / 9).astype(sn::float64) +
         0.5 * field({n, n}, 1);
}

std::vector<Row> whole() {
  return {
      {"jacobi_2d",
       Group::whole,
       stepped(jacobi_2d),
       {4000, 100},
       {1500, 10},
       {40, 5},
       [](int n) { return fields({Shape{n, n}, Shape{n, n}}); }},
      {"heat_3d",
       Group::whole,
       stepped(heat_3d),
       {250, 25},
       {120, 5},
       {14, 5},
       [](int n) { return fields({Shape{n, n, n}, Shape{n, n, n}}); }},
      {"hdiff",
       Group::whole,
       stepped(hdiff),
       {512, 10},
       {160, 5},
       {12, 3},
       [](int n) { return fields({Shape{n + 4, n + 4, 80}, Shape{n, n, 80}}); }},
      {"vadv",
       Group::whole,
       stepped(vadv),
       {512},
       {160},
       {12},
       [](int n) {
         return fields({Shape{n + 1, n, 80}, Shape{n, n, 80}, Shape{n, n, 80}, Shape{n, n, 80}});
       }},
      {"cavity_flow",
       Group::whole,
       stepped(cavity_flow),
       {1025, 10, 50},
       {513, 3, 50},
       {41, 3, 4},
       [](int n) { return fields({Shape{n, n}, Shape{n, n}}); }},
      {"life",
       Group::whole,
       stepped(life),
       {8000, 30},
       {3000, 10},
       {50, 5},
       [](int n) { return Arrays{(field({n, n}, 1) < 0.35).astype(sn::uint8)}; }},
      {"lattice_boltzmann",
       Group::whole,
       stepped(lattice_boltzmann),
       {1500, 20},
       {500, 8},
       {30, 3},
       [](int n) {
         return Arrays{(0.1 + 0.02 * field({9, n, 2 * n}, 1)).astype(float32),
                       field({n, 2 * n}, 2) < 0.02};
       }},
      {"mandelbrot",
       Group::whole,
       stepped(mandelbrot),
       {2000, 60},
       {800, 30},
       {40, 20},
       [](int n) {
         return Arrays{-2.1 + 2.7 / n * sn::arange(n, sn::float64),
                       -1.2 + 2.4 / n * sn::arange(n, sn::float64)};
       }},
      {"nbody",
       Group::whole,
       stepped(nbody),
       {6000, 10},
       {1500, 4},
       {60, 3},
       [](int n) { return fields({Shape{n, 3}, Shape{n, 3}, Shape{n}}); }},
      {"gemver",
       Group::whole,
       stepped(gemver),
       {14000},
       {4000},
       {70},
       [](int n) {
         return fields({Shape{n, n}, Shape{n}, Shape{n}, Shape{n}, Shape{n}, Shape{n}, Shape{n}});
       }},
      {"atax",
       Group::whole,
       stepped(atax),
       {20000},
       {4000},
       {70},
       [](int n) { return fields({Shape{n + 2000, n}, Shape{n}}); }},
      {"conjugate_gradient",
       Group::whole,
       stepped(conjugate_gradient),
       {3000, 60},
       {1200, 15},
       {40, 10},
       [](int n) { return fields({Shape{n, n}}); }},
      {"durbin",
       Group::whole,
       stepped(durbin),
       {1000},
       {1000},
       {50},
       [](int n) { return Arrays{1 / (sn::arange(n, sn::float64) + 2)}; }},
      {"kmeans",
       Group::whole,
       stepped(kmeans),
       {1000000, 10, 32},
       {30000, 3, 32},
       {500, 3, 5},
       [](int n) { return fields({Shape{n, 12}}); }},
  };
}

// One step of a program that returns its first inputs, as the body of a loop. Its `eval` then does
// nothing.
auto as_body(Arrays (*program)(In, int), std::ptrdiff_t changing) {
  return [=](In t, const Scale& scale) {
    return sn::iterate(scale.steps, {t.begin(), t.begin() + changing}, [&](Arrays state) {
      state.insert(state.end(), t.begin() + changing, t.end());
      return program(state, 1);
    });
  };
}

// Each has the sizes, inputs and twins of its plain form.
std::vector<Row> in_iterate() {
  const std::map<std::string, decltype(Row::run)> forms{
      {"jacobi_2d", as_body(jacobi_2d, 2)},
      {"heat_3d", as_body(heat_3d, 2)},
      {"hdiff", as_body(hdiff, 1)},
      {"vadv", stepped(iterated::vadv)},
      {"cavity_flow", stepped(iterated::cavity_flow)},
      {"life", as_body(life, 1)},
      {"lattice_boltzmann", as_body(lattice_boltzmann, 1)},
      {"mandelbrot", stepped(iterated::mandelbrot)},
      {"nbody", stepped(iterated::nbody)},
      {"conjugate_gradient", stepped(iterated::conjugate_gradient)},
      {"kmeans", stepped(iterated::kmeans)}};
  std::vector<Row> all;
  for (const Row& row : whole()) {
    const auto form = forms.find(row.name);
    if (form == forms.end()) continue;
    all.push_back({row.name + std::string(iterated_suffix), Group::iterated, form->second, row.full,
                   row.medium, row.small, row.inputs});
  }
  return all;
}

std::vector<Row> untuned() {
  return {
      {"fdtd",
       Group::untuned,
       stepped(fdtd),
       {3000, 80},
       {1500, 15},
       {40, 12},
       [](int n) { return fields({Shape{n, n}, Shape{n, n}}, float32); }},
      {"chan_vese",
       Group::untuned,
       stepped(chan_vese),
       {2000, 40},
       {1000, 8},
       {40, 5},
       [](int n) { return Arrays{noisy_disc(n)}; }},
      {"ising",
       Group::untuned,
       stepped(ising),
       {3000, 24},
       {1200, 6},
       {48, 4},
       [](int n) {
         return Arrays{2 * (field({n, n}, 1) < 0.6).astype(sn::int8) - 1,
                       field({n, n}, 2).astype(float32)};
       }},
      {"lanczos_pca",
       Group::untuned,
       stepped(lanczos_pca),
       {4000, 24},
       {1500, 12},
       {30, 6},
       [](int n) { return fields({Shape{5 * n, n}, Shape{5 * n}, Shape{n}}); }},
  };
}

std::vector<Row> every_row() {
  std::vector<Row> all;
  for (const std::vector<Row>& group :
       {whole(), in_iterate(), one_liners(), untuned(), solvers(), flows(), sparse_products()})
    all.insert(all.end(), group.begin(), group.end());
  return all;
}

}  // namespace

const std::vector<Row>& rows() {
  static const std::vector<Row> all = every_row();
  return all;
}

double checksum(const Array& result) {
  const Array weights = 1 + sn::arange(result.size()) % 7;
  return sum(abs(flatten(result).astype(result_type(result.dtype(), sn::float64))) * weights)
      .item<double>();
}

}  // namespace bench::programs
