// `einsum` as views, sums, elementwise products and matrix products, two operands at a time.
#include <algorithm>
#include <optional>
#include <utility>

#include <sinter/dtype_info.hpp>
#include <sinter/indexing.hpp>
#include <sinter/linalg.hpp>
#include <sinter/manipulation.hpp>
#include <sinter/reduction.hpp>

#include "ops/core/precision.hpp"
#include "ops/products/einsum_notation.hpp"

namespace sinter {
namespace {

using ops::Equation;
using ops::in_compute_dtype;
using ops::Labels;

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

// These keep the order of their first argument.

Labels only(Labels labels, const Labels& wanted) {
  std::erase_if(labels, [&](char label) { return !has(wanted, label); });
  return labels;
}

Labels without(Labels labels, const Labels& unwanted) {
  std::erase_if(labels, [&](char label) { return has(unwanted, label); });
  return labels;
}

Labels united(const Labels& first, const Labels& second) { return first + without(second, first); }

// An operand or a partial product. No label repeats and no extent is 1, so a term broadcasts only
// along the labels that it lacks.
struct Term {
  Array values;
  Labels labels;

  Shape axes_of(const Labels& some) const {
    Shape axes;
    for (const char label : some) axes.push_back(static_cast<std::int64_t>(labels.find(label)));
    return axes;
  }

  Shape extents_of(const Labels& some) const {
    Shape extents;
    for (const char label : some)
      extents.push_back(has(labels, label) ? values.shape()[labels.find(label)] : 1);
    return extents;
  }

  std::int64_t count_of(const Labels& some) const { return graph::element_count(extents_of(some)); }

  // A view with an axis for each of `order`, which includes all the term's labels.
  Array arranged(const Labels& order) const {
    return reshape(transpose(values, axes_of(only(order, labels))), extents_of(order));
  }

