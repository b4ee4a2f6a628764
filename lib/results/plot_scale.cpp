#include "results/plot_scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace gpuperf::results {
namespace {

std::vector<double> multiples(double low, double high, double step) {
  std::vector<double> found;
  for (auto n = std::llround(std::ceil(low / step)); static_cast<double>(n) * step <= high; ++n) {
    found.push_back(static_cast<double>(n) * step);
  }
  return found;
}

std::vector<double> even_ticks(double low, double high, double most) {
  const double least_step = (high - low) / most;
  const double decade = std::pow(10, std::floor(std::log10(least_step)));
  constexpr std::array factors = {1.0, 2.0, 5.0, 10.0, 20.0};
  return multiples(low, high, decade * *std::ranges::lower_bound(factors, least_step / decade));
}

std::vector<double> power_ticks(double base, double low, double high, double most) {
  const double first = std::log(low) / std::log(base);
  const double last = std::log(high) / std::log(base);
  std::vector<double> ticks = multiples(first, last, std::ceil((last - first) / most));
  for (double& tick : ticks) tick = std::pow(base, tick);
  return ticks;
}

std::vector<double> one_two_five_ticks(double low, double high) {
  std::vector<double> ticks;
  for (const double exponent : multiples(std::log10(low) - 1, std::log10(high), 1)) {
    for (const double digit : {1, 2, 5}) ticks.push_back(digit * std::pow(10, exponent));
  }
  std::erase_if(ticks, [&](double tick) { return tick < low || tick > high; });
  return ticks;
}

}  // namespace

Scale::Scale(const PlotAxis& axis) : axis_(axis) {
  if (axis.reference) include(*axis.reference);
}

bool Scale::shows(double value) const {
  constexpr double largest = 1e100;  // Near the ends of a double's range, the steps between ticks cannot be worked out.
  const bool is_moderate = std::abs(value) < largest && std::abs(value) > 1 / largest;
  return axis_.logarithmic ? is_moderate && value > 0 : is_moderate || value == 0;
}

void Scale::include(double value) {
  if (!shows(value)) return;
  low_ = std::min(low_, position(value));
  high_ = std::max(high_, position(value));
}

void Scale::place(double begin_px, double end_px) {
  if (low_ > high_) low_ = high_ = 1;
  const bool flat = high_ - low_ <= 1e-9 * std::abs(high_);
  const double room = flat ? std::max(std::abs(high_) * 0.01, 1e-3) : (high_ - low_) * 0.03;
  if (low_ != 0 || axis_.logarithmic) low_ -= room;
  high_ += room;
  begin_px_ = begin_px;
  end_px_ = end_px;
}

double Scale::pixel(double value) const {
  const double share = value > 0 || !axis_.logarithmic ? (position(value) - low_) / (high_ - low_) : 0;
  return std::lerp(begin_px_, end_px_, std::clamp(share, 0.0, 1.0));
}

std::vector<double> Scale::ticks() const {
  const double most = std::abs(end_px_ - begin_px_) / (begin_px_ < end_px_ ? 75 : 40);
  if (!axis_.logarithmic) return even_ticks(low_, high_, most);
  const double low = std::pow(10, low_);
  const double high = std::pow(10, high_);
  if (high < 5 * low) return even_ticks(low, high, most);
  if (axis_.style == Style::bytes) return power_ticks(2, low, high, most);
  return high < 300 * low ? one_two_five_ticks(low, high) : power_ticks(10, low, high, most);
}

std::string tick_label(double value, Style style) {
  if (style == Style::percent || style == Style::change) {
    return fmt::format("{}{:.4g}%", style == Style::change && value > 0 ? "+" : "", value * 100);
  }
  if (style == Style::bytes) return display(value, style);
  if (style != Style::microseconds) return fmt::format("{:.7g}{}", value, style == Style::ratio ? "x" : "");
  if (value >= 1e6) return fmt::format("{:.6g} s", value / 1e6);
  if (value >= 1e3) return fmt::format("{:.6g} ms", value / 1e3);
  return value >= 1 || value <= 0 ? fmt::format("{:.6g} us", value) : fmt::format("{:.6g} ns", value * 1e3);
}

}  // namespace gpuperf::results
