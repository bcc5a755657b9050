#include "checkpoint.hpp"

#include <set>
#include <stdexcept>
#include <string_view>

#include <sinter/sinter.hpp>

#include "json_file.hpp"

namespace generate {
namespace {

namespace sn = sinter;

std::set<std::string> files_in(const std::filesystem::path& folder) {
  const std::string whole = "model.safetensors", index = whole + ".index.json";
  if (exists(folder / whole)) return {whole};
  if (!exists(folder / index))
    throw std::runtime_error(folder.string() + " has neither " + whole + " nor " + index);
  std::set<std::string> shards;
  for (const auto& [tensor, shard] :
       JsonFile(folder / index).get<std::map<std::string, std::string>>("weight_map"))
    shards.insert(shard);
  return shards;
}

std::string without_prefix(const std::string& name) {
  for (const std::string_view prefix : {"transformer.", "model."}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return name;
}

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& folder) : folder_(folder.string()) {
  for (const std::string& file : files_in(folder)) {
    for (const auto& [name, tensor] : sn::load_safetensors(folder / file))
      tensors_[without_prefix(name)] = tensor;
  }
}

sn::Array Checkpoint::take(const std::string& name, const sn::Shape& shape) {
  const auto error = [&](const std::string& cause) {
    return std::runtime_error(folder_ + ": tensor " + name + " " + cause);
  };
  const auto entry = tensors_.extract(name);
  if (!entry) throw error("is missing");
  const sn::Array& tensor = entry.mapped();
  if (tensor.shape() != shape) {
    throw error("has shape " + to_string(tensor.shape()) + ", but config.json implies " +
                to_string(shape));
  }
  if (!isdtype(tensor.dtype(), sn::DTypeKind::real_floating))
    throw error("holds " + std::string(to_string(tensor.dtype())) + ", and not floats");
  return tensor;
}

}  // namespace generate
