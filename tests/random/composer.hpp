// Puts a program together statement by statement, and follows the values of its variables.
#pragma once

#include "tests/random/inputs.hpp"
#include "tests/random/loop.hpp"
#include "tests/random/term.hpp"

namespace sinter::programs {

/// What an operand must be like.
struct Wanted {
  std::string_view kinds = "bifc";  ///< As for `Format::is_among`.
  std::size_t least_rank = 0, most_rank = 5;
  bool has_elements = false;
};

/// A variable of the program, and its value at this point.
struct Variable {
  std::size_t key;     ///< How a tape names it, whatever other statements come and go.
  std::size_t number;  ///< Its place in `Variables`.
  Term term;
};

class Composer {
 public:
  explicit Composer(const Primitive& primitive) : primitive_(primitive) {}

  /// Adds the lines that `statement` writes, unless it throws `naive::Unsuitable`.
  void attempt(std::string_view kind, std::size_t label, Choices& choices,
               void (*statement)(Composer&));
  /// Makes a loop of the statements that `add_body` attempts. It is called again for every step,
  /// which is how the values are followed.
  void enclose(Choices& choices, const std::function<void()>& add_body);
  /// Whether the statement in hand is being recorded, and so can read nothing to the host.
  bool is_in_body() const { return first_local_.has_value(); }
  /// The lines, which end by evaluating and reading every variable that is left.
  Replay finish() &&;

  const Primitive& primitive() const { return primitive_; }
  Choices& choices() const { return *choices_; }

  /// A variable, most likely the latest that fits.
  Variable variable(const Wanted& wanted = {});
  /// A variable as an operand, which may be its last use. If none fits, a new input.
  Term array(const Wanted& wanted = {});
  /// An operand with just this dtype and shape: part of a variable, or a new input.
  Term shaped(DType dtype, const Sizes& shape, Palette most_awkward = Palette::special);
  /// An operand of this dtype that broadcasts to `shape`.
  Term fitting(DType dtype, const Sizes& shape);
  /// An operand that broadcasts with `a`, and mostly has its dtype.
  Term partner(const Term& a, std::string_view kinds = "bifc");

  /// `auto v3 = value;`
  Variable assign(const Term& value);
  /// `auto [v3, v4] = text;`
  void assign(const std::string& text, const std::vector<Tensor>& values,
              const std::function<std::vector<Array>(const Variables&)>& build);
  /// A line that gives `target` a new value, with which it is returned.
  Variable change(const Variable& target, const std::string& text, Tensor value,
                  const std::function<void(Variables&)>& write);
  /// Makes this statement the last to use the variable.
  void drop(const Variable& variable);
  /// Evaluates each variable for which `is_chosen` says so, all together.
  void evaluate(const std::function<bool()>& is_chosen);
  /// Evaluates the variable and compares its elements.
  void read(const Variable& variable);

 private:
  std::optional<Variable> pick(const std::function<bool(const Tensor&)>& fits);
  Term use(const Variable& variable);
  void retire(std::size_t number);
  const Variable& declare(Tensor value);
  bool try_loop(Loop loop, const Tape& fates, const std::function<void()>& add_body);
  void end_step(Loop& loop, const std::vector<Variable>& before, const Tape& fates);

  Primitive primitive_;
  Replay replay_;
  std::vector<Variable> live_;
  std::vector<Variable> kept_;              // No longer used, but held to the end and then read.
  std::optional<std::size_t> first_local_;  // The first variable that the body in hand declares.
  // Of the statement in hand.
  Choices* choices_ = nullptr;
  std::size_t label_ = 0;
  std::size_t results_ = 0;
  std::vector<std::size_t> dropped_;
};

}  // namespace sinter::programs
