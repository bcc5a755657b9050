// Expressions, each three ways at once: as text, by the naive evaluator, and as calls of Sinter.
#pragma once

#include <optional>

#include <sinter/subscript.hpp>

#include "tests/random/program.hpp"

namespace sinter::programs {

using naive::Kind;
using naive::Sizes;
using naive::Tensor;

/// An array expression, or a C++ number.
class Term {
 public:
  using Build = std::function<Array(const Variables&)>;

  Term(std::string text, Tensor value, Build build);
  explicit Term(const Scalar& number);

  const std::string& text() const { return parts_->text; }
  const Tensor& value() const { return parts_->value; }
  std::shared_ptr<const Tensor> shared_value() const { return {parts_, &parts_->value}; }
  DType dtype() const { return value().dtype; }
  const Sizes& shape() const { return value().shape; }
  std::size_t rank() const { return value().rank(); }

  /// Makes the calls. A term holds no `Array`, so it never keeps a buffer from being reused.
  Array operator()(const Variables& variables) const { return parts_->build(variables); }
  /// The same, for a term that may be a number.
  Operand operand(const Variables& variables) const;

 private:
  struct Parts {
    std::string text;
    Tensor value;
    Build build;
    std::optional<Scalar> number = {};
  };
  std::shared_ptr<const Parts> parts_;
};

/// Makes the calls of each term.
std::vector<Array> build_all(const std::vector<Term>& terms, const Variables& variables);

/// The value of each term.
std::vector<Tensor> values_of(const std::vector<Term>& terms);

/// Texts between commas, and the same for terms. Sizes come in braces.
std::string listed(const std::vector<std::string>& texts);
std::string listed(const std::vector<Term>& terms);
std::string braced(const Sizes& sizes);

/// The dtype as it is spelled in C++.
std::string spelled(DType dtype);

/// An element of `dtype` in C++, if it is exact, or else its range.
std::string spelled(const naive::Element& x, DType dtype);

/// The names of the library's functions of one element, and of two.
const std::vector<std::string_view>& unary_functions();
const std::vector<std::string_view>& binary_functions();

/// The elementwise function of that name.
Term call(std::string_view function, const Term& a);
Term call(std::string_view function, const Term& a, const Term& b);

/// The library's functions of these names. Each gives back an operand that needs no change.
Term astype(const Term& a, DType dtype);
Term reshape(const Term& a, const Sizes& shape);
Term transpose(const Term& a, const Sizes& order);

/// The reduction of that name, over ascending axes.
Term reduce(std::string_view name, const Term& a, const Sizes& axes, bool keepdims);

}  // namespace sinter::programs