  Array as_matrices(const Labels& batch, const Labels& rows, const Labels& columns) const {
    Shape shape = extents_of(batch);
    shape.push_back(count_of(rows));
    shape.push_back(count_of(columns));
    return reshape(arranged(only(batch, labels) + rows + columns), shape);
  }
};

Term make_term(const Array& operand, const Labels& labels) {
  Term term{squeeze(operand), {}};
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    if (operand.shape()[axis] != 1) term.labels += labels[axis];
  }
  for (const char label : labels) {
    while (std::ranges::count(term.labels, label) > 1) {
      const std::size_t first = term.labels.find(label), last = term.labels.rfind(label);
      term.values = diagonal(term.values, 0, static_cast<std::int64_t>(first),
                             static_cast<std::int64_t>(last));
      term.labels.erase(last, 1).erase(first, 1).push_back(label);
    }
  }
  return term;
}

// Staying in the dtype makes integers wrap, and booleans combine with "or".
Term summed_over(const Term& term, const Labels& summed) {
  if (summed.empty()) return term;
  const Array wide = in_compute_dtype(term.values);
  return {sum(wide, term.axes_of(summed), {.dtype = wide.dtype()}), without(term.labels, summed)};
}

// Unlike a matrix product, this fuses with what makes its operands and what reads its result.
Term fusible_product(const Term& a, const Term& b, const Labels& kept, const Labels& summed) {
  const Labels all = kept + summed;
  return summed_over({in_compute_dtype(a.arranged(all)) * in_compute_dtype(b.arranged(all)), all},
                     summed);
}

// The axes in front of the summed ones, if others come after them. The two lots cannot make one
// side of a matrix without a copy, but the first can be a batch, as `b` is in "ij,bjk".
Labels stacking_axes(const Term& term, const Labels& summed) {
  if (has(summed, term.labels.back())) return {};
  return term.labels.substr(0, term.labels.find_first_of(summed));
}

// Axes merge for free only in the order that they already have, so the larger term's prevails.
Term matrix_product(const Term& a, const Term& b, Labels summed, const Equation& equation) {
  const Term& larger = a.values.size() >= b.values.size() ? a : b;
  summed = only(larger.labels, summed);
  Labels batch = without(only(larger.labels, only(a.labels, b.labels)), summed);
  if (batch.empty()) batch = stacking_axes(a, summed);
  if (batch.empty()) batch = stacking_axes(b, summed);
  const Labels rows = without(a.labels, batch + summed);
  const Labels columns = without(b.labels, batch + summed);
  const Labels labels = batch + rows + columns;
  return {reshape(matmul(a.as_matrices(batch, rows, summed), b.as_matrices(batch, summed, columns)),
                  equation.shape_of(labels)),
          labels};
}

Term contract(const Term& a, const Term& b, const Labels& summed, const Equation& equation) {
  const Labels remaining = without(united(a.labels, b.labels), summed);
  const Labels kept = united(only(equation.output, remaining), remaining);
  const Labels rows = without(a.labels, b.labels), columns = without(b.labels, a.labels);
  if (summed.empty() || rows.empty() || columns.empty()) return fusible_product(a, b, kept, summed);
  // Whichever has the result's innermost axis goes second, so that the result is row-major.
  return has(rows, kept.back()) ? matrix_product(b, a, summed, equation)
                                : matrix_product(a, b, summed, equation);
}

// The labels that exactly `count` of the terms have, and the output lacks.
Labels confined_to(std::ptrdiff_t count, const std::vector<Term>& terms, const Labels& output) {
  Labels all, confined;
  for (const Term& term : terms) all += without(term.labels, output);
  for (const char label : all) {
    if (!has(confined, label) && std::ranges::count(all, label) == count) confined += label;
  }
  return confined;
}

// A double, since a pair that is never chosen may have more products than an integer can count.
double count_points(const Labels& labels, const Equation& equation) {
  double count = 1;
  for (const char label : labels) count *= static_cast<double>(equation.extents.at(label));
  return count;
}

struct Pair {
  std::size_t first;
  std::size_t second;
  Labels summed;
  std::pair<double, double> cost;  // Its multiplications, and to break ties its results.
};

Pair cheapest_pair(const std::vector<Term>& terms, const Equation& equation) {
  const Labels summable = confined_to(2, terms, equation.output);
  std::optional<Pair> best;
  for (std::size_t second = 1; second < terms.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      const Labels &a = terms[first].labels, &b = terms[second].labels;
      const Labels summed = only(only(a, b), summable);
      const Labels all = united(a, b), kept = without(all, summed);
      if (std::ssize(kept) > max_ndim) continue;
      const std::pair cost(count_points(all, equation), count_points(kept, equation));
      if (!best || cost < best->cost) best = Pair{first, second, summed, cost};
    }
  }
  if (!best) {
    graph::fail<LimitError>(
        "the product of any two operands has more than {} axes; reshape to merge some", max_ndim);
  }
  return *best;
}

Term contract_all(std::vector<Term> terms, const Equation& equation) {
  const Labels unshared = confined_to(1, terms, equation.output);
  for (Term& term : terms) term = summed_over(term, only(term.labels, unshared));
  while (terms.size() > 1) {
    const Pair pair = cheapest_pair(terms, equation);
    terms[pair.first] = contract(terms[pair.first], terms[pair.second], pair.summed, equation);
    terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(pair.second));
  }
  return terms.front();
}

DType promoted_dtype(const std::vector<Array>& operands) {
  std::vector<DType> dtypes;
  dtypes.reserve(operands.size());
  for (const Array& operand : operands) dtypes.push_back(operand.dtype());
  return result_type(dtypes);
}

}  // namespace

Array einsum(std::string_view subscripts, const std::vector<Array>& operands) {
  const graph::ApiScope scope("einsum");
  const Equation equation = ops::read_equation(subscripts, operands);
  const DType dtype = promoted_dtype(operands);
  std::vector<Term> terms;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Array x = operands[i].astype(dtype);
    // There are no products at all, whereas an empty sum times infinity would be NaN.
    if (x.size() == 0) return ops::fill(equation.shape_of(equation.output), 0, dtype, x.device());
    // A matrix product of half types rounds its result, which must not happen midway.
    terms.push_back(make_term(operands.size() > 2 ? in_compute_dtype(x) : x, equation.inputs[i]));
  }
  const Term result = contract_all(std::move(terms), equation);
  return Term{result.values.astype(dtype), result.labels}.arranged(equation.output);
}

}  // namespace sinter
