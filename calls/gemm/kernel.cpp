#include "calls/gemm/kernel.hpp"

#include <algorithm>

#include "backend/cuda/codegen/call_kernel.hpp"

namespace sinter::cuda::prelude {
extern const std::string_view products;
}

namespace sinter::calls {
namespace {

using namespace cuda;

Argument word(std::int64_t value) { return {.bytes = {{static_cast<std::uint64_t>(value), 0}}}; }

std::int64_t tiles_of(const GemmStep::Product& product, const GemmStep::Tiling& tiling) {
  return ceil_div(product.m, tiling.height()) * ceil_div(product.n, tiling.width());
}

// Each product as the prelude's `Product`.
std::vector<Argument> table_of(const GemmStep& gemm) {
  std::vector<Argument> words;
  for (std::int64_t tiles = 0; const GemmStep::Product& product : gemm.products) {
    const auto& [m, n, k, a, b, c, first] = product;
    for (const Matrices& matrix : {a, b, c.value_or(a)}) {
      words.insert(words.end(), {address(matrix.array, matrix.offset), word(matrix.leading),
                                 word(matrix.transposed ? 1 : 0)});
    }
    words.insert(words.end(),
                 {address(gemm.result, first), word(m), word(n), word(k), word(tiles)});
    tiles += tiles_of(product, gemm.tiling.value());
  }
  for (std::size_t place = 0; Argument & argument : words)
    argument.place = std::exchange(place, place + argument.size);
  return words;
}

class GemmWriter {
 public:
  GemmWriter(const GemmStep& gemm, const passes::Step& step)
      : step_(step),
        gemm_(gemm),
        tiling_(gemm_.tiling.value()),
        sum_(type_name(graph::compute_dtype(gemm_.dtype))),
        product_(fmt::format("Product<{}, {}>", type_name(gemm_.dtype),
                             type_name(gemm_.result_dtype))) {}

  Generated write() {
    out_.line("__shared__ {} room[{}];", sum_, tiling_.teams * tiling_.room());
    out_.line("using Own = ProductTeam<{}, {}, {}, {}, {}, {}>;", sum_, tiling_.team_rows,
              tiling_.team_columns, tiling_.rows, tiling_.columns, tiling_.depth);
    out_.line("Own team = {{room + threadIdx.x / Own::size * {}}};", tiling_.room());
    out_.line("const i64 tile = i64(blockIdx.x) * {} + threadIdx.x / Own::size;", tiling_.teams);
    const std::int64_t tiles = gemm_.is_list ? multiply_listed() : multiply_strided();
    out_.line("team.store(product, [&]({} sum, i64 i, i64 j) {{ return {}; }});", sum_, epilogue());
    Generated kernel =
        call_kernel(step_.name, {prelude::products},
                    Grid::of(ceil_div(tiles, tiling_.teams), tiling_.threads()), out_, signature_);
    if (gemm_.is_list) kernel.table = table_of(gemm_);
    return kernel;
  }

 private:
  // These two return the number of tiles.
  std::int64_t multiply_strided() {
    const auto& [m, n, k, a, b, c, first] = gemm_.products[0];
    // The addresses within a dense matrix are constants.
    const auto matrix = [&](const std::string& name, const Matrices& matrices, std::int64_t rows,
                            std::int64_t columns) {
      const std::string start = signature_.pointer(fmt::format("const {}", type_name(gemm_.dtype)),
                                                   name, address(matrices.array, matrices.offset));
      const std::string stride = signature_.integer(name + "_stride", matrices.batch_stride);
      const bool is_dense = matrices.leading == (matrices.transposed ? rows : columns);
      return fmt::format("{{{} + entry * {}, {}, {}}}", start, stride,
                         is_dense ? std::to_string(matrices.leading)
                                  : signature_.integer(name + "_leading", matrices.leading),
                         matrices.transposed);
    };
    const std::vector matrices{matrix("a", a, m, k), matrix("b", b, k, n),
                               c ? matrix("c", *c, m, n) : "{}"};
    // A team beyond the last keeps its block company by repeating that one.
    out_.line("const i64 entry = minimum(tile, {});", signature_.integer("last", gemm_.batch - 1));
    out_.line("const {} product = {{{},", product_, fmt::join(matrices, ", "));
    out_.line("    {} + entry * {}, {}, {}, {}}};",
              signature_.pointer(type_name(gemm_.result_dtype), "result", address(gemm_.result)),
              m * n, m, n, k);
    out_.line("team.accumulate(product, {});", k);
    return gemm_.batch;
  }

  std::int64_t multiply_listed() {
    std::int64_t tiles = 0;
    std::int64_t reach = 0;
    for (const GemmStep::Product& product : gemm_.products) {
      tiles += tiles_of(product, tiling_);
      reach = std::max(reach, product.k);
    }
    const Argument table{.kind = Argument::Kind::workspace,
                         .workspace = step_.workspace.value_or(passes::SlotId())};
    out_.line("static_assert(sizeof({}) == {});", product_, GemmStep::entry_bytes);
    const std::string count = signature_.integer("count", std::ssize(gemm_.products));
    out_.line(
        "{} product = {}[{}];", product_, signature_.pointer("const " + product_, "table", table),
        tiles == std::ssize(gemm_.products) ? fmt::format("minimum(tile, {} - 1)", count)
                                            : fmt::format("entry_of(table, {}, tile)", count));
    out_.line("const i64 across = (product.n + Own::width - 1) / Own::width;");
    out_.line("team.top = (tile - product.first_tile) / across * Own::height;");
    out_.line("team.left = (tile - product.first_tile) % across * Own::width;");
    out_.line("if (team.top >= product.m) product.k = 0;");
    out_.line("team.accumulate(product, {});",
              tiling_.teams == 1 ? "product.k" : signature_.integer("reach", reach));
    return tiles;
  }

  std::string scaled(const char* name, const std::optional<passes::Number>& factor,
                     const std::string& term) {
    if (!factor) return term;
    const std::string product =
        fmt::format("scaled({}, cast<{}>({}))", term, sum_, signature_.number(name, *factor));
    return factor->negated ? fmt::format("negate({})", product) : product;
  }

  std::string epilogue() {
    std::string product = scaled("alpha", gemm_.epilogue.alpha, "sum");
    if (!gemm_.epilogue.adds_c) return product;
    return fmt::format(
        "add({}, {})", product,
        scaled("beta", gemm_.epilogue.beta, fmt::format("cast<{}>(product.c.at(i, j))", sum_)));
  }

  const passes::Step& step_;
  const GemmStep& gemm_;
  const GemmStep::Tiling& tiling_;
  std::string_view sum_;
  std::string product_;
  Signature signature_{true};
  SourceWriter out_;
};

}  // namespace

Generated gemm_kernel(const GemmStep& gemm, const passes::Step& step) {
  return GemmWriter(gemm, step).write();
}

}  // namespace sinter::calls
