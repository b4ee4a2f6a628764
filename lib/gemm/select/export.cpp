#include "gemm/select/export.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/descriptor.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/parallel.hpp"
#include "base/staged_file.hpp"
#include "base/units.hpp"
#include "device/compile_cache.hpp"
#include "device/device_facts.hpp"
#include "gemm/problem/text.hpp"
#include "stats/summary.hpp"

namespace gpuperf::gemm {
namespace {

constexpr std::array<std::string_view, 2> export_subfolders = {"kernels", "sources"};

/// As a first export leaves it when it fails or is killed.
bool holds_nothing(const std::filesystem::path& folder) {
  return std::ranges::all_of(std::filesystem::recursive_directory_iterator(folder), [](const auto& entry) {
    const std::string name = entry.path().filename();
    return entry.is_directory() ? std::ranges::count(export_subfolders, name) > 0
                                : name.starts_with(StagedFile::name_prefix);
  });
}

/// Creates the folder if need be, and waits for any other export into it, so that each adds to the other's.
Descriptor lock_export_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!lock.is_open()) throw_write_error(folder, error ? error.value() : errno);
  flock(lock.number(), LOCK_EX);
  if (!Deployment::is_in(folder) && !(std::filesystem::is_directory(folder) && holds_nothing(folder)))
    throw InputError(folder.string(), 0, "holds something other than an export; name a new or empty folder");
  return lock;
}

LibraryTable earlier_export(const std::filesystem::path& folder, const DeviceInfo& device) {
  const auto file = folder / Deployment::library_name;
  if (!Deployment::is_in(folder) || !exists(file)) return {};
  const Deployment of_a_known_version(folder);
  LibraryTable table = parse_table(read_text(file), file);
  if (!is_same_kind(table.device, device)) {
    throw InputError(folder.string(), 0,
                     fmt::format("is an export for another kind of device: {}, not {}; name another folder",
                                 describe(table.device), describe(device)));
  }
  return table;
}

/// The earlier export's entries that the assignments do not replace: those of other problems, and of the other math.
LibraryTable entries_to_carry(const LibraryTable& earlier, std::span<const Assignment> assignments,
                              const Selector& selector) {
  std::map<Problem, const Kernel*> assigned;
  for (const Assignment& each : assignments) assigned[key_of(each.problem)] = each.kernel;
  TableBuilder carried(selector.device());
  for (const TableEntry& entry : earlier.entries) {
    const Kernel& winner = earlier.winner_of(entry);
    const auto rival = assigned.find(key_of(entry.problem));
    const bool has_rival = rival != assigned.end();
    const bool is_for_ieee_alone = has_rival && rival->second != nullptr &&
                                   emulates_f32(*rival->second, entry.problem) && !emulates_f32(winner, entry.problem);
    if (has_rival && !is_for_ieee_alone && !obstacle_in_math(winner, entry.problem, selector.math())) continue;
    if (selector.device().id.backend != Backend::cpu && obstacle(winner, entry.problem, selector.device())) continue;
    // Without a time, it cannot outrank the new choice.
    carried.add_entry(entry.problem, is_for_ieee_alone ? 0 : entry.us, entry.vendor_us);
    carried.add_timed(winner, 1);
  }
  return std::move(carried).finish();
}

LibraryTable table_of_assignments(std::span<const Assignment> assignments, const std::set<Kernel>& kept,
                                  const Selector& selector, const LibraryTable& carried) {
  const LibraryTable& from = selector.libraries().table;
  TableBuilder table(selector.device());
  for (const Assignment& each : assignments) {
    if (!each.kernel) continue;
    const TableEntry* entry = selector.find(each.problem);
    const bool is_own = entry != nullptr && entry < from.entries.data() + selector.libraries().own_entries;
    const auto ratio = measured_ratio(from, is_own ? entry : nullptr, *each.kernel);
    table.add_entry(each.problem, ratio ? entry->us * *ratio : 0, ratio ? entry->vendor_us : 0);
    table.add_timed(*each.kernel, 1);
    if (!ratio) continue;
    for (const TimedKernel timed : from.timed_of(*entry)) {
      const Kernel& other = from.kernels[timed.kernel];
      if (other != *each.kernel && kept.contains(other)) table.add_timed(other, timed.time_ratio / *ratio);
    }
  }
  table.add_table(carried);
  LibraryTable exported = std::move(table).finish();
  exported.network = from.network;
  return exported;
}

