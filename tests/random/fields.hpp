// The arrays of a step's body, and expressions in the elements that lie near each other in them.
#pragma once

#include <sinter/random.hpp>

#include "tests/random/inputs.hpp"

namespace sinter::programs {

/// An axis that the arrays of a body share.
struct Axis {
  enum Role : std::uint8_t {
    of_grid,
    stack,  ///< A few components.
    line,   ///< Each step takes one place along it.
  };
  Role role;
  std::size_t extent;
};

/// An array that lies along the axes. The value of its term is 0-d, and gives only the dtype.
struct Field {
  Term term;
  std::size_t number;  ///< Its place in `Variables`.
  /// For each axis; 0 if it lacks that one, and 1 if it is broadcast along it.
  Sizes extents;

  Sizes shape() const;
};

/// The part of an axis that a statement is about. A length of 0 is an integer subscript.
struct Span {
  std::int64_t start = 0, length = 0;
};
using Frame = std::vector<Span>;

/// A list of subscripts.
struct Subscripts {
  std::vector<std::string> texts;
  std::vector<std::function<Subscript(const Variables&)>> builds;

  void add(std::string text, const Subscript& subscript);
  std::vector<Subscript> operator()(const Variables& variables) const;
};

/// A term of which only the dtype is known.
Term typed(std::string text, DType dtype, Term::Build build);

/// The variable with this number.
Term variable_term(std::size_t number, DType dtype);

/// All that a body can read.
struct Scene {
  std::vector<Axis> axes;
  bool is_coupled = true;  ///< Points read their neighbours.
  std::vector<Field> fields = {};
  std::size_t step = 0;  ///< The variable that holds the step's number.
  std::shared_ptr<random::Generator> generator = std::make_shared<random::Generator>(0);

  /// The subscripts that put `field` in the frame, or as near it as they can.
  Subscripts subscripts(Choices& choices, const Field& field, const Frame& frame) const;
  /// The elements of `field` in the frame. If it is too short, it is padded first.
  Term read(Choices& choices, Field field, const Frame& frame) const;
  /// An array of this dtype that broadcasts to the frame. It is made from elements near the frame.
  Term draw_value(Choices& choices, DType dtype, const Frame& frame, std::size_t depth = 2) const;

 private:
  Term draw_leaf(Choices& choices, DType dtype, const Frame& frame) const;
  Term draw_neighbour(Choices& choices, Frame frame) const;
};

/// One of so many fields. The first is the likeliest, so that most steps read what the last wrote.
std::size_t draw_place(Choices& choices, std::size_t count);

/// A number that neither swamps nor wipes out what it meets. It changes between replays.
Term draw_weight(Choices& choices, DType dtype);

/// The shape of the elements in a frame, and `a` broadcast to that.
Sizes shape_of(const Frame& frame);
Term filling(const Term& a, const Frame& frame);

}  // namespace sinter::programs
