#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "exch/runner.hpp"

namespace gpuperf::exch {

/// The text of a rows file, as gpuperf-exchange(5) describes it.
std::string rows_to_json(std::span<const PhaseRun> runs);

/// Each phase's program, by id. Other tools' files, which name no format or version, are read too. Throws InputError.
std::map<std::uint32_t, Program> read_rows(const std::filesystem::path& path);

}  // namespace gpuperf::exch
