#pragma once

#include <functional>

#include "exch/timetable.hpp"

namespace gpuperf::exch {

/// Encodes a full timetable, moving jobs until every `sendpicp` can be aligned. That rule, R10, depends on whole
/// stretches of a row and is seldom broken, so it is met afterwards, by ever stronger means. One of them is `rebuild`,
/// which must place all jobs afresh with place_encodably.
Rows encode_aligned(Timetable& timetable, const std::function<void()>& rebuild);

}  // namespace gpuperf::exch
