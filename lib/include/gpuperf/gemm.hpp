#pragma once

// Tuned GEMM kernels inside your program. docs/embedding.md has examples, and gpuperf/gemm.h is the same for C.
//
//   const gpuperf::gemm::Library library;
//   const auto gemm = library.prepare(packed({.type = Type::sgemm, .m = 1024, .n = 512, .k = 256}));
//   gemm.run({a, b, nullptr, d}, workspace, stream);
//
// Everything is safe across threads, throws gpuperf::Error, and starts no process.

#include <cstddef>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpuperf/error.hpp"
#include "gpuperf/gemm_problem.hpp"

namespace gpuperf::gemm {

/// The problem with no gaps between the columns or the batch entries of any matrix.
Problem packed(Problem problem);  // NOLINT(readability-redundant-declaration): a private header has it too

inline constexpr std::size_t no_workspace_limit = std::numeric_limits<std::size_t>::max();

/// What the caller allows a Gemm.
struct Limits {
  /// The most that Gemm::workspace_bytes() may be; for a real type any value works, even 0. If the best kernel needs
  /// more, the call runs in panels or with another kernel, whichever is predicted to be faster, within the same error
  /// bound. A complex type may need 1 MiB, or with pointer batches twice the size of one entry's matrices.
  std::size_t workspace_bytes = no_workspace_limit;
};

/// The texts last as long as the Library or any Gemm from it, and a zero byte follows each.
struct Choice {
  std::string_view kernel;
  std::string_view match;  ///< "exact", or how it was chosen: see gpuperf-gemm-select(1).
  std::string_view math;   ///< "ieee", "tensor" (on tensor cores) or "split" (sgemm emulated on them).
  double expected_us = 0;  ///< Measured for an exact match, and else predicted.
};

/// A kernel that is loaded for one problem, in one context. Copies are cheap, and share it.
class Gemm {
 public:
  const Choice& choice() const;
  std::size_t workspace_bytes() const;

  /// Queues the call on its stream; on the CPU it makes it. It neither allocates nor synchronises, and may be captured
  /// in a graph, which must not outlive this object.
  ///
  /// The workspace has workspace_bytes() on a boundary of 256 bytes. It needs no clearing, and calls that can
  /// overlap each need their own. Throws InputError for a pointer that is needed and is null or less aligned than the
  /// problem says, if D or the workspace shares a byte with another operand, and for a scalar that the problem rules
  /// out. C may be D, with the same layout.
  ///
  /// Two kinds of call need another kernel, which the first of them loads and may have to compile: one with a scalar of
  /// 0 on the host where the problem has none, and one whose stream has too small a share of the GPU for the clusters.
  void launch(const Call& call) const;

  /// A call with the problem's own scalars.
  void run(const Operands& operands, void* workspace = nullptr, void* stream = nullptr) const {
    launch({.operands = operands, .workspace = workspace, .stream = stream});
  }

 private:
  friend class Library;
  struct State;
  explicit Gemm(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

struct LibraryOptions {
  // NOLINTBEGIN(readability-redundant-member-init): without {}, callers who leave a member out are warned
  /// Libraries from gemm-tune, "h100" for the built-in one, or one folder from --export. With none, the built-in one
  /// on a Hopper GPU, and elsewhere the cost model alone.
  std::vector<std::filesystem::path> files{};
  /// "cuda:1", "hip" or "cpu". By default the GPU of the calling thread's context, else the first GPU, else the CPU.
  std::string device{};
  bool ieee_math = false;  ///< sgemm then uses plain f32 arithmetic, and no tensor cores.
  /// Problems with no exact match are appended to this file, which gemm-tune reads. One that cannot be
  /// written, as on a full disk, is left out, and the call succeeds.
  std::filesystem::path miss_log{};
  // NOLINTEND(readability-redundant-member-init)
};

/// Chooses and loads kernels for one device. Copies are cheap, and share what is loaded.
class Library {
 public:
  explicit Library(const LibraryOptions& options = {});

  /// What the user should know, such as that a library was tuned on another kind of GPU.
  const std::vector<std::string>& warnings() const;

  /// Does not touch the device. The same problem and limits always get the same answer.
  Choice select(const Problem& problem, const Limits& limits = {}) const;

  /// Selects a kernel, unless one is named, and loads it into the calling thread's context; a thread that has none
  /// gets the device's primary context. A kernel that is neither exported nor in the cache on disk is compiled first,
  /// in about half a second. If the compiler rejects a selected kernel, another takes its place, as `choice` shows.
  /// Not to be called while a graph is being captured. Throws InputError if a named kernel cannot keep the limits,
  /// even in panels.
  Gemm prepare(const Problem& problem, const Limits& limits, std::string_view kernel = {}) const;
  Gemm prepare(const Problem& problem, std::string_view kernel = {}) const {
    return prepare(problem, Limits(), kernel);
  }

  /// As `prepare`, but it never waits for a kernel to compile. It then gives nothing and compiles in the background, so
  /// ask again later.
  std::optional<Gemm> try_prepare(const Problem& problem, const Limits& limits = {},
                                  std::string_view kernel = {}) const;

  /// Compiles on all cores what preparing these problems would compile one by one.
  void precompile(std::span<const Problem> problems, const Limits& limits = {}) const;

 private:
  friend class Gemm;
  friend struct LibraryAccess;
  class State;
  explicit Library(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace gpuperf::gemm
