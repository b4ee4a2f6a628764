#include "results/model.hpp"

#include <fmt/chrono.h>
#include <sys/utsname.h>

#include <algorithm>
#include <ctime>
#include <fstream>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "stats/summary.hpp"

namespace gpuperf::results {
namespace {

std::string cpu_model(std::string_view architecture) {
  std::ifstream listing("/proc/cpuinfo");
  for (std::string line; std::getline(listing, line);) {
    if (line.starts_with("model name")) return std::string(trimmed(line.substr(line.find(':') + 1)));
  }
  return std::string(architecture);
}

}  // namespace

const std::string* find_field(const Fields& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : &found->value;
}

std::string to_string(const Fields& fields) {
  std::string text;
  for (const auto& [name, value] : fields) text.append(text.empty() ? "" : " ").append(name).append("=").append(value);
  return text;
}

std::string case_label(std::string_view benchmark, const Fields& axes) {
  return axes.empty() ? std::string(benchmark) : fmt::format("{} {}", benchmark, to_string(axes));
}

void set_samples(Metric& metric, std::vector<double> samples) {
  metric.value = stats::median(samples);
  metric.noise = samples.size() > 1 ? std::optional(stats::relative_noise(samples)) : std::nullopt;
  metric.resolution = std::max(metric.resolution, stats::timer_step(samples));
  metric.sample_count = samples.size();
  metric.samples = std::move(samples);
}

Metric time_metric(std::string name, std::vector<double> samples_us, Meter meter) {
  Metric metric{.name = std::move(name), .unit = "us", .meter = meter};
  set_samples(metric, std::move(samples_us));
  return metric;
}

Metric exact_metric(std::string name, std::string unit, double value, Direction direction) {
  return {
      .name = std::move(name), .unit = std::move(unit), .direction = direction, .meter = Meter::exact, .value = value};
}

const Metric* find_metric(const Case& measured, std::string_view name) {
  const auto found = std::ranges::find(measured.metrics, name, &Metric::name);
  return found == measured.metrics.end() ? nullptr : &*found;
}

Fields host_facts() {
  utsname system{};
  uname(&system);
  return {{"cpu", cpu_model(system.machine)},
          {"cores", std::to_string(core_count())},
          {"os", fmt::format("{} {}", system.sysname, system.release)},
          {"gpuperf", GPUPERF_VERSION},
          {"time", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))}};
}

}  // namespace gpuperf::results