/// Where a caller writes its addresses into the arguments, and the tensor maps that it must make.
void write_argument_slots(JsonWriter& json, const Plan& plan) {
  using kernels::Arguments;
  const Arguments& common = plan.arguments.common();
  const auto offset_of = [&](const void* member) {
    return static_cast<const char*>(member) - reinterpret_cast<const char*>(&common);
  };
  const auto name_of_matrix = [&](kernels::Matrix Arguments::*matrix) {
    if (matrix == &Arguments::c || matrix == &Arguments::d) return matrix == &Arguments::c ? "c" : "d";
    return (matrix == &Arguments::x) != plan.swapped ? "a" : "b";
  };
  json.key("address_offsets").begin_object();
  for (const auto matrix : {&Arguments::x, &Arguments::y, &Arguments::c, &Arguments::d})
    json.member(name_of_matrix(matrix), offset_of(&(common.*matrix).address));
  json.member("bias", offset_of(&common.bias)).member("workspace", offset_of(&common.workspace));
  json.end().key("tensor_maps").begin_array();
  for (const auto& [matrix, offset, boxes] : plan.tensor_maps) {
    json.begin_object().member("matrix", name_of_matrix(matrix)).member("offset", offset);
    json.member("element_bytes", boxes.element_bytes).member("line_elements", boxes.line_elements);
    json.member("lines", boxes.lines).member("ld", boxes.ld);
    json.member("box_elements", boxes.box_elements).member("box_lines", boxes.box_lines).end();
  }
  json.end();
}

/// Also gathers the sources.
std::string describe_launches(std::span<const Assignment> assignments, const DeviceInfo& device,
                              std::set<std::string>& sources) {
  JsonWriter json;
  json.begin_object().member("format", "gpuperf-gemm-launches").member("version", 1).member("entry", gemm_entry);
  json.key("nvrtc_or_hiprtc_options").array(compiler_options(device.architecture)).key("problems").begin_array();
  for (const Assignment& each : assignments) {
    if (!each.kernel) continue;
    const Plan plan = plan_of(*each.kernel, each.problem, device);
    for (const PlannedLaunch& launch : plan.launches) sources.insert(launch.source);
    if (is_complex(each.problem)) continue;  // its launches do not share one structure of arguments
    json.begin_object().member("problem", to_string(each.problem)).member("kernel", name_of(*each.kernel));
    json.member("workspace_bytes", plan.workspace_bytes).key("launches").begin_array();
    for (const auto& [source, shape] : plan.launches) {
      json.begin_object().member("source", Deployment::source_path(source));
      json.member("image", Deployment::image_path(source)).member("blocks", shape.blocks);
      json.member("threads", shape.threads).member("shared_bytes", shape.shared_bytes);
      json.member("cluster_blocks", shape.cluster_blocks).end();
    }
    const std::span bytes(reinterpret_cast<const unsigned char*>(plan.arguments.bytes().data()),
                          plan.arguments.bytes().size());
    json.end().member("arguments", fmt::format("{:02x}", fmt::join(bytes, "")));
    write_argument_slots(json, plan);
    json.end();
  }
  return json.finish();
}

void add_fallback_sources(std::span<const Assignment> assignments, const DeviceInfo& device,
                          std::set<std::string>& sources) {
  std::set<Problem> kinds;
  for (const Assignment& each : assignments) {
    const Problem& p = each.problem;
    kinds.insert({.type = p.type,
                  .m = 2,
                  .n = 2,
                  .k = 2,
                  .out_type = p.out_type,
                  .bias = p.bias,
                  .activation = p.activation,
                  .device_scalars = p.device_scalars});
  }
  for (Problem problem : kinds) {
    for (int variant = 0; variant < 16; ++variant) {
      problem.transpose_a = (variant & 1) != 0;
      problem.transpose_b = (variant & 2) != 0;
      problem.beta = (variant & 4) == 0 ? 0 : 1;
      problem.n = 2 + variant / 8;  // only the real form of a complex B depends on its parity
      for (std::string& source : sources_of(fallback_kernel, as_fallback_sees(packed(problem)), device))
        sources.insert(std::move(source));
    }
  }
}

/// Those of an earlier export that this one does not need, and what one that was killed left behind.
void remove_stale_kernels(const std::filesystem::path& folder, const std::map<std::string, std::string>& checksums) {
  std::error_code ignored;
  for (const std::string_view subfolder : export_subfolders) {
    for (const auto& file : std::filesystem::directory_iterator(folder / subfolder, ignored)) {
      const std::string stem = file.path().stem();
      if (stem.starts_with(StagedFile::name_prefix) ||
          (stem.size() == content_hash_length && !checksums.contains("kernels/" + stem + ".bin")))
        std::filesystem::remove(file.path(), ignored);
    }
  }
}

