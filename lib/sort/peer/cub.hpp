#pragma once

// CUB as the peer. Its host side cannot go through NVRTC, so nvcc builds it on demand into modules, which are cached.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "device/gpu.hpp"
#include "sort/sorter.hpp"

namespace gpuperf::sort {

/// The onesweep kernel's tile, in CCCL's nominal numbers: those for items of 4 bytes. Zeros mean CUB's own choice.
struct CubPolicy {
  int items = 0;
  int threads = 0;

  bool operator==(const CubPolicy&) const = default;
};

/// What CUB makes of the nominal numbers for this format.
radix::TileShape actual_tile(CubPolicy policy, Format format);

struct CubInstance {
  int offset_bytes = 4;
  CubPolicy policy;

  bool operator==(const CubInstance&) const = default;
};

/// Instances that are compiled together, since most of nvcc's time goes on CUB's headers.
struct CubModule {
  Format format;
  std::vector<CubInstance> instances;

  bool operator==(const CubModule&) const = default;
};

class CubBuilder {
 public:
  /// `cccl` is a checkout to use in place of the toolkit's headers, or empty.
  /// Throws MachineError if there is no nvcc, and InputError if that is not a checkout.
  CubBuilder(const std::string& architecture, const std::filesystem::path& cccl);

  /// Gives the module's file, from the cache if it is there. Thread-safe. Throws CompileError.
  std::filesystem::path build(const CubModule& module) const;

  std::unique_ptr<Sorter> load(Gpu& gpu, const CubModule& module, const CubInstance& instance) const;

  /// As in "CUB 3.0.1".
  std::string version(const CubModule& module) const;

  /// Stands for the compiler, its flags and the headers.
  const std::string& identity() const { return identity_; }

 private:
  std::filesystem::path folder_;
  std::vector<std::string> command_;
  std::string identity_;
};

}  // namespace gpuperf::sort
