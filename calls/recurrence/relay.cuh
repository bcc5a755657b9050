// A linear scan of lines that are too few to keep the GPU busy, by a block for each tile.

namespace sinter::scalar::recurrence {

// What the blocks along a line tell each other. They form legs of `parts * reach` tiles. A leg's
// last block posts the result at its end, and the others post their maps. So the grouping is the
// same in every run. It relies on blocks starting in order.
template <class T>
struct Relay {
  using Ends = typename Affine<T>::Ends;

  Link<Affine<T>>* links;
  i64 pitch;  // Between the links of one tile and those of the next.
  int reach;

  // Takes the map of this tile from the root, and gives the root the result before it.
  template <class Tile>
  SINTER_FN Ends result_before(const Tile& tile, Affine<T> own, bool& doubt) const {
    Tree<Tile, Affine<T>> tree = {tile};
    const int leg = Tile::parts * reach, place = tile.number % leg;
    Link<Affine<T>>* const start = links + (tile.number - place) * pitch + tile.line();
    if (tree.is_root() && place < leg - 1) start[place * pitch].post(own);
    Affine<T> earlier = Affine<T>::identity();
    const int first = Tile::part() * reach;
    SINTER_NO_UNROLL for (int t = first; t < first + reach && t < place; ++t) {
      earlier = earlier.then(start[t * pitch].await(), doubt);
    }
    earlier = tree.up(earlier, doubt);
    if (!tree.is_root()) return Ends();
    const Ends y = earlier.apply(tile.number < leg ? Ends() : start[-pitch].await().offset, doubt);
    if (place == leg - 1) start[place * pitch].post({{}, own.apply(y, doubt)});
    return y;
  }
};

// A block scans one tile. If in doubt, it marks its group of lines for `scan_lines` to do again.
template <class T, class Tile, class A, class B, class Y>
SINTER_FN void scan_tile(const Tile& tile, A a, B b, Y y, Relay<T> relay, bool* doubts) {
  const Stretch<T, Tile::items> own(tile, a, b);
  bool doubt = false;
  Tree<Tile, Affine<T>> tree = {tile};
  const Affine<T> map = tree.up(own.map(doubt), doubt);
  const auto carry = relay.result_before(tile, map, doubt);
  const T before = cast<T>(tree.down(carry, doubt));
  own.last(before, doubt);
  if (doubt) doubts[tile.group] = true;
  tile.store(y, own.results(before));
}

}  // namespace sinter::scalar::recurrence
