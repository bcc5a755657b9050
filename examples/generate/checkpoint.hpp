// The tensors of a published model, from one safetensors file or from its shards.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <sinter/array.hpp>

namespace generate {

/// Names leave out the "transformer." or "model." that most files put first.
class Checkpoint {
 public:
  explicit Checkpoint(const std::filesystem::path& folder);

  bool has(const std::string& name) const { return tensors_.contains(name); }

  /// Gives a tensor up, so that its memory is freed once it has been converted. Throws unless it is
  /// there, and holds floats of this shape.
  sinter::Array take(const std::string& name, const sinter::Shape& shape);

 private:
  std::string folder_;
  std::map<std::string, sinter::Array> tensors_;
};

}  // namespace generate
