#pragma once

// NCCL and RCCL, as one table of entry points. They agree in names, signatures and constants.

#include <array>
#include <climits>
#include <cstddef>

#include "device/driver.hpp"
#include "device/shared_library.hpp"

namespace gpuperf::coll::nccl {

using Status = int;
inline constexpr Status invalid_argument = 4;
inline constexpr Status invalid_usage = 5;

using Communicator = struct OpaqueCommunicator*;

struct UniqueId {
  std::array<char, 128> bytes{};
};

/// ncclConfig_t as of 2.17, the first with CTAs. Later versions fill in the fields that follow.
struct Config {
  static constexpr int undefined = INT_MIN;

  std::size_t size = sizeof(Config);
  unsigned magic = 0xcafebeef;
  unsigned version = 21700;
  int blocking = undefined;
  int cluster_size = undefined;
  int least_ctas = undefined;
  int most_ctas = undefined;
  const char* network_name = nullptr;
};

struct Api {
  explicit Api(const SharedLibrary& library) {
    library.bind(get_unique_id, "ncclGetUniqueId");
    library.bind(init_rank, "ncclCommInitRankConfig");
    library.bind(destroy, "ncclCommDestroy");
    library.bind(error_text, "ncclGetErrorString");
    library.bind(last_error, "ncclGetLastError");
    library.bind(all_reduce, "ncclAllReduce");
    library.bind(reduce_scatter, "ncclReduceScatter");
    library.bind(all_gather, "ncclAllGather");
    library.bind(broadcast, "ncclBroadcast");
    library.bind(reduce, "ncclReduce");
    library.bind(send, "ncclSend");
    library.bind(receive, "ncclRecv");
    library.bind(group_start, "ncclGroupStart");
    library.bind(group_end, "ncclGroupEnd");
    library.bind_if_present(reload_logging, "ncclResetDebugInitInternal");
    if (!reload_logging) library.bind_if_present(reload_logging, "ncclResetDebugInit");
  }

  Status (*get_unique_id)(UniqueId*) = nullptr;
  Status (*init_rank)(Communicator*, int ranks, UniqueId, int rank, Config*) = nullptr;
  Status (*destroy)(Communicator) = nullptr;
  const char* (*error_text)(Status) = nullptr;
  const char* (*last_error)(Communicator) = nullptr;
  Status (*all_reduce)(const void*, void*, std::size_t, int type, int operation, Communicator,
                       driver::Stream) = nullptr;
  Status (*reduce_scatter)(const void*, void*, std::size_t, int type, int operation, Communicator,
                           driver::Stream) = nullptr;
  Status (*all_gather)(const void*, void*, std::size_t, int type, Communicator, driver::Stream) = nullptr;
  Status (*broadcast)(const void*, void*, std::size_t, int type, int root, Communicator, driver::Stream) = nullptr;
  Status (*reduce)(const void*, void*, std::size_t, int type, int operation, int root, Communicator,
                   driver::Stream) = nullptr;
  Status (*send)(const void*, std::size_t, int type, int peer, Communicator, driver::Stream) = nullptr;
  Status (*receive)(void*, std::size_t, int type, int peer, Communicator, driver::Stream) = nullptr;
  Status (*group_start)() = nullptr;
  Status (*group_end)() = nullptr;
  void (*reload_logging)() = nullptr;  ///< Null in older versions.
};

}  // namespace gpuperf::coll::nccl
