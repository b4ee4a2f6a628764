#pragma once

// Quantities as people write them. The parsers throw InputError, quoting the text and showing a valid form.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuperf {

using Seconds = std::chrono::duration<double>;

/// How many microseconds one "ns", "us", "ms", "s", "m" or "min", "h" or "d" is.
std::optional<double> microseconds_per(std::string_view unit);

/// "10m", "1.5 h", "250ms", "1h30m". A bare number is seconds. It is cut to ten years, which every clock can count.
Seconds parse_duration(std::string_view text);

/// "4096", "4M", "1.5 GiB", "64kb", "2^20". K, M, G and T are powers of 1024 however they are spelled.
std::uint64_t parse_bytes(std::string_view text);

/// "0.5%" as the fraction 0.005. The sign % is required, since tools disagree on what a bare 0.5 means; 0 may be bare.
double parse_percent(std::string_view text);

/// A measured time to four figures: "8.256 us", "6.350 ms".
std::string format_microseconds(double us);

/// A wait, roughly: "0.4 s", "12 s", "3 min 20 s", "2 h 5 min".
std::string format_duration(Seconds duration);

/// "512 B", "4 MiB", "1.5 GiB".
std::string format_bytes(std::uint64_t bytes);

/// "1 kernel", "2 kernels".
std::string format_count(std::size_t count, std::string_view noun);

/// 0.0123 as "1.23%".
std::string format_percent(double fraction, int decimals = 2);

/// 0.0123 as "+1.23%".
std::string format_change(double fraction, int decimals = 2);

}  // namespace gpuperf
