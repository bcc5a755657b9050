// Writes how a thread gets from its position to a coordinate `c<axis>` along each axis.
#pragma once

#include "backend/cuda/source/kernel_text.hpp"

namespace sinter::cuda {

/// Declares the coordinates of the axes from `first` up to `end`, using up the variable `position`,
/// which counts the schedule's steps over them.
void write_coordinates(KernelText& text, std::string_view position, std::size_t first,
                       std::size_t end);

/// Likewise for the kept axes, or the reduced ones.
void write_kept_coordinates(KernelText& text, std::string_view position);
void write_reduced_coordinates(KernelText& text, std::string_view position);

/// Declares the coordinate along one axis at its step `step`. Along the lane axis that is the first
/// lane's, and a ragged schedule also gets the `valid` lanes.
void write_coordinate(KernelText& text, std::size_t axis, std::string_view step);

/// The sum of each coordinate times its stride in `address`, leaving out `skipped` if there is one.
/// `with_lane` moves on to lane `l`.
std::string strided_offset(KernelText& text, const passes::Affine& address, bool with_lane,
                           std::optional<std::size_t> skipped = {});

}  // namespace sinter::cuda
