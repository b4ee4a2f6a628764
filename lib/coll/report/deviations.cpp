#include "coll/report/deviations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"

namespace gpuperf::coll {
namespace {

/// NCCL drops channels, and then threads, until each thread has this many bytes.
std::uint64_t least_bytes_per_thread(const Row& row, const Execution& ran) {
  if (ran.protocol == "Simple") return 64;
  return ran.protocol == "LL" && ran.algorithm == "Ring" ? 8 * row.point.ranks : 8;
}

std::string channel_deviation(const Row& row, const Execution& ran, int asked) {
  constexpr int most_channels = 64;
  constexpr std::uint64_t most_threads = 640;
  if (ran.blocks == asked) return "";
  std::string_view cause;
  if (ran.blocks < asked && row.point.bytes < asked * most_threads * least_bytes_per_thread(row, ran)) {
    cause = ", as the message is too small for more";
  }
  if (asked > most_channels && ran.blocks == most_channels) cause = ", which is its limit";
  if (ran.algorithm.empty()) cause = "";
  return fmt::format("ran {}{}", format_count(ran.blocks, "block"), cause);
}

std::string thread_deviation(const Row& row, const Execution& ran, int asked) {
  constexpr int warp = 32;
  constexpr int smallest_block = 128;
  if (ran.algorithm.empty()) return "";
  if (ran.protocol == "LL128") return "ignored it: the protocol was LL128, which has NCCL_LL128_NTHREADS";
  if (ran.algorithm != "Ring") return fmt::format("ignored it: {} always has {} threads", ran.algorithm, ran.threads);
  const int expected = std::max(asked + (ran.protocol == "Simple" ? warp : 0), smallest_block);
  if (ran.threads == expected) return "";
  std::string_view cause;
  if (row.point.bytes < asked * least_bytes_per_thread(row, ran)) cause = ", as the message is too small for more";
  if (asked % warp != 0 || asked < 64 || asked > 512) cause = ", as it takes only multiples of 32 from 64 to 512";
  return fmt::format("ran {} threads a block where {} would follow{}", ran.threads, expected, cause);
}

/// What the library did instead; empty if it did as asked, or if that is not known.
std::string deviation_of(const Row& row, const std::string& name, const std::string& value) {
  const Execution ran = row.ran();
  const int number = parse_number<int>(value).value_or(0);
  if (!named_knob(name) || row.outcome() != results::Outcome::ok) return "";
  if (row.point.ranks == 1) return "ignored it: one rank only copies";
  const bool is_point_to_point = row.point.collective == "sendrecv" || row.point.collective == "alltoall";
  if (is_point_to_point && name != knob::channels && name != knob::buffer)
    return "ignored it: sends and receives have no such choice";
  if (ran.blocks == 0) return "";
  if (name == knob::channels) return channel_deviation(row, ran, number);
  if (name == knob::threads) return thread_deviation(row, ran, number);
  if (ran.algorithm.empty()) return "";
  if (name == knob::buffer) {
    return ran.protocol == "Simple"
               ? ""
               : fmt::format("ignored it: the protocol was {}, and only Simple uses it", ran.protocol);
  }
  const std::string& actual = name == knob::algorithm ? ran.algorithm : ran.protocol;
  const bool is_one_name = find_ignoring_case(nccl_algorithms, value) || find_ignoring_case(nccl_protocols, value);
  return is_one_name && !equal_ignoring_case(actual, value) ? fmt::format("ran {} instead", actual) : "";
}

}  // namespace

std::vector<std::string> describe_deviations(Library library, std::span<const Row> rows) {
  if (library == Library::mpi) return {};
  std::map<std::array<std::string, 3>, std::set<std::uint64_t>> sizes_of;
  for (const Row& row : rows) {
    for (const auto& [name, value] : row.setting) {
      if (std::string instead = deviation_of(row, name, value); !instead.empty()) {
        sizes_of[{fmt::format("{}={}", name, value), row.point.collective, std::move(instead)}].insert(row.point.bytes);
      }
    }
  }
  std::vector<std::string> lines;
  for (const auto& [deviation, sizes] : sizes_of) {
    std::vector<std::string> shown;
    std::ranges::transform(sizes, std::back_inserter(shown), format_bytes);
    lines.push_back(fmt::format("Asked for {} in {} of {}, {} {}.", deviation[0], deviation[1], fmt::join(shown, ", "),
                                title_of(library), deviation[2]));
  }
  return lines;
}

}  // namespace gpuperf::coll
