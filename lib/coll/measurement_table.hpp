#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "coll/study.hpp"

namespace gpuperf::coll {

/// A CSV file with a row for each sample, as gpuperf-coll-sweep(1) describes it. Nothing if the text is not one.
std::optional<Study> read_measurement_table(std::string_view text, const std::string& file, const StudyHints& hints);

}  // namespace gpuperf::coll
