// The peer: CUB's own radix sort, which nvcc builds into a module. The text put before this file defines Key, Value
// (void for keys alone), `descending`, and GPUPERF_INSTANCES as a list of the functions below.

#include <cub/device/device_radix_sort.cuh>

#include <type_traits>

namespace {

struct Call {
  void* scratch;
  std::size_t* scratch_bytes;
  const Key* keys_in;
  Key* keys_out;
  const Value* values_in;
  Value* values_out;
  std::size_t count;
  cudaStream_t stream;
};

constexpr bool has_values = !std::is_void_v<Value>;

/// As any user calls it.
template <class Offset>
cudaError_t sort_by_default(const Call& call) {
  using Sort = cub::DeviceRadixSort;
  constexpr int bits = 8 * sizeof(Key);
  const auto count = static_cast<Offset>(call.count);
  if constexpr (has_values && descending) {
    return Sort::SortPairsDescending(call.scratch, *call.scratch_bytes, call.keys_in, call.keys_out, call.values_in,
                                     call.values_out, count, 0, bits, call.stream);
  } else if constexpr (has_values) {
    return Sort::SortPairs(call.scratch, *call.scratch_bytes, call.keys_in, call.keys_out, call.values_in,
                           call.values_out, count, 0, bits, call.stream);
  } else if constexpr (descending) {
    return Sort::SortKeysDescending(call.scratch, *call.scratch_bytes, call.keys_in, call.keys_out, count, 0, bits,
                                    call.stream);
  } else {
    return Sort::SortKeys(call.scratch, *call.scratch_bytes, call.keys_in, call.keys_out, count, 0, bits, call.stream);
  }
}

#ifdef GPUPERF_HAS_VARIANTS
using CubValue = std::conditional_t<has_values, Value, cub::NullType>;
using Dominant = std::conditional_t<(sizeof(CubValue) > sizeof(Key)), CubValue, Key>;

/// CUB's policy for Hopper, but for the onesweep kernel's tile.
template <class Offset, int Items, int Threads>
struct PolicyHub {
  using Usual = typename cub::detail::radix::policy_hub<Key, CubValue, Offset>::Policy900;

  struct MaxPolicy : cub::ChainedPolicy<300, MaxPolicy, MaxPolicy> {
    static constexpr bool ONESWEEP = true;
    static constexpr int ONESWEEP_RADIX_BITS = 8;
    using OnesweepPolicy =
        cub::AgentRadixSortOnesweepPolicy<Threads, Items, Dominant, 1, cub::RADIX_RANK_MATCH_EARLY_COUNTS_ANY,
                                          cub::BLOCK_SCAN_RAKING_MEMOIZE, cub::RADIX_SORT_STORE_DIRECT,
                                          ONESWEEP_RADIX_BITS>;
    using HistogramPolicy = typename Usual::HistogramPolicy;
    using ExclusiveSumPolicy = typename Usual::ExclusiveSumPolicy;
    // No count that is tuned for fits a single tile, and the usual one takes long to compile.
    using SingleTilePolicy = cub::AgentRadixSortDownsweepPolicy<32, 1, Dominant, cub::BLOCK_LOAD_DIRECT, cub::LOAD_LDG,
                                                                cub::RADIX_RANK_MATCH, cub::BLOCK_SCAN_WARP_SCANS, 5>;
  };
};

template <class Offset, int Items, int Threads>
cudaError_t sort_by_variant(const Call& call) {
  constexpr auto order = descending ? cub::SortOrder::Descending : cub::SortOrder::Ascending;
  using Dispatch = cub::DispatchRadixSort<order, Key, CubValue, Offset, cub::detail::identity_decomposer_t,
                                          PolicyHub<Offset, Items, Threads>>;
  cub::DoubleBuffer<Key> keys(const_cast<Key*>(call.keys_in), call.keys_out);
  cub::DoubleBuffer<CubValue> values(static_cast<CubValue*>(const_cast<Value*>(call.values_in)),
                                     static_cast<CubValue*>(call.values_out));
  constexpr bool may_overwrite_input = false;
  return Dispatch::Dispatch(call.scratch, *call.scratch_bytes, keys, values, static_cast<Offset>(call.count), 0,
                            8 * sizeof(Key), may_overwrite_input, call.stream);
}
#endif

}  // namespace

extern "C" int gpuperf_cub_version() { return CUB_VERSION; }

/// With no scratch memory, it only says how much it needs. Gives the error's text, or null.
extern "C" const char* gpuperf_cub_sort(std::size_t instance, void* scratch, std::size_t* scratch_bytes,
                                        const Key* keys_in, Key* keys_out, const Value* values_in, Value* values_out,
                                        std::size_t count, cudaStream_t stream) {
  constexpr cudaError_t (*instances[])(const Call&) = {GPUPERF_INSTANCES};
  const cudaError_t error =
      instances[instance]({scratch, scratch_bytes, keys_in, keys_out, values_in, values_out, count, stream});
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
