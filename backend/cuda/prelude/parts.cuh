// For a launch whose blocks run different code.

namespace sinter::scalar {

// Turns a position among the points of a frame into coordinates, from the first axis to the last.
template <class Index>
struct FrameWalk {
  Index at;
  bool is_outside = false;  // Some coordinate already is, so the rest may be anything.

  // The interior has `inside` of the axis's `extent` from `first` on. Each coordinate stands for a
  // `slab` of points, and if it is inside, a `frame` of them count.
  SINTER_FN Index next(Index first, Index inside, Index extent, Divisor<Index> slab,
                       Divisor<Index> frame) {
    const Index in_slabs = (extent - inside) * slab.extent;
    const bool stays_inside = !is_outside && at >= in_slabs;
    Index place = stays_inside ? at - in_slabs : at;
    at = take_digit(place, stays_inside ? frame : slab);
    if (stays_inside) return first + place;
    if (is_outside) return place;
    is_outside = true;
    return place < first ? place : place + inside;
  }
};

// Waits until all the `blocks` before this part's are done. Blocks start in order, so they will be.
SINTER_FN void await_turn(u32* done, u32 blocks) {
  if (threadIdx.x == 0) {
    while (*const_cast<volatile u32*>(done) < blocks) __nanosleep(20);
    __threadfence();
  }
  __syncthreads();
}

// The last block leaves the counter at zero.
SINTER_FN void end_turn(u32* done) {
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence();
  atomicInc(done, gridDim.x - 1);
}

}  // namespace sinter::scalar
