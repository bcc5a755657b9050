// The calls of the creation, cutting, product and dtype_info cases.
#include <algorithm>

#include <sinter/sinter.hpp>

#include "tests/reference/call_table.hpp"

namespace sinter::reference {
namespace {

// An enumerator, by its place in `names`.
template <class Enum>
Enum named(const std::string& word, std::initializer_list<std::string_view> names) {
  return static_cast<Enum>(std::ranges::find(names, word) - names.begin());
}

Order order(const std::string& word) { return named<Order>(word, {"C", "F"}); }

Sections sections(const Arguments& a) {
  return a.is_list(2) ? Sections(a.list(2)) : Sections(a.integer(2));
}

// Also a slice, as `1:5:2`.
Subscript positions(const Arguments& a) {
  std::string word = a.words.at(1);
  if (word.find(':') == word.npos) return a.indices(1);
  std::ranges::replace(word, ':', ',');
  const Shape parts = parse_shape("(" + word + ")");
  return Slice{parts[0], parts[1], parts[2]};
}

std::optional<Operand> margin(const Arguments& a, std::size_t i) {
  return a.has(i) && a.words[i] != "all" ? std::optional(a.operand(i)) : std::nullopt;
}

std::optional<double> ord(const Arguments& a) {
  return a.words.at(1) == "all" ? std::nullopt : std::optional(a.real(1));
}

Array call_result_type(const Arguments& a) {
  const auto operand = [&](std::size_t i) -> std::variant<DType, Array, Scalar> {
    if (a.is_array(i)) return a.array(i);
    const std::string& word = a.words[i];
    if (word != "true" && std::isalpha(word[0]) != 0) return a.dtype(i);
    return a.scalar(i);
  };
  const auto promoted = [](const auto&... operands) { return result_type(operands...); };
  return zeros({0}, std::visit(promoted, operand(0), operand(1), operand(2)));
}

// The answer for each dtype in turn.
template <class Question>
Array for_all_dtypes(Question ask) {
  std::vector<bool> answers;
  for (int code = 0; code <= static_cast<int>(complex128); ++code)
    answers.push_back(ask(static_cast<DType>(code)));
  return from_host(answers);
}

Array call_can_cast(const Arguments& a) {
  const auto casting = named<Casting>(a.words.at(1), {"no", "safe", "same_kind", "unsafe"});
  return for_all_dtypes([&](DType to) { return can_cast(a.dtype(0), to, casting); });
}

Array call_isdtype(const Arguments& a) {
  const auto kind =
      named<DTypeKind>(a.words.at(0), {"bool", "signed_integer", "unsigned_integer", "integral",
                                       "real_floating", "complex_floating", "numeric"});
  return for_all_dtypes([&](DType dtype) { return isdtype(dtype, kind); });
}

Array call_finfo(const Arguments& a) {
  const auto [bits, eps, min, max, smallest_normal, smallest_subnormal, dtype] = finfo(a.dtype(0));
  return array({static_cast<double>(bits), eps, min, max, smallest_normal, smallest_subnormal},
               dtype);
}

Array call_iinfo(const Arguments& a) {
  const auto [bits, min, max, dtype] = iinfo(a.dtype(0));
  return stack({full({}, bits, dtype), full({}, min, dtype), full({}, max, dtype)});
}

// clang-format off
#define PAIR(f) OP(#f, f(a.array(0), a.array(1)))
#define JOIN(f) OP(#f, f(a.arrays_from(0)))
#define SPLIT(f) OP(#f, a.one_of(f(a.array(1), sections(a))))
#define SPLIT_ALONG(f) OP(#f, a.one_of(f(a.array(1), sections(a), a.integer(3))))

const CallTable table{
    OP("empty", empty(a.shape(0), a.dtype(1))),
    OP("empty_like", empty_like(a.array(0), a.optional_dtype(1))),
    OP("eye.options", eye(a.integer(0), a.integer(1),
                          {a.integer(2), a.scalar(3), a.shape(4), a.optional_dtype(5)})),
    OP("linspace.options", linspace(a.scalar(0), a.scalar(1), a.integer(2),
                                    {a.flag(3), a.optional_dtype(4)})),
    OP("logspace", logspace(a.scalar(0), a.scalar(1), a.integer(2),
                            {a.flag(3), a.real(4), a.optional_dtype(5)})),
    OP("meshgrid", a.one_of(meshgrid(a.arrays_from(3),
                                      {named<GridIndexing>(a.words[1], {"xy", "ij"}), a.flag(2)}))),
    OP("tri", tri(a.integer(0), a.integer(1), {a.integer(2), a.dtype(3)})),
    OP("tril", tril(a.array(0), a.integer(1))),
    OP("triu", triu(a.array(0), a.integer(1))),
    OP("diag", diag(a.array(0), a.integer(1))),

    UNARY(flatten), UNARY(matrix_transpose), UNARY(atleast_1d), UNARY(atleast_2d), UNARY(atleast_3d),
    OP("moveaxis", moveaxis(a.array(0), a.axes(1), a.axes(2))),
    OP("rot90", rot90(a.array(0), a.integer(1), a.axes(2))),
    OP("broadcast_arrays", a.one_of(broadcast_arrays(a.arrays_from(1)))),
    OP("broadcast_shapes", zeros(broadcast_shapes({a.shape(0), a.shape(1), a.shape(2)}))),
    JOIN(vstack), JOIN(hstack), JOIN(dstack), JOIN(column_stack),
    OP("concatenate.flat", concatenate(a.arrays_from(0), all_axes)),
    OP("append", append(a.array(0), a.operand(1), a.optional_axis(2))),
    SPLIT_ALONG(split), SPLIT_ALONG(array_split), SPLIT(vsplit), SPLIT(hsplit), SPLIT(dsplit),
    OP("unstack", a.one_of(unstack(a.array(1), a.integer(2)))),
    OP("insert", insert(a.array(0), positions(a), a.operand(2), a.optional_axis(3))),
    OP("erase", erase(a.array(0), positions(a), a.optional_axis(2))),
    OP("diff", diff(a.array(0), a.integer(1), a.integer(2), {margin(a, 3), margin(a, 4)})),
    OP("ravel_multi_index", ravel_multi_index(a.arrays_from(3), a.shape(0),
        {named<IndexMode>(a.words[1], {"raise", "wrap", "clip"}), order(a.words[2])})),
    OP("unravel_index", a.one_of(unravel_index(a.array(1), a.shape(2), order(a.words[3])))),

    PAIR(dot), PAIR(inner), PAIR(outer), PAIR(kron),
    OP("vecdot", vecdot(a.array(0), a.array(1), a.integer(2))),
    OP("tensordot", a.has(3) ? tensordot(a.array(0), a.array(1), a.axes(2), a.axes(3))
                             : tensordot(a.array(0), a.array(1), a.integer(2))),
    OP("einsum", einsum(a.words.at(0), a.arrays_from(1))),
    OP("trace", trace(a.array(0), a.integer(1), a.integer(2), a.integer(3))),
    OP("norm", norm(a.array(0), {ord(a), a.axes(2), a.flag(3)})),

    OP("result_type", call_result_type(a)), OP("can_cast", call_can_cast(a)),
    OP("isdtype", call_isdtype(a)), OP("finfo", call_finfo(a)), OP("iinfo", call_iinfo(a)),
};
// clang-format on

}  // namespace
}  // namespace sinter::reference
