// Not part of the API.
#pragma once

#include <cstddef>
#include <utility>

namespace sinter::detail {

/// A reference to an object that counts its references, by way of `retain(T*)` and `release(T*)`.
template <class T>
class Counted {
 public:
  Counted() = default;
  Counted(std::nullptr_t) {}
  /// Takes over a reference that is already counted.
  explicit Counted(T* object) : object_(object) {}
  Counted(const Counted& other) : object_(other.object_) {
    if (object_) retain(object_);
  }
  Counted(Counted&& other) noexcept : object_(other.detach()) {}
  Counted& operator=(Counted other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Counted() {
    if (object_) release(object_);
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

  /// Gives up the reference, which stays counted.
  T* detach() { return std::exchange(object_, nullptr); }

 private:
  T* object_ = nullptr;
};

}  // namespace sinter::detail
