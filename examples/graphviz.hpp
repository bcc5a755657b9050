#pragma once

#include <filesystem>
#include <string>

/// Writes `dot` to `stem`.dot and, where Graphviz is installed, draws it as `stem`.svg.
/// Returns the better of the two files.
std::filesystem::path write_picture(const std::filesystem::path& stem, const std::string& dot);
