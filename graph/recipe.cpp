#include "graph/recipe.hpp"

#include "graph/custom.hpp"

namespace sinter::graph {

template <class Kind>
  requires std::is_aggregate_v<Kind>
Recipe::Recipe(Kind kind) : RecipeKinds(std::move(kind)) {}

template Recipe::Recipe(Stored);
template Recipe::Recipe(Constant);
template Recipe::Recipe(Iota);
template Recipe::Recipe(Map);
template Recipe::Recipe(View);
template Recipe::Recipe(Reshape);
template Recipe::Recipe(Reduce);
template Recipe::Recipe(Fold);
template Recipe::Recipe(Subtotals);
template Recipe::Recipe(Scan);
template Recipe::Recipe(CheckIndex);
template Recipe::Recipe(Gather);
template Recipe::Recipe(Update);
template Recipe::Recipe(Scatter);
template Recipe::Recipe(Blank);
template Recipe::Recipe(Gemm);
template Recipe::Recipe(GemmList);
template Recipe::Recipe(Kron);
template Recipe::Recipe(BatchNorm);
template Recipe::Recipe(Convolution);
template Recipe::Recipe(Pooling);
template Recipe::Recipe(Sort);
template Recipe::Recipe(Result);

Recipe::Recipe(const Recipe& other) = default;
Recipe::Recipe(Recipe&& other) noexcept = default;
Recipe& Recipe::operator=(const Recipe& other) = default;
Recipe& Recipe::operator=(Recipe&& other) noexcept = default;
Recipe::~Recipe() = default;

bool Recipe::operator==(const Recipe& other) const {
  return static_cast<const RecipeKinds&>(*this) == static_cast<const RecipeKinds&>(other);
}

bool is_row_major(const Layout& layout, const Shape& shape) {
  const PerAxis dense = row_major_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && layout.strides[axis] != dense[axis]) return false;
  }
  return true;
}

std::string_view name(const Recipe& recipe) {
  using Name = std::string_view;
  return std::visit(
      Overloaded{
          [](const Stored&) -> Name { return "input"; },
          [](const Constant&) -> Name { return "constant"; },
          [](Iota) -> Name { return "iota"; },
          [](Map map) -> Name { return map.custom ? map.custom->name : info(map.op).name; },
          [](const View&) -> Name { return "view"; },
          [](Reshape) -> Name { return "reshape"; },
          [](const Reduce& reduce) { return name(reduce.combiner); },
          [](const Fold& fold) { return name(fold.combiner); },
          [](const Subtotals&) -> Name { return "subtotals"; },
          [](const Scan& scan) {
            constexpr Name names[] = {"cumsum", "cumprod", "cummin", "cummax"};
            return names[static_cast<std::size_t>(scan.combiner)];
          },
          [](const CheckIndex&) -> Name { return "check_index"; },
          [](const Gather&) -> Name { return "gather"; },
          [](const Update&) -> Name { return "update"; },
          [](const Scatter&) -> Name { return "scatter"; },
          [](Blank) -> Name { return "blank"; },
          [](Gemm) -> Name { return "gemm"; },
          [](const GemmList&) -> Name { return "gemm_batched"; },
          [](Kron) -> Name { return "kron_matvec"; },
          [](const BatchNorm& norm) {
            constexpr Name names[] = {"batch_norm", "batch_norm_inference", "batch_norm_backward"};
            return names[static_cast<std::size_t>(norm.pass)];
          },
          [](const Convolution& convolution) {
            constexpr Name names[] = {"conv", "conv_transpose", "conv_weight_gradient"};
            return names[static_cast<std::size_t>(convolution.pass)];
          },
          [](const Pooling& pooling) -> Name {
            if (pooling.kind == Pooling::Kind::max)
              return pooling.backward ? "max_pool_backward" : "max_pool";
            return pooling.backward ? "avg_pool_backward" : "avg_pool";
          },
          [](const Sort& sort) -> Name { return sort.gives_positions ? "argsort" : "sort"; },
          [](Result) -> Name { return "result"; },
      },
      recipe);
}

}  // namespace sinter::graph
