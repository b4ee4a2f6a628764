#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace gpuperf::test {
namespace {

/// The first word of each entry in a help text: "-g,--ngpus", a positional's name or a subcommand's.
std::vector<std::string> help_entries(std::string_view help) {
  std::vector<std::string> entries;
  for (const std::string_view line : split_lines(help)) {
    if (line.find_first_not_of(' ') == 2) entries.emplace_back(split_words(line).front());
  }
  return entries;
}

std::vector<std::string> listed_subcommands() {
  std::vector<std::string> names = help_entries(run_gpuperf({"--help"}).out);
  std::erase_if(names, [](const std::string& name) { return name.starts_with('-'); });
  REQUIRE(names.size() >= 8);
  return names;
}

TEST_CASE("every subcommand is in the top-level man page") {
  const std::string page = read_text(source_dir() / "man/gpuperf.1.scd");
  for (const std::string& name : listed_subcommands()) {
    INFO(name);
    CHECK(page.find(fmt::format("\n*{}*\n", name)) != std::string::npos);
    CHECK(page.find(fmt::format("*gpuperf-{}*(1)", name)) != std::string::npos);
  }
}

TEST_CASE("every subcommand's man page has its exit statuses, files and examples") {
  for (const std::string& name : listed_subcommands()) {
    const std::string page = read_text(source_dir() / fmt::format("man/gpuperf-{}.1.scd", name));
    for (const char* heading : {"EXIT STATUS", "FILES", "EXAMPLES"}) {
      INFO(name << " " << heading);
      CHECK(page.find(fmt::format("\n# {}\n", heading)) != std::string::npos);
    }
  }
}

TEST_CASE("every flag in a subcommand's help is in its man page") {
  for (const std::string& name : listed_subcommands()) {
    const std::string page = read_text(source_dir() / fmt::format("man/gpuperf-{}.1.scd", name));
    int flag_count = 0;
    for (const std::string& entry : help_entries(run_gpuperf({name, "--help"}).out)) {
      if (!entry.starts_with('-') || entry == "-h,--help") continue;
      for (const std::string_view flag : split(entry, ',')) {
        INFO(name << " " << flag);
        const bool is_in_page = page.find(fmt::format("*{}*", flag)) != std::string::npos ||
                                page.find(fmt::format("*{} ", flag)) != std::string::npos;
        CHECK(is_in_page);
        ++flag_count;
      }
    }
    CHECK(flag_count > 0);
  }
}

}  // namespace
}  // namespace gpuperf::test
