#pragma once

#include <string>
#include <string_view>

#include "results/model.hpp"
#include "results/plot.hpp"
#include "results/table.hpp"

namespace gpuperf::results {

/// One self-contained HTML page, built from top to bottom. It has no script and fetches nothing.
class Page {
 public:
  /// A browser slows down past this many; the page says how many rows it left out.
  static constexpr std::size_t max_table_rows = 5000;

  explicit Page(std::string_view title) : title_(title) {}

  void add_heading(std::string_view text);
  void add_paragraph(std::string_view text);
  void add_table(const Table& table);
  template <class Plot>
  void add_plot(const Plot& plot) {
    body_ += draw(plot);
  }

  std::string html() const;

 private:
  std::string title_;
  std::string body_;
};

/// Plots that suit any run: each case's first metric, its speed against the metric "vendor_time" where there is one,
/// and the samples of the noisiest cases.
void add_default_plots(Page& page, const Run& run);

/// A table of the run's machine and versions.
void add_facts(Page& page, const Run& run);

}  // namespace gpuperf::results
