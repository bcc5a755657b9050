// The settings in a JSON file. Every error names the file and the key.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include <nlohmann/json.hpp>

namespace generate {

/// A key inside an object is written "outer/inner". One whose value is null counts as absent.
class JsonFile {
 public:
  explicit JsonFile(const std::filesystem::path& path) : path_(path.string()) {
    std::ifstream file(path);
    if (!file || is_directory(path)) fail("it cannot be opened");
    try {
      json_ = nlohmann::json::parse(file);
    } catch (const nlohmann::json::exception& error) {
      fail(std::string("it is not JSON in UTF-8: ") + error.what());
    }
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw std::runtime_error(path_ + ": " + cause);
  }

  bool has(const std::string& key) const {
    return json_.contains(pointer(key)) && !json_.at(pointer(key)).is_null();
  }

  const nlohmann::json& at(const std::string& key) const {
    if (!has(key)) fail(key + " is missing");
    return json_.at(pointer(key));
  }

  template <class T>
  T get(const std::string& key) const try {
    return at(key).get<T>();
  } catch (const nlohmann::json::type_error& error) {
    fail(key + " has the wrong type: " + error.what());
  }

  template <class T>
  T get(const std::string& key, const T& otherwise) const {
    return has(key) ? get<T>(key) : otherwise;
  }

  /// A positive integer, small enough for products of two.
  std::int64_t count(const std::string& key) const {
    const nlohmann::json& value = at(key);
    if (!value.is_number_integer() || value < 1 || value > 1 << 30)
      fail(key + " must be an integer from 1 to 2^30");
    return value;
  }

  std::int64_t count(const std::string& key, std::int64_t otherwise) const {
    return has(key) ? count(key) : otherwise;
  }

  double positive(const std::string& key) const {
    if (get<double>(key) <= 0) fail(key + " must be positive");
    return get<double>(key);
  }

  double positive(const std::string& key, double otherwise) const {
    return has(key) ? positive(key) : otherwise;
  }

 private:
  static nlohmann::json::json_pointer pointer(const std::string& key) {
    return nlohmann::json::json_pointer("/" + key);
  }

  std::string path_;
  nlohmann::json json_;
};

}  // namespace generate
