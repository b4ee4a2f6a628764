// The model's worked examples. The rows are those that the existing scheduler made.

#include "exch/decoder.hpp"
#include "exch/geometry.hpp"
#include "exch/snapshot.hpp"
#include "exch/validator/model.hpp"
#include "phases.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace gpuperf::exch::fixtures {
namespace {

Phase example(std::size_t number) {
  return read_snapshot(test::source_dir() / "golden/exch/examples.json").phases.at(number);
}

/// Checks that our schedule is valid and optimal with this horizon, and has these rows among others.
Schedule check_example(const Phase& phase, int horizon, const RowsByTile& rows) {
  Schedule schedule = schedule_phase(phase);
  CHECK(verdict(phase, schedule.program) == "valid");
  CHECK(schedule.horizon_cycles == horizon);
  CHECK(schedule.optimal());
  for (const auto& [tile, row] : rows) CHECK(rows_of(schedule.program).at(tile) == row);
  return schedule;
}

TEST_CASE("the scheduler and the validator each reproduce the published geometry") {
  const std::map<int, int> physical{{0, 0},     {1, 2},  {2, 64},    {45, 1410}, {46, 1409},
                                    {47, 1411}, {92, 4}, {100, 260}, {1471, 63}};
  for (const auto& [tile, expected] : physical) CHECK(physical_tiles.at(tile) == expected);
  const int routes[][4] = {{0, 2, -31, 1},   {0, 3, -30, 1},     {4, 2, -27, 1},
                           {0, 100, -36, 1}, {0, 1471, -28, 1},  {1471, 0, -13, 1},
                           {46, 45, -26, 2}, {736, 735, -12, 2}, {1000, 200, 12, 2}};
  for (const auto& [source, destination, delay, way] : routes) {
    CHECK(mux_delay(source, destination) == delay);
    CHECK(way_of(source, destination) == way);
  }
  std::int64_t delay_sum = 0;
  int first_ways = 0;
  int disagreements = 0;
  for (int source = 0; source < chip_tiles; ++source) {
    const validator::Site from(source);
    for (int destination = 0; destination < chip_tiles; ++destination) {
      if (source == destination) continue;
      const validator::Site to(destination);
      const int delay = mux_delay(source, destination);
      const int way = way_of(source, destination);
      delay_sum += delay;
      first_ways += way == 1 ? 1 : 0;
      if (delay != route_delay(from, to) || way != static_cast<int>(validator::way(from, to))) ++disagreements;
    }
  }
  CHECK(delay_sum == -21'355'040);
  CHECK(first_ways == 1'082'656);
  CHECK(disagreements == 0);
}

TEST_CASE("example: unicast") {
  CHECK(check_example(example(0), 76, {}).program.send_starts == std::vector{31});
  Program late = program_of(
      {{0, {0x40a0008e, 0x79ec0001, row_end}}, {2, {0x641c0000, 0x6403c640, 0x61280000, 0x40a00014, row_end}}});
  late.horizon_cycles = 188;
  CHECK(verdict(example(0), late) == "R4 on 2 at 167");
  late.incoming_bases.resize(chip_tiles);
  late.incoming_bases[2] = at_b;
  CHECK(verdict(example(0), late) == "valid");
}

TEST_CASE("example: multicast") {
  const Schedule schedule = check_example(example(1), 166,
                                          {{0, {0x40a00023, 0x7fec0003, 0x74600003, row_end}},
                                           {2, {0x64014000, 0x61a99000, 0x640b4640, 0x40a0003a, row_end}},
                                           {100, {0x64000000, 0x61d99000, 0x6409c640, 0x40a00040, row_end}},
                                           {1471, {0x64020000, 0x6199a000, 0x640bc640, 0x40a00038, row_end}}});
  CHECK(schedule.program.rows.word_count() == 1487);
}

TEST_CASE("example: back-to-back receives share a pointer control") {
  const RowsByTile rows{{0, {0x40a0001e, 0x79ec0001, row_end}},
                        {4, {0x40a0002a, 0x79ec0001, row_end}},
                        {2, {0x64000000, 0x6403c080, 0x6403c640, 0x60a99000, 0x40a00024, row_end}}};
  CHECK(check_example(example(2), 92, rows).program.rows.word_count() == 1481);
}

TEST_CASE("example: separate buffers") {
  const Schedule schedule = check_example(
      example(3), 165, {{3, {0x64004000, 0x640cc080, 0x60099000, 0x640c4640, 0x6009a000, 0x40a00038, row_end}}});
  CHECK(schedule.program.send_starts == std::vector{31, 79});
}

TEST_CASE("example: sending while receiving") {
  check_example(example(4), 263,
                {{2, {0x64000000, 0x40a0001d, 0x7acd0003, 0x75b99000, 0x77f00640, 0x70404003, row_end}}});
}

TEST_CASE("example: an element hazard, and the same in a later iteration of a Repeat") {
  RowsByTile rows{{0, {0x40a000ce, 0x7fec0003, 0x74600003, row_end}},
                  {2, {0x40a0001e, 0x7feca003, 0x72004003, 0x76b00000, 0x70199000, 0x640b4640, 0x40a0003a, row_end}}};
  CHECK(check_example(example(5), 337, rows).program.send_starts == std::vector{207, 31});
  rows[2][1] = 0x7fed0003;
  check_example(example(6), 337, rows);
  Snapshot once{.phases = {example(6)}};
  keep_first_iteration(once);
  const Schedule unsafe = check_example(once.phases[0], 263, {});
  CHECK(verdict(example(6), unsafe.program) == "R7 on 2 at 55");
}

TEST_CASE("example: forwarding") {
  RowsByTile rows = rows_of(check_example(example(7), 156, {}).program);
  CHECK(schedule_phase(example(7)).program.send_starts == std::vector{31, 92});
  // The existing scheduler sends 27 cycles later, and so its receivers listen later too.
  rows[2] = {0x64000000, 0x6407c640, 0x60a99000, 0x40a0003f, 0x7bec8003, row_end};
  for (const std::size_t tile : {4, 5}) rows[tile][0] += 27 << 14;
  Program later = program_of(rows);
  later.horizon_cycles = 183;
  CHECK(verdict(example(7), later) == "valid");
}

TEST_CASE("example: paired") {
  const Schedule schedule =
      check_example(example(8), 125,
                    {{0, {0x40a0001e, 0x7fe60005, row_end}},
                     {1, {0x40a0005e, row_end}},
                     {2, {0x64002000, 0x61a40001, 0x60099000, 0x64022640, 0x61a40000, 0x40a00006, row_end}},
                     {3, {0x61ac0001, 0x60099000, 0x61ec0000, 0x40a00006, row_end}}});
  CHECK(schedule.endpoint_bound_cycles == 64);
  CHECK(schedule.program.rows.word_count() == 1485);
}

TEST_CASE("example: an empty phase") {
  const Schedule schedule = check_example(example(9), 0, {});
  CHECK(schedule.program.rows.word_count() == 1472);
  CHECK_FALSE(schedule.bottleneck);
}

TEST_CASE("example: two controls on one cycle") {
  CHECK_THAT(disassemble(std::vector<std::uint32_t>{0xf54a0109, 0x19015000}),
             test::contains("sendpicp 43 from 0x50084 mode 1 mux 0x640 pointer 0x15000 at 1"));
}

}  // namespace
}  // namespace gpuperf::exch::fixtures
