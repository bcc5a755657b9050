#pragma once

#include "calls/layer/cudnn/api.hpp"

namespace sinter::calls::dnn {

/// An object of cuDNN's graph API. Copies share it, and it keeps alive those that it refers to.
class Descriptor {
 public:
  using Name = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  explicit Descriptor(cudnnBackendDescriptorType_t kind) {
    cudnnBackendDescriptor_t made = nullptr;
    check(api().cudnnBackendCreateDescriptor(kind, &made));
    handle_.reset(made, api().cudnnBackendDestroyDescriptor);
  }

  cudnnBackendDescriptor_t handle() const { return handle_.get(); }

  template <class T>
  void set(Name name, Type type, const std::vector<T>& values) {
    set_bytes(name, type, std::ssize(values), static_cast<const void*>(values.data()));
  }
  template <class T>
  void set(Name name, Type type, const T& value) {
    set_bytes(name, type, 1, static_cast<const void*>(&value));
  }
  void set(Name name, const Descriptor& part) { set(name, std::span(&part, 1)); }
  void set(Name name, std::span<const Descriptor> parts) {
    std::vector<cudnnBackendDescriptor_t> handles;
    for (const Descriptor& part : parts) {
      is_refused_ = is_refused_ || part.is_refused_;
      handles.push_back(part.handle());
      parts_.insert(parts_.end(), part.parts_.begin(), part.parts_.end());
      parts_.push_back(part.handle_);
    }
    set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, handles);
  }

  /// Ends the setting. Returns whether cuDNN takes this and all its parts.
  bool finish() {
    is_refused_ = is_refused_ || !accepts(api().cudnnBackendFinalize(handle()));
    return !is_refused_;
  }

  /// Fills as many of `values` as it can, and drops the rest.
  template <class T>
  bool get(Name name, Type type, std::vector<T>& values) const {
    std::int64_t count = 0;
    const bool answered = accepts(api().cudnnBackendGetAttribute(
        handle(), name, type, std::ssize(values), &count, static_cast<void*>(values.data())));
    values.resize(answered ? std::min(values.size(), static_cast<std::size_t>(count)) : 0);
    return answered;
  }

  /// Up to `most` objects of one `kind`.
  std::vector<Descriptor> get(Name name, cudnnBackendDescriptorType_t kind,
                              std::size_t most) const {
    std::vector<Descriptor> found;
    std::vector<cudnnBackendDescriptor_t> handles(most);
    for (cudnnBackendDescriptor_t& next : handles) next = found.emplace_back(kind).handle();
    get(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, handles);
    found.erase(found.begin() + std::ssize(handles), found.end());
    for (Descriptor& one : found) {
      one.parts_ = parts_;
      one.parts_.push_back(handle_);
    }
    return found;
  }

 private:
  void set_bytes(Name name, Type type, std::int64_t count, const void* values) {
    is_refused_ = is_refused_ ||
                  !accepts(api().cudnnBackendSetAttribute(handle(), name, type, count, values));
  }

  std::vector<std::shared_ptr<void>> parts_;
  std::shared_ptr<void> handle_;
  bool is_refused_ = false;
};

}  // namespace sinter::calls::dnn
