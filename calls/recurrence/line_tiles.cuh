// How a block shares out a tile of lines, and passes what it learns along them.

namespace sinter::scalar::recurrence {

// An array whose element is `at(line, position)`. If `run` is 0, each thread reaches for its own
// elements. Otherwise they go through shared memory, and global memory is visited in the order that
// suits `run` interleaved lines.
template <int array_run, bool array_is_level, class At>
struct LinesOf {
  static constexpr int run = array_run;
  static constexpr bool is_level = array_is_level;  // Each line repeats one element.
  At at;
};

template <int run, bool is_level, class At>
SINTER_FN LinesOf<run, is_level, At> lines_of(At at) {
  return {at};
}

// Part of each of `width` lines. A line has `parts` threads, each with `items` neighbouring
// elements. Whatever writes to the shared `room` first waits until the block has done with it.
template <class Index, int tile_width, int tile_parts, int tile_items, int pitch, int room_bytes>
struct Tile {
  static constexpr int width = tile_width, parts = tile_parts, items = tile_items;
  static constexpr int span = parts * items;

  u8* room;
  Index lines, length;
  Index group, number;  // Which lines, and which tile of them.

  static SINTER_FN int lane() { return threadIdx.x % width; }
  static SINTER_FN int part() { return threadIdx.x / width; }
  SINTER_FN Index line() const { return group * width + lane(); }
  SINTER_FN Index position(int k) const { return number * span + part() * items + k; }
  SINTER_FN bool has_line() const { return line() < lines; }
  SINTER_FN bool is_last() const { return (number + 1) * span >= length; }

  template <class T, int count>
  SINTER_FN T* room_for() const {
    static_assert(count * sizeof(T) <= room_bytes);
    return reinterpret_cast<T*>(room);
  }

  // Starts the loads, which `deal` waits for. A place beyond the array repeats one at its edge.
  template <class Array>
  SINTER_FN auto fetch(Array array) const {
    const auto element = [&](int k) {
      const Place place = visited<Array::run>(k);
      return array.at(minimum(group * width + place.lane, lines - 1),
                      minimum(number * span + place.offset, length - 1));
    };
    Chunk<decltype(element(0)), items> fetched;
    SINTER_UNROLL for (int k = 0; k < items; ++k) fetched[k] = element(k);
    return fetched;
  }

  // This thread's own elements, with `padding` beyond the end of the line.
  template <class Array, class Stored, class T>
  SINTER_FN Chunk<T, items> deal(Array, Chunk<Stored, items> fetched, T padding) const {
    exchange<Array::run, 0>(fetched);
    Chunk<T, items> own;
    SINTER_UNROLL for (int k = 0; k < items; ++k) {
      own[k] = position(k) < length ? cast<T>(fetched[k]) : padding;
    }
    return own;
  }

  template <class Array, class T>
  SINTER_FN void store(Array array, const Chunk<T, items>& own) const {
    const auto element = [&] { return array.at(0, 0); };
    Chunk<decltype(element()), items> stored;
    SINTER_UNROLL for (int k = 0; k < items; ++k) stored[k] = cast<decltype(element())>(own[k]);
    exchange<0, Array::run>(stored);
    SINTER_UNROLL for (int k = 0; k < items; ++k) {
      const Place place = visited<Array::run>(k);
      const Index row = group * width + place.lane, column = number * span + place.offset;
      if (row < lines && column < length) array.at(row, column) = stored[k];
    }
  }

  // The `value` that the part `from` of this line has.
  template <class T>
  SINTER_FN T value_in(int from, T value) const {
    if constexpr (parts == 1) return value;
    T* const shown = room_for<T, width>();
    __syncthreads();
    if (part() == from) shown[lane()] = value;
    __syncthreads();
    return shown[lane()];
  }

 private:
  struct Place {
    int lane, offset;
  };

  template <int run>
  static SINTER_FN Place visited(int k) {
    if constexpr (run == 0) {
      return {lane(), part() * items + k};
    } else if constexpr (run == width) {
      return {lane(), part() + k * parts};
    } else {
      const u32 e = threadIdx.x + k * width * parts;
      return {int(e / (span * run) * run + e % run), int(e / run % span)};
    }
  }

  template <int from, int to, class T>
  SINTER_FN void exchange(Chunk<T, items>& elements) const {
    if constexpr (from != to) {
      const auto at = [&](Place place) -> T& {
        return room_for<T, width * pitch>()[place.lane * pitch + place.offset];
      };
      __syncthreads();
      SINTER_UNROLL for (int k = 0; k < items; ++k) at(visited<from>(k)) = elements[k];
      __syncthreads();
      SINTER_UNROLL for (int k = 0; k < items; ++k) elements[k] = at(visited<to>(k));
    }
  }
};

// A binary tree over the parts of each line. On the way up, the `Summary` of two neighbouring
// stretches is joined. On the way down, the `Ends` of a stretch, which are the results that border
// it, are split between its halves. Node `n`, counted from 1 at the root, belongs to part `n`.
template <class Tile, class Summary>
struct Tree {
  using Ends = typename Summary::Ends;
  static constexpr int parts = Tile::parts;

  const Tile& tile;
  typename Summary::Junction junction;

  static SINTER_FN bool is_root() { return Tile::part() == (parts > 1 ? 1 : 0); }

  // Gives the root the summary of the whole tile.
  SINTER_FN Summary up(Summary own, bool& doubt) {
    if constexpr (parts > 1) {
      __syncthreads();
      slot(parts, Tile::part()).summary = own;
      SINTER_NO_UNROLL for (int nodes = parts / 2; nodes > 0; nodes /= 2) {
        __syncthreads();
        if (const u32 j = Tile::part() - nodes; j < nodes) {
          own = Summary::join(slot(2 * nodes, 2 * j).summary, slot(2 * nodes, 2 * j + 1).summary,
                              junction, doubt);
          slot(nodes, j).summary = own;
        }
      }
    }
    return own;
  }

  // Takes the ends of the whole tile from the root, and gives each part its own.
  SINTER_FN Ends down(Ends ends, bool& doubt) const {
    if constexpr (parts > 1) {
      SINTER_NO_UNROLL for (int nodes = 1; nodes < parts; nodes *= 2) {
        if (const u32 j = Tile::part() - nodes; j < nodes) {
          Summary::split(junction, nodes == 1 ? ends : slot(nodes, j).ends,
                         slot(2 * nodes, 2 * j).ends, slot(2 * nodes, 2 * j + 1).ends, doubt);
        }
        __syncthreads();
      }
      ends = slot(parts, Tile::part()).ends;
    }
    return ends;
  }

 private:
  union Slot {
    Summary summary;
    Ends ends;
  };

  // For the `j`th of a level of so many nodes. The levels take turns with two places.
  SINTER_FN Slot& slot(int nodes, int j) const {
    constexpr u32 like_the_leaves = parts & 0x55555555 ? 0x55555555 : 0xaaaaaaaa;
    Slot* const slots = tile.template room_for<Slot, parts * 3 / 2 * Tile::width>();
    return slots[((nodes & like_the_leaves ? 0 : parts) + j) * Tile::width + Tile::lane()];
  }
};

}  // namespace sinter::scalar::recurrence
