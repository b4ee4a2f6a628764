#include "base/preset.hpp"

#include "support/catch.hpp"
#include "support/harness.hpp"

namespace gpuperf::test {

TEST_CASE("a preset overrides the one that it extends, and values remember their file") {
  const ScratchDir dir;
  dir.write("base.toml", "sizes = [1, 2]\n[limits]\nlow = 1\nhigh = 2\n");
  const auto path = dir.write("mine.toml", "extends = 'base.toml'\r\nsizes = 3\r\nlimits.high = 2.5\r\n");
  const ConfigNode preset = load_preset("any", path);
  CHECK_NOTHROW(preset.allow_only({"sizes", "limits"}));
  REQUIRE(preset.at("sizes").items().size() == 1);
  CHECK(preset.at("sizes").items()[0].as_integer() == 3);
  CHECK(preset.at("limits").at("high").as_number() == 2.5);
  CHECK_THROWS_WITH(preset.at("limits").at("low").as_integer(2), contains("base.toml:3: low must be at least 2"));
  CHECK_THROWS_WITH(preset.allow_only({"size", "limits"}), contains(":2: unknown key 'sizes'; did you mean 'size'?"));
}

TEST_CASE("a bad preset is refused with its place") {
  const ScratchDir dir;
  const auto load = [&](const std::string& text) { return load_preset("any", dir.write("p.toml", text)); };
  CHECK_THROWS_WITH(load("a = 1\nb = \n"), contains("p.toml:2: not valid TOML"));
  CHECK_THROWS_WITH(load("extends = 'p.toml'"), contains("in a circle"));
  CHECK_THROWS_WITH(load("extends = 'none'"), contains("p.toml:1: 'none' is neither a file nor a preset"));
  CHECK_THROWS_WITH(load("a = " + std::string(100000, '[')), contains("p.toml:1"));
  std::string dotted_key;
  for (int i = 0; i < 100000; ++i) dotted_key += "a.";
  CHECK_THROWS_WITH(load(dotted_key + "a = 1"), contains("dots in one line"));
}

}  // namespace gpuperf::test
