// Merging across the blocks of a cluster, on sm_90 and later.

// A full acquire empties the first-level cache. Newer compilers can limit one to shared memory.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define SINTER_WAIT_ORDER ".relaxed"
#define SINTER_AFTER_WAIT "fence.acquire.sync_restrict::shared::cluster.cluster;"
#else
#define SINTER_WAIT_ORDER ".acquire"
#define SINTER_AFTER_WAIT ""
#endif

namespace sinter::scalar {

// Shared memory to which each of `blocks` sends a state for each of `rows`. Sending is far
// faster than reading another block's memory. A GPU counts the bytes as they come, which spares the
// fence of a cluster's barrier; the emulator takes the barrier.
template <int blocks, int rows, int bytes>
struct Inbox {
  u8* memory;  // The counter's 16 bytes, and then the states.
  u32 parity = 0;

  // Rows that are taken in turn alternate between two inboxes, so that a block may be a row ahead.
  SINTER_FN Inbox for_turn(u32 turn) const { return {memory + turn % 2 * bytes, turn / 2 % 2}; }

#ifdef __CUDA_ARCH__
  SINTER_FN u32 counter() const { return u32(__cvta_generic_to_shared(memory)); }

  // It must be followed by the cluster's barrier, before any block sends.
  SINTER_FN void open() const {
    if (threadIdx.x != 0) return;
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" : : "r"(counter()) : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" : : : "memory");
  }

  template <class Message>
  SINTER_FN void send(Message* slot, int block, Message message) const {
    const auto remote = [&](u32 address) {
      asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
      return address;
    };
    const u32 to = remote(u32(__cvta_generic_to_shared(slot)));
    SINTER_UNROLL for (int w = 0; w < message.count; ++w) {
      asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
                   :
                   : "r"(to + 4 * w), "r"(message.word[w]), "r"(remote(counter()))
                   : "memory");
    }
  }

  SINTER_FN void await(u32 expected_bytes) const {
    if (threadIdx.x == 0) {
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                   :
                   : "r"(counter()), "r"(expected_bytes)
                   : "memory");
    }
    for (u32 full = 0; full == 0;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity" SINTER_WAIT_ORDER
                   ".cluster.shared.b64 p, [%1], %2;"
                   " selp.u32 %0, 1, 0, p; }"
                   : "=r"(full)
                   : "r"(counter()), "r"(parity)
                   : "memory");
    }
    asm volatile(SINTER_AFTER_WAIT : : : "memory");
  }
#else
  SINTER_FN void open() const {}

  template <class Message>
  SINTER_FN void send(Message* slot, int block, Message message) const {
    *static_cast<Message*>(__cluster_map_shared_rank(slot, block)) = message;
  }

  SINTER_FN void await(u32) const {
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
  }
#endif

  // Gives each thread the merge of all the blocks' states of its row.
  template <class State>
  SINTER_FN State merge(State state, int row, int part) const {
    using Message = Words<State>;
    static_assert(16 + sizeof(Message) * blocks * rows <= bytes);
    Message* received = reinterpret_cast<Message*>(memory + 16) + row;
    if (part < blocks)
      send(received + __clusterRelativeBlockRank() * rows, part, Message::of(state));
    await(sizeof(Message) * blocks * rows);
    state = received->state();
    SINTER_UNROLL_IF_SMALL(State) for (int block = 1; block < blocks; ++block) {
      state.merge(received[block * rows].state());
    }
    return state;
  }
};

}  // namespace sinter::scalar
