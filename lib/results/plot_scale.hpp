#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "results/plot.hpp"

namespace gpuperf::results {

/// Maps the values of one axis to pixels. Include every value, place it, and then ask.
class Scale {
 public:
  explicit Scale(const PlotAxis& axis);

  const PlotAxis& axis() const { return axis_; }
  bool shows(double value) const;

  void include(double value);
  /// Fixes the range, with a little room at each end that is not zero.
  void place(double begin_px, double end_px);

  double pixel(double value) const;
  double begin_px() const { return begin_px_; }
  double end_px() const { return end_px_; }

  /// Round values, about as many as there is room for.
  std::vector<double> ticks() const;

 private:
  double position(double value) const { return axis_.logarithmic ? std::log10(value) : value; }

  const PlotAxis& axis_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
  double begin_px_ = 0;
  double end_px_ = 0;
};

/// With no more digits than the value has.
std::string tick_label(double value, Style style);

}  // namespace gpuperf::results
