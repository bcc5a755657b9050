// Saves a field as a picture, for the examples.
#pragma once

#include <algorithm>
#include <fstream>
#include <iostream>

#include <sinter/sinter.hpp>

/// Writes a PPM file in which `low` is black, and `high` is white by way of red and yellow. It says
/// where, or why not, and returns whether the file was written.
inline bool save_picture_of(const sinter::Array& field, double low, double high, const char* path) {
  using namespace sinter::indexing;
  const std::int64_t zoom = std::max<std::int64_t>(384 / field.shape(1), 1);
  const sinter::Array level = 3 * (repeat(repeat(field, zoom, 0), zoom, 1) - low) / (high - low);
  const sinter::Array colours = 255 * clip(level(_, _, newaxis) - sinter::arange(3), 0, 1);
  const std::vector<std::byte> pixels = colours.astype(sinter::uint8).to_bytes();
  std::ofstream file(path, std::ios::binary);
  file << "P6 " << colours.shape(1) << ' ' << colours.shape(0) << " 255\n";
  file.write(reinterpret_cast<const char*>(pixels.data()), std::ssize(pixels));
  if (!file.flush()) {
    std::cerr << "cannot write " << path << '\n';
    return false;
  }
  std::cout << "picture: " << path << '\n';
  return true;
}
