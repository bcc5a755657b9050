#pragma once

#include <cstddef>
#include <ranges>
#include <utility>
#include <vector>

namespace sinter::passes {

/// The position that an id stands for.
template <class Id>
constexpr std::size_t number(Id id) {
  return static_cast<std::size_t>(id);
}

/// A vector that only its own kind of id can index.
template <class Id, class T>
class Table {
 public:
  Table() = default;
  explicit Table(std::size_t count, const T& initial = T()) : rows_(count, initial) {}

  decltype(auto) operator[](Id id) { return rows_[number(id)]; }
  decltype(auto) operator[](Id id) const { return rows_[number(id)]; }

  Id add(T row) {
    rows_.push_back(std::move(row));
    return static_cast<Id>(rows_.size() - 1);
  }

  std::size_t size() const { return rows_.size(); }
  void truncate(std::size_t count) {
    rows_.erase(rows_.begin() + static_cast<std::ptrdiff_t>(count), rows_.end());
  }
  void reserve(std::size_t count) { rows_.reserve(count); }
  auto begin() { return rows_.begin(); }
  auto end() { return rows_.end(); }
  auto begin() const { return rows_.begin(); }
  auto end() const { return rows_.end(); }

  /// Every id, first to last.
  auto ids() const {
    return std::views::iota(std::size_t{0}, size()) |
           std::views::transform([](std::size_t row) { return static_cast<Id>(row); });
  }

  /// Every id, last to first.
  auto ids_backwards() const { return ids() | std::views::reverse; }

 private:
  std::vector<T> rows_;
};

}  // namespace sinter::passes
