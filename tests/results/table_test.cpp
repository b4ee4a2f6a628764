#include "results/table.hpp"

#include "results/case_labels.hpp"
#include "results/run_page.hpp"
#include "support/catch.hpp"

namespace gpuperf::results {

TEST_CASE("people see units, and programs plain numbers") {
  const Table table{.title = "T",
                    .columns = {{"name"}, {"us", Style::microseconds}, {.name = "n", .audience = Audience::programs}},
                    .rows = {{"é", 6350.0, 3}, {"b", std::optional<double>()}},
                    .footnotes = {"F"}};
  CHECK(render(table, Format::table) == "T\nname        us\né     6.350 ms\nb\nF\n");
  CHECK(render(table, Format::markdown) == "### T\n\n| name | us |\n|---|---:|\n| é | 6.350 ms |\n| b |  |\n\nF\n");
  CHECK(render(table, Format::csv) == "name,us,n\né,6350,3\nb,,\n");
  CHECK_THAT(render(table, Format::json), test::contains(R"({"name":"b","us":null,"n":null})"));
}

TEST_CASE("users' text stays text") {
  const std::string hostile = "=1+1,\"<b>|\033[31m\n\xFF";
  const Table table{.columns = {{"name"}}, .rows = {{hostile}, {"-1"}}};
  CHECK(render(table, Format::csv) == "name\n\"'=1+1,\"\"<b>| [31m \uFFFD\"\n-1\n");
  CHECK_THAT(render(table, Format::markdown), test::contains(R"(\<b\>\| \[31m)"));
  CHECK_THAT(render(table, Format::table), !test::contains("\033"));
  const Run run{
      .facts = {{hostile, hostile}},
      .cases = {{.benchmark = hostile, .metrics = {time_metric(hostile, {1, 2, 3, 4, 5}, Meter::gpu_timer)}}}};
  Page page(hostile);
  page.add_table(table);
  add_default_plots(page, run);
  add_facts(page, run);
  page.add_plot(Timeline{hostile, {hostile}, {hostile, hostile}, {{hostile, {{0, 1, 0, hostile}}}}});
  CHECK_THAT(page.html(), test::contains("<svg") && test::contains("&lt;b&gt;") && !test::contains("<b>"));
}

TEST_CASE("plots leave out what their axes cannot show") {
  const PlotAxis axis{.logarithmic = true};
  const std::string svg = draw(LinePlot{.x = axis, .y = axis, .series = {{.points = {{0, 1}, {1, NAN}, {2, 2}}}}});
  CHECK(svg.find("<circle") == svg.rfind("<circle"));
  CHECK_THAT(svg, test::contains("<circle") && !test::contains("nan") && !test::contains("inf"));
}

TEST_CASE("a logarithmic axis has round ticks, and dots in place of bars") {
  const std::string svg = draw(BarPlot{.axis = {.style = Style::microseconds, .logarithmic = true},
                                       .rows = {{"short", {303}}, {"long", {11050}}}});
  CHECK_THAT(svg, test::contains(">500 us<") && test::contains(">2 ms<") && test::contains(">10 ms<"));
  CHECK_THAT(svg, test::contains("<circle") && !test::contains("<rect"));
}

TEST_CASE("a plot's labels leave what all cases share to its title") {
  const Fields small = {{"T", "I32"}, {"N", "1"}};
  const Fields wordy = {{"T", "I32"}, {std::string(longest_row_label, 'N'), "2"}};
  CaseLabels labels;
  labels.add("sort", small);
  CHECK(labels.of("sort", small) == "sort T=I32 N=1");
  labels.add("sort", wordy);
  CHECK(labels.of("sort", small) == "N=1");
  CHECK(labels.of("sort", wordy) == "2");
  CHECK(labels.title("Times") == "Times: sort T=I32");
  labels.add("scan", {});
  CHECK(labels.of("sort", small) == "sort T=I32 N=1");
  CHECK(labels.title("Times") == "Times");
}

TEST_CASE("a page says when a table scrolls, and how many rows it left out") {
  Page page("");
  page.add_table({.columns = {{"n"}}, .rows = std::vector<std::vector<Cell>>(Page::max_table_rows + 7, {1})});
  CHECK_THAT(page.html(), test::contains("scrolls through 5000 rows") && test::contains("7 more rows are left out"));
}

}  // namespace gpuperf::results
