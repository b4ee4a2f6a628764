#pragma once

// The parameters of each family of GPU kernels. The kernels' own files say what they do.

#include <algorithm>
#include <array>
#include <compare>
#include <string_view>

namespace gpuperf::gemm {

/// A parameter, its tag in a kernel's name, and the values that a name may give it.
template <class Family>
struct Parameter {
  std::string_view tag;
  int Family::*member;
  int least;
  int most;
};

template <class Family>
bool is_in_range(const Family& kernel) {
  return std::ranges::all_of(Family::parameters(), [&](const Parameter<Family>& parameter) {
    return kernel.*parameter.member >= parameter.least && kernel.*parameter.member <= parameter.most;
  });
}

/// kernels/gemm/portable.cuh
struct PortableKernel {
  int thread_x = 4;
  int thread_y = 4;
  int lanes_x = 16;
  int lanes_y = 16;
  int lanes_k = 1;
  int depth = 16;
  int vector = 4;
  int prefetch = 1;
  int splits = 1;
  int band = 8;  ///< Negative: the bands run along n.
  int stagger = 0;

  auto operator<=>(const PortableKernel&) const = default;
  static constexpr std::string_view family = "portable";
  static constexpr auto parameters() {
    using K = PortableKernel;
    return std::to_array<Parameter<K>>({{"tx", &K::thread_x, 1, 32},
                                        {"ty", &K::thread_y, 1, 32},
                                        {"lx", &K::lanes_x, 1, 1024},
                                        {"ly", &K::lanes_y, 1, 1024},
                                        {"lk", &K::lanes_k, 1, 256},
                                        {"depth", &K::depth, 1, 256},
                                        {"vec", &K::vector, 1, 8},
                                        {"prefetch", &K::prefetch, 0, 1},
                                        {"split", &K::splits, 1, 1024},
                                        {"band", &K::band, -1024, 1024},
                                        {"stagger", &K::stagger, 0, 64}});
  }
};

/// kernels/gemm/direct.cuh
struct DirectKernel {
  int swap = 0;
  int thread_x = 1;
  int thread_y = 1;
  int lanes_x = 1;
  int lanes_y = 1;
  int lanes_k = 1;
  int depth = 1;
  int unroll = 1;
  int threads = 128;
  int handover = 0;  ///< A kernels::Handover.

  auto operator<=>(const DirectKernel&) const = default;
  static constexpr std::string_view family = "direct";
  static constexpr auto parameters() {
    using K = DirectKernel;
    return std::to_array<Parameter<K>>({{"swap", &K::swap, 0, 1},
                                        {"tx", &K::thread_x, 1, 8},
                                        {"ty", &K::thread_y, 1, 32},
                                        {"lx", &K::lanes_x, 1, 512},
                                        {"ly", &K::lanes_y, 1, 512},
                                        {"lk", &K::lanes_k, 1, 512},
                                        {"depth", &K::depth, 1, 8},
                                        {"unroll", &K::unroll, 1, 16},
                                        {"threads", &K::threads, 64, 512},
                                        {"hand", &K::handover, 0, 2}});
  }
};

/// kernels/gemm/mma.cuh
struct MmaKernel {
  int tile_x = 0;
  int tile_y = 0;
  int warps_x = 2;
  int warps_y = 2;
  int stages = 3;
  int splits = 1;
  int band = 8;

  auto operator<=>(const MmaKernel&) const = default;
  static constexpr std::string_view family = "mma";
  static constexpr auto parameters() {
    using K = MmaKernel;
    return std::to_array<Parameter<K>>({{"x", &K::tile_x, 16, 256},
                                        {"y", &K::tile_y, 16, 256},
                                        {"wx", &K::warps_x, 1, 8},
                                        {"wy", &K::warps_y, 1, 8},
                                        {"stages", &K::stages, 2, 8},
                                        {"split", &K::splits, 1, 1024},
                                        {"band", &K::band, 1, 1024}});
  }
};

/// How the steps of the tiles that would leave the last wave part empty are dealt over all clusters.
enum class Streaming : int {
  none,
  even,     ///< Equal runs, wherever they start.
  in_step,  ///< Every tile is cut at the same steps, so that clusters still share their inputs in L2.
  /// As in_step, with a second kernel to add up the runs. It pays for a few tiles with many runs each.
  separate_sum,
};

/// kernels/gemm/hopper.cuh
struct HopperKernel {
  int swap = 0;
  int tile_x = 0;
  int tile_y = 0;
  int groups = 1;
  int teams = 1;
  int feed_x = 0;  ///< A kernels::Feed.
  int feed_y = 0;
  int loaders = 0;
  int store = 0;  ///< A kernels::Store.
  int splits = 1;
  int streaming = 0;  ///< A Streaming.
  int blocks_per_processor = 1;
  // The rest need no compilation of their own.
  int stages = 0;  ///< At most this many; 0 for as many as fit.
  int cluster_x = 1;
  int cluster_y = 1;
  int band = 8;
  int handover = 0;  ///< A kernels::Handover.

  auto operator<=>(const HopperKernel&) const = default;
  static constexpr std::string_view family = "hopper";
  static constexpr auto parameters() {
    using K = HopperKernel;
    return std::to_array<Parameter<K>>({{"swap", &K::swap, 0, 1},
                                        {"x", &K::tile_x, 64, 256},
                                        {"y", &K::tile_y, 8, 256},
                                        {"groups", &K::groups, 1, 3},
                                        {"teams", &K::teams, 1, 2},
                                        {"fx", &K::feed_x, 0, 2},
                                        {"fy", &K::feed_y, 0, 2},
                                        {"loaders", &K::loaders, 0, 3},
                                        {"store", &K::store, 0, 2},
                                        {"split", &K::splits, 1, 16},
                                        {"stream", &K::streaming, 0, 3},
                                        {"blocks", &K::blocks_per_processor, 1, 4},
                                        {"stages", &K::stages, 0, 12},
                                        {"cx", &K::cluster_x, 1, 2},
                                        {"cy", &K::cluster_y, 1, 2},
                                        {"band", &K::band, 1, 1024},
                                        {"hand", &K::handover, 0, 2}});
  }
};

}  // namespace gpuperf::gemm
