#include "results/compare/noise_model.hpp"

#include <algorithm>
#include <cmath>

namespace gpuperf::results {
namespace {

/// Standard deviations between processes.
struct MeterNoise {
  double share = 0;            ///< Of the time: clocks, temperature, neighbours.
  double fixed_us = 0;         ///< The launches' cost, which settles differently in each process,
  double fixed_share_cap = 0;  ///< and of which a very short case has few.
  double drift = 0;            ///< The share of the samples' spread that no number of them averages out.
  double unknown_noise = 0;    ///< Stands in for the spread of samples that are too few to show it.
  double resolution_us = 0;    ///< Not a deviation: a steady difference this small is no change.
};

constexpr MeterNoise noise_of(Meter meter) {
  switch (meter) {
    case Meter::gpu_timer:
      return {.share = 0.003,
              .fixed_us = 2,
              .fixed_share_cap = 0.0175,
              .drift = 0.25,
              .unknown_noise = 0.02,
              .resolution_us = 0.25};
    case Meter::collective:
      return {.share = 0.01, .fixed_us = 4, .fixed_share_cap = 0.04, .drift = 0.5};
    case Meter::host_clock:
      return {.share = 0.04, .drift = 0.75};
    case Meter::exact:
      break;
  }
  return {};
}

/// The time behind a metric, since a rate is as noisy as the time that it was worked out from.
std::optional<double> duration_us(const Reading& reading) {
  if (reading.metric->unit == "us") return reading.metric->value;
  const auto& metrics = reading.measured->metrics;
  const auto time = std::ranges::find(metrics, "us", &Metric::unit);
  return time != metrics.end() && time->value > 0 ? std::optional(time->value) : std::nullopt;
}

double assumed_variance(const Reading& reading, const Gate& gate) {
  constexpr std::size_t enough_samples = 5;
  constexpr std::size_t usual_samples = 10;
  const Metric& metric = *reading.metric;
  if (metric.meter == Meter::exact) return 0;
  const MeterNoise meter = noise_of(metric.meter);
  const auto count = static_cast<double>(metric.sample_count == 0 ? usual_samples : metric.sample_count);
  constexpr double wildest_noise = 1e6;  // Variances must stay finite.
  double noise = std::min(std::abs(metric.noise.value_or(meter.unknown_noise)), wildest_noise);
  if (count < enough_samples) noise = std::max(noise, meter.unknown_noise);
  const double sampling = noise * noise / count;
  if (gate.variation) return *gate.variation * *gate.variation + (metric.noise ? sampling : 0);
  const double fixed = std::min(meter.fixed_share_cap, meter.fixed_us / duration_us(reading).value_or(INFINITY));
  return meter.share * meter.share + fixed * fixed + std::pow(meter.drift * noise, 2) + sampling;
}

double relative_resolution(const Reading& reading, const Gate& gate) {
  const Metric& metric = *reading.metric;
  if (metric.meter == Meter::exact) return 0;
  const double time_us = duration_us(reading).value_or(INFINITY);
  if (gate.resolution_us) return std::log1p(*gate.resolution_us / time_us);
  return std::log1p(std::max(noise_of(metric.meter).resolution_us / time_us, metric.resolution / metric.value));
}

}  // namespace

std::vector<Reading> readings_of(std::span<const Case* const> repeats, std::string_view metric) {
  std::vector<Reading> readings;
  for (const Case* repeat : repeats) {
    const Metric* found = repeat->outcome == Outcome::ok ? find_metric(*repeat, metric) : nullptr;
    if (found) readings.push_back({repeat, found});
  }
  return readings;
}

bool all_positive(std::span<const Reading> readings) {
  return std::ranges::all_of(
      readings, [](const Reading& one) { return one.metric->value > 0 && std::isfinite(one.metric->value); });
}

double central_value(std::span<const Reading> readings) {
  // Relative to the first, so that equal values give exactly that value.
  const double first = readings.front().metric->value;
  const bool geometric = all_positive(readings);
  double sum = 0;
  for (const auto& [measured, metric] : readings)
    sum += geometric ? std::log(metric->value / first) : metric->value - first;
  const double offset = sum / static_cast<double>(readings.size());
  return geometric ? first * std::exp(offset) : first + offset;
}

stats::Difference difference_between(std::span<const Reading> ref, std::span<const Reading> cmp, const Gate& gate) {
  stats::Difference difference{.change = std::log(central_value(cmp) / central_value(ref)),
                               .ref_runs = ref.size(),
                               .cmp_runs = cmp.size(),
                               .assumption_is_fixed = gate.variation.has_value()};
  const auto freedom = static_cast<double>(std::max<std::size_t>(difference.degrees_of_freedom(), 1));
  for (const auto side : {ref, cmp}) {
    const double centre = central_value(side);
    for (const Reading& reading : side) {
      difference.measured_variance += std::pow(std::log(reading.metric->value / centre), 2) / freedom;
      difference.assumed_variance += assumed_variance(reading, gate) / static_cast<double>(ref.size() + cmp.size());
      difference.resolution = std::max(difference.resolution, relative_resolution(reading, gate));
    }
  }
  return difference;
}

}  // namespace gpuperf::results
