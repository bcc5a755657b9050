// The kinds of statement. Each draws its operands and options, and writes its lines.
#pragma once

#include "tests/random/composer.hpp"

namespace sinter::programs {

// basic_statements.cpp
void input(Composer& program);
void evaluate(Composer& program);
void read_back(Composer& program);
void copy(Composer& program);
void drop(Composer& program);
void constant(Composer& program);
void iota(Composer& program);
void unary(Composer& program);
void binary(Composer& program);
void with_number(Composer& program);
/// The same operation with two numbers, which merges only while they are equal.
void siblings(Composer& program);
/// A few operations over and over, at times more than one kernel holds.
void chain(Composer& program);
void choose(Composer& program);
void convert(Composer& program);
void reinterpret(Composer& program);

// moving_statements.cpp
void slice(Composer& program);
/// Two slices of one array, which merge only while their offsets are equal.
void stencil(Composer& program);
void permute(Composer& program);
void reverse(Composer& program);
void stretch(Composer& program);
void regroup(Composer& program);
void join(Composer& program);
void surround(Composer& program);
void gather(Composer& program);
void update(Composer& program);
void scatter(Composer& program);
void masked_write(Composer& program);

// masked_statements.cpp
/// Elementwise work on a selection, which later statements may compact.
void masked_read(Composer& program);
/// The same, written back under its mask.
void masked_update(Composer& program);
void masked_reduction(Composer& program);

// grid_statements.cpp
/// A roll, or a sum of several.
void rolls(Composer& program);
void rolled_write(Composer& program);
/// A stencil, or a stencil of one.
void nested_stencil(Composer& program);
/// Stencils that are written to the insides of two arrays in turn, or of one.
void half_steps(Composer& program);
void walls(Composer& program);
/// `q.at(tail) -= p(head)`, in several directions.
void fluxes(Composer& program);

// slab_statements.cpp
/// A write or a swap of rows, through a variable that stays alive.
void named_rows(Composer& program);
void stack_slabs(Composer& program);
/// Fills zeros slab by slab.
void assemble(Composer& program);
/// Replaces each slab of an array with work on another of them.
void rewrite_slabs(Composer& program);

// reducing_statements.cpp
void reduction(Composer& program);
void arg_reduction(Composer& program);
void variance(Composer& program);
/// An array with a reduction of itself, which takes several sweeps of each row.
void normalise(Composer& program);
void softmax(Composer& program);
/// A short reduction inside another, over all the pairs of rows of two matrices.
void pairs(Composer& program);
void scan(Composer& program);
void sort(Composer& program);

// library_statements.cpp
void matrix_product(Composer& program);
/// An expression times a vector, on either side, and perhaps by the same matrix again.
void vector_product(Composer& program);
void product_with_epilogue(Composer& program);
void scaled_product(Composer& program);
void listed_products(Composer& program);
void kronecker_product(Composer& program);
void convolution(Composer& program);
void pooling(Composer& program);
void batch_norm(Composer& program);

}  // namespace sinter::programs
