#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace sinter::graph {

/// Memory for objects of one type. Each thread keeps some of what it frees, since a loop builds and
/// drops far more nodes at a time than `malloc` keeps at hand.
template <class T>
class [[gnu::visibility("hidden")]] Recycler {
 public:
  static void* allocate() {
    Shelf& own = shelf;
    if (!own.top) return allocate_afresh();
    ++own.room;
    Spare* const taken = std::exchange(own.top, own.top->below);
    if (own.top) fetch_for_writing(own.top);
    return taken;
  }

  static void free(void* memory) {
    Shelf& own = shelf;
    if (own.room == 0) return ::operator delete(memory);
    --own.room;
    own.top = new (memory) Spare{own.top};
  }

 private:
#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t capacity = 0;  // Reuse would hide a use after free.
#else
  static constexpr std::size_t capacity = 1 << 14;
#endif
  struct Spare {
    Spare* below;
  };

  // It has no destructor, so that an array which outlives its thread can still be freed.
  struct Shelf {
    Spare* top = nullptr;
    std::size_t room = 0;
  };

  // Gives the shelf room for as long as its thread lives.
  struct Keeper {
    Keeper() { shelf.room = capacity; }
    ~Keeper() {
      while (shelf.top) ::operator delete(std::exchange(shelf.top, shelf.top->below));
      shelf.room = 0;
    }
  };

  // A large graph overflows the first-level cache, and counting a reference waits for every store.
  static void fetch_for_writing(const void* object) {
    constexpr std::size_t line = 64;
    for (std::size_t at = 0; at < sizeof(T) + line - 1; at += line)
      __builtin_prefetch(static_cast<const char*>(object) + std::min(at, sizeof(T) - 1), 1);
  }

  [[gnu::noinline]] static void* allocate_afresh() {
    thread_local const Keeper keeper;
    return ::operator new(sizeof(T));
  }

  static inline constinit thread_local Shelf shelf = {nullptr, 0};
};

/// An allocator that recycles the memory of lists of up to `few` elements.
template <class T, std::size_t few>
struct ShortListAllocator {
  using value_type = T;
  template <class Other>
  struct rebind {  // NOLINT(readability-identifier-naming): the standard names it.
    using other = ShortListAllocator<Other, few>;
  };

  static T* allocate(std::size_t count) {
    return static_cast<T*>(count <= few ? Recycler<std::array<T, few>>::allocate()
                                        : ::operator new(count * sizeof(T)));
  }
  static void deallocate(T* memory, std::size_t count) {
    count <= few ? Recycler<std::array<T, few>>::free(memory) : ::operator delete(memory);
  }
  friend bool operator==(ShortListAllocator, ShortListAllocator) = default;
};

}  // namespace sinter::graph
