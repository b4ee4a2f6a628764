#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "coll/rank/payload.hpp"
#include "helpers.hpp"
#include "support/gpu.hpp"

namespace gpuperf::test {
namespace {

using kernels::NumberFormat;
using kernels::Reduction;

double decoded(NumberFormat format, std::uint64_t bits) {
  const int width = 8 * format.bytes;
  bits = bits << (64 - width) >> (64 - width);
  const bool is_negative = format.is_signed && bits >> (width - 1) != 0;
  if (format.mantissa_bits == 0) {
    return is_negative ? static_cast<double>(static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width))
                       : static_cast<double>(bits);
  }
  const int exponent_bits = width - 1 - format.mantissa_bits;
  const auto exponent = static_cast<int>(bits >> format.mantissa_bits) & ((1 << exponent_bits) - 1);
  const std::uint64_t one = std::uint64_t{1} << format.mantissa_bits;
  const double size = std::ldexp(static_cast<double>(bits % one + (exponent > 0 ? one : 0)),
                                 std::max(exponent, 1) - (1 << (exponent_bits - 1)) + 1 - format.mantissa_bits);
  return is_negative ? -size : size;
}

/// As a library would: in the element's own type, and an average of real numbers by scaling each input.
double reduced_in_order(NumberFormat format, Reduction reduction, std::vector<double> inputs) {
  const auto rounded = [&](double value) { return decoded(format, format.encode(value)); };
  const auto ranks = static_cast<double>(inputs.size());
  const bool scales = reduction == Reduction::avg && format.mantissa_bits > 0;
  for (double& input : inputs) input = scales ? rounded(input * rounded(1 / ranks)) : input;
  double result = inputs.front();
  for (const double input : std::span(inputs).subspan(1)) {
    if (reduction == Reduction::max || reduction == Reduction::min) {
      result = reduction == Reduction::max ? std::max(result, input) : std::min(result, input);
    } else {
      result = rounded(reduction == Reduction::prod ? result * input : result + input);
    }
  }
  return reduction == Reduction::avg && !scales ? std::trunc(result / ranks) : result;
}

}  // namespace

TEST_CASE("numbers are encoded as the hardware has them") {
  using enum coll::DataType;
  for (const double value : {1.0, -3.0, 1.0 / 3, 16777215.0, 2.0 / 7}) {
    CHECK(format_of(f32).encode(value) == std::bit_cast<std::uint32_t>(static_cast<float>(value)));
  }
  CHECK(format_of(f16).encode(1.0 / 3) == 0x3555);
  CHECK(format_of(f16).encode(-2047) == 0xE7FF);
  CHECK(format_of(bf16).encode(1.0 / 3) == 0x3EAB);
  CHECK(format_of(f8e4m3).encode(15) == 0x57);
  CHECK(format_of(f8e4m3).encode(0x1p-9) == 0x01);
  CHECK(format_of(f8e5m2).encode(-7) == 0xC7);
}

TEST_CASE("every reduction of the pattern has one exact answer in any order") {
  std::mt19937 random(1);
  for (std::size_t type = 0; type < coll::type_names.size(); ++type) {
    for (std::size_t operation = 0; operation < coll::reduction_names.size(); ++operation) {
      for (const int ranks : {1, 2, 3, 4, 7, 16, 24, 64}) {
        CAPTURE(coll::type_names[type], coll::reduction_names[operation], ranks);
        const NumberFormat format = format_of(static_cast<coll::DataType>(type));
        const auto reduction = static_cast<Reduction>(operation);
        const kernels::Pattern pattern(format, reduction, ranks, random());
        int wrong = 0;
        for (int index = 0; index < 30; ++index) {
          std::vector<double> inputs(ranks);
          for (int rank = 0; rank < ranks; ++rank) inputs[rank] = decoded(format, pattern.input_bits(rank, index));
          std::ranges::shuffle(inputs, random);
          if (reduced_in_order(format, reduction, inputs) != decoded(format, pattern.reduced_bits(index))) ++wrong;
        }
        CHECK(wrong == 0);
      }
    }
  }
}

TEST_CASE("a collective that does nothing is wrong") {
  const auto cpu = open_device(find_device(DeviceId()));
  coll::Payload payload(coll::Library::nccl, *cpu, {.rank = 0, .ranks = 3}, 4096);
  for (std::size_t index = 0; index < coll::collective_names.size(); ++index) {
    for (const bool in_place : {false, true}) {
      const auto collective = static_cast<coll::Collective>(index);
      const int root = collective == coll::Collective::reduce ? 0 : 1;
      const coll::Call call =
          payload.call(make_point(collective, coll::DataType::f32, Reduction::sum, root, 3, 4096), in_place);
      CAPTURE(coll::collective_names[index], in_place);
      payload.prepare(call, 7);
      CHECK(payload.count_wrong(call, 7) >= call.count);
    }
  }
}

TEST_CASE("the checking kernel compiles for both vendors") {
  const char* architecture = GENERATE("sm_90", "gfx90a");
  if (has_compiler_or_skip(backend_of_architecture(architecture)))
    CHECK_NOTHROW(compile(coll::pattern_kernel_source, architecture));
}

}  // namespace gpuperf::test