/// Returns the size of the images. No file is replaced until all are written, so a full disk changes nothing.
std::size_t write_export(const std::filesystem::path& folder, const std::vector<std::string>& sources,
                         const LibraryTable& library, const std::string& launches) {
  const DeviceInfo& device = library.device;
  std::vector<std::string> images(sources.size());
  parallel_for(sources.size(), [&](std::size_t i) { images[i] = compile_cached(sources[i], device.architecture); });
  std::map<std::string, std::string> checksums;
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    checksums[Deployment::image_path(sources[i])] = content_hash(images[i]);
    bytes += images[i].size();
  }
  for (const std::string_view subfolder : export_subfolders) {
    std::error_code error;
    std::filesystem::create_directories(folder / subfolder, error);
    if (error) throw_write_error(folder, error.value());
  }
  std::deque<StagedFile> staged;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    staged.emplace_back(folder / Deployment::image_path(sources[i]), images[i]);
    staged.emplace_back(folder / Deployment::source_path(sources[i]), with_includes_expanded(sources[i]));
  }
  staged.emplace_back(folder / Deployment::manifest_name, Deployment::manifest(checksums));
  staged.emplace_back(folder / Deployment::library_name, to_json(library));
  if (!launches.empty()) staged.emplace_back(folder / "launches.json", launches);
  for (StagedFile& file : staged) file.commit();
  remove_stale_kernels(folder, checksums);
  return bytes;
}

std::set<Kernel> kernels_assigned(std::span<const Assignment> assignments) {
  std::set<Kernel> kernels;
  for (const Assignment& each : assignments) {
    if (each.kernel) kernels.insert(*each.kernel);
  }
  return kernels;
}

std::string describe_loss(std::span<const Assignment> assignments, std::size_t kept, std::size_t selected) {
  std::vector<double> speeds(assignments.size());
  std::ranges::transform(assignments, speeds.begin(), &Assignment::speed);
  const Assignment& worst = *std::ranges::min_element(assignments, {}, &Assignment::speed);
  return fmt::format(
      "Kept {} of {} kernels, which loses {} of the speed (geometric mean), and at worst {}, on {}. The loss is "
      "predicted, not measured, for {} of {} problems.",
      kept, selected, format_percent(1 - stats::geometric_mean(speeds), 1), format_percent(1 - worst.speed, 1),
      short_description(worst.problem), std::ranges::count(assignments, true, &Assignment::is_predicted),
      assignments.size());
}

}  // namespace

std::vector<std::string> export_deployment(const std::filesystem::path& folder, const Selector& selector,
                                           std::span<const Problem> problems, std::span<const Selection> selections,
                                           std::optional<KeepRule> keep) {
  const DeviceInfo& device = selector.device();
  const bool is_cpu = device.id.backend == Backend::cpu;
  if (keep && is_cpu) throw InputError("--keep is for GPUs; the CPU's kernels are all part of gpuperf");
  const Descriptor lock = lock_export_folder(folder);
  const LibraryTable earlier = earlier_export(folder, device);
  std::vector<Assignment> assignments;
  assignments.reserve(problems.size());
  for (std::size_t i = 0; i < problems.size(); ++i) assignments.push_back({problems[i], selections[i].kernel});
  const std::size_t selected = kernels_assigned(assignments).size();
  if (keep) cut_down(assignments, selector, *keep);
  const std::set<Kernel> kept = kernels_assigned(assignments);

  const LibraryTable carried = entries_to_carry(earlier, assignments, selector);
  std::vector<Assignment> all = assignments;
  for (const TableEntry& entry : carried.entries) all.push_back({entry.problem, &carried.winner_of(entry)});

  std::set<std::string> sources;
  const std::string launches = is_cpu ? "" : describe_launches(all, device, sources);
  if (!is_cpu) add_fallback_sources(all, device, sources);
  const std::size_t image_bytes = write_export(folder, {sources.begin(), sources.end()},
                                               table_of_assignments(assignments, kept, selector, carried), launches);

  std::vector<std::string> summary = {fmt::format("Exported {} for {} to {}: {}, {}.",
                                                  format_count(kept.size(), "kernel"),
                                                  format_count(problems.size(), "problem"), folder.string(),
                                                  format_count(sources.size(), "image"), format_bytes(image_bytes))};
  if (keep) summary.push_back(describe_loss(assignments, kept.size(), selected));
  if (!carried.entries.empty()) {
    summary.push_back(fmt::format("The earlier export's choices for {} stay; to drop them, export to a new folder.",
                                  format_count(carried.entries.size(), "problem")));
  }
  return summary;
}

}  // namespace gpuperf::gemm
