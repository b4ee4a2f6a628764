// Each rule is broken in turn, by as little as a cycle, beside a schedule that just keeps it.

#include "exch/encoder.hpp"
#include "phases.hpp"
#include "support/catch.hpp"

namespace gpuperf::exch::fixtures {
namespace {

constexpr std::uint32_t delay(std::uint32_t cycles) { return 0x40a00000 + cycles - 1; }
constexpr std::uint32_t send(std::uint32_t items, std::uint32_t address, std::uint32_t mode) {
  return 0x78000000 + ((items - 1) << 21) + (address / 4 << 3) + mode;
}

/// The rows for these starts, legal or not.
RowsByTile rows_at(const Phase& phase, const std::vector<Cycle>& starts) {
  const Problem problem(phase, chip_tiles);
  Timetable timetable(problem);
  for (JobId id = 0; id < starts.size(); ++id) timetable.place(id, starts[id]);
  return rows_of({encode_rows(timetable).rows});
}

std::string verdict_at(const Phase& phase, const std::vector<Cycle>& starts) {
  return verdict(phase, program_of(rows_at(phase, starts)));
}

/// Where the encoder could not write the receiver's row at all: only the last transfer's sender is moved.
std::string verdict_moved(const Phase& phase, const std::vector<Cycle>& starts, Cycle moved_start) {
  RowsByTile rows = rows_at(phase, starts);
  rows[phase.transfers.back().source][0] = delay(moved_start);
  return verdict(phase, program_of(rows));
}

const Phase unicast{0, {transfer(0, at_a, {2}, at_b, 16)}};

TEST_CASE("R1: no mux is set before cycle 1") {
  CHECK(verdict_moved(unicast, {31}, 31) == "valid");
  CHECK(verdict_moved(unicast, {31}, 30) == "R1 on 0 at 30");
}

TEST_CASE("R2: a paired send holds the partner's outgoing lane") {
  const Phase phase{0, {transfer(0, at_a, {2, 3}, at_b, 128, Width::paired64), transfer(1, at_a, {4}, at_b, 16)}};
  CHECK(verdict_at(phase, {31, 95}) == "valid");
  CHECK(verdict_at(phase, {31, 94}) == "R2 on 1 at 94");
}

TEST_CASE("R3: receives follow one another") {
  const Phase narrow{0, {transfer(0, at_a, {2}, at_b, 16), transfer(4, at_a, {2}, at_c, 16)}};
  CHECK(verdict_at(narrow, {31, 43}) == "valid");
  CHECK(verdict_moved(narrow, {31, 43}, 42) == "R3 on 2 at 70");

  const Phase after_follower{0,
                             {transfer(0, at_a, {2, 3}, at_b, 128, Width::paired64), transfer(4, at_a, {3}, at_c, 16)}};
  CHECK(verdict_at(after_follower, {31, 144}) == "valid");
  CHECK(verdict_at(after_follower, {31, 142}) == "R3 on 3 at 117");

  const Phase widening{0, {transfer(4, at_a, {3}, at_c, 16), transfer(0, at_a, {2, 3}, at_b, 128, Width::paired64)}};
  CHECK(verdict_at(widening, {31, 53}) == "valid");
  CHECK(verdict_at(widening, {31, 52}) == "R3 on 3 at 75");
}

TEST_CASE("R4: a row has the controls of its receives and no others") {
  RowsByTile rows = rows_at(unicast, {31});
  REQUIRE(rows[2] == std::vector<std::uint32_t>{0x64000000, 0x6403c640, 0x61299000, delay(21), row_end});
  std::string expected;
  SECTION("another source") { rows[2][0] += 1, expected = "R4 on 2 at 1"; }
  SECTION("the mux is left on") { rows[2][1] = delay(16), expected = "R4 on 2 at 17"; }
  SECTION("another address") { rows[2][2] += 1, expected = "R4 on 2 at 55"; }
  SECTION("a late pointer") { rows[2][2] += 1 << 19, expected = "R4 on 2 at 55"; }
  SECTION("a control on an idle tile") { rows[7] = {0x64004640, row_end}, expected = "R4 on 7 at 2"; }
  CHECK(verdict(unicast, program_of(rows)) == expected);
}

TEST_CASE("R5: a paired receive's controls share no cycle") {
  const Phase phase{0, {transfer(0, at_a, {2, 3}, at_b, 128, Width::paired64), transfer(4, at_a, {2}, at_c, 16)}};
  CHECK(verdict_at(phase, {31, 145}) == "valid");
  CHECK(verdict_moved(phase, {31, 145}, 144) == "R5 on 2 at 118");
  CHECK(verdict_moved(phase, {31, 145}, 91) == "R3 on 2 at 119");
}

TEST_CASE("R6: a send's first two cycles are clear") {
  const Phase phase{0, {transfer(0, at_a, {2}, at_b, 16), transfer(2, at_c, {4}, at_b, 16)}};
  CHECK(verdict_at(phase, {31, 53}) == "valid");
  CHECK(verdict_at(phase, {31, 56}) == "valid");
  CHECK(verdict_at(phase, {31, 55}) == "R6 on 2 at 55");
  RowsByTile rows = rows_at(phase, {31, 56});
  rows[2] = {delay(54), send(16, at_c, 1), row_end};
  CHECK(verdict(phase, program_of(rows)) == "R6 on 2 at 55");
}

TEST_CASE("R7: an element is not read while it is written or settles") {
  const Phase phase{0, {transfer(0, at_a, {2}, at_b, 16), transfer(2, at_b + 0x3ff0, {4}, at_b, 16)}};
  CHECK(verdict_at(phase, {31, 76}) == "valid");
  CHECK(verdict_at(phase, {31, 75}) == "R7 on 2 at 75");
  CHECK(verdict_at(phase, {31, 39}) == "valid");
  CHECK(verdict_at(phase, {31, 40}) == "R7 on 2 at 55");
}

TEST_CASE("R8: accesses to a byte keep the listed order") {
  const Transfer write = transfer(0, at_a, {2}, at_b, 16);
  const Transfer read = transfer(2, at_b + 60, {4}, at_b, 16);
  CHECK(verdict_at({0, {write, read}}, {31, 76}) == "valid");
  CHECK(verdict_at({0, {write, read}}, {31, 39}) == "R8 on 2 at 39");
  CHECK(verdict_at({0, {read, write}}, {39, 31}) == "valid");
  // A shorter read, which ends before the written bytes, does not hide the longer one.
  const Transfer wide_read = transfer(2, at_b - 64, {6}, at_c, 32);
  CHECK(verdict_at({0, {write, wide_read, transfer(2, at_b - 60, {8}, at_c, 2)}}, {300, 100, 200}) == "R8 on 2 at 100");
  CHECK(verdict_at({0, {read, write}}, {76, 31}) == "R8 on 2 at 55");
  CHECK(verdict_at({0, {transfer(4, at_a, {2}, at_b + 60, 16), write}}, {43, 31}) == "R8 on 2 at 55");
  CHECK(verdict_at({0, {transfer(4, at_a, {2}, at_b + 64, 16), write}}, {43, 31}) == "valid");
}

TEST_CASE("R9: a row outlasts its last write, and a loan of its lane") {
  RowsByTile rows = rows_at(unicast, {31});
  rows[2][3] = delay(20);
  CHECK(verdict(unicast, program_of(rows)) == "R9 on 2 at 75");
  const Phase paired{0, {transfer(0, at_a, {2, 3}, at_b, 128, Width::paired64)}};
  rows = rows_at(paired, {31});
  rows[1][0] = delay(94);
  CHECK(verdict(paired, program_of(rows)) == "R9 on 1 at 94");
}

TEST_CASE("R10: rows are made of whole, aligned instructions") {
  const Phase phase{0, {transfer(0, at_a, {2}, at_b, 54)}};
  RowsByTile rows = rows_at(phase, {31});
  REQUIRE(rows[2] == std::vector<std::uint32_t>{0x64000000, delay(53), 0xf7600000, 0x19019000, row_end});
  std::string expected;
  SECTION("as encoded") { expected = "valid"; }
  SECTION("sendpicp at an odd word") {
    rows[2] = {0x64000000, delay(1), delay(52), 0xf7600000, 0x19019000, row_end};
    expected = "R10 on 2 at 54";
  }
  SECTION("no return") { rows[0].pop_back(), expected = "R10 on 0 at 85"; }
  SECTION("words after the return") { rows[0].push_back(row_end), expected = "R10 on 0 at 85"; }
  SECTION("no such instruction") { rows[0][1] = 0x12345678, expected = "R10 on 0 at 31"; }
  SECTION("a pause inside a send") {
    rows[0] = {delay(31), send(53, at_a, 1), delay(1), 0x70000001, row_end};
    expected = "R10 on 0 at 85";
  }
  CHECK(verdict(phase, program_of(rows)) == expected);
}

TEST_CASE("each transfer is sent once, whole and in its mode") {
  RowsByTile rows = rows_at(unicast, {31});
  std::string expected = "delivery on 0 at 31";
  SECTION("too short") { rows[0][1] = send(15, at_a, 1); }
  SECTION("from elsewhere") { rows[0][1] = send(16, at_a - 4, 1); }
  SECTION("the wrong way") { rows[0][1] = send(16, at_a, 2); }
  SECTION("not at all") { rows[0] = {delay(31), row_end}; }
  SECTION("twice") { rows[0].insert(rows[0].end() - 1, send(16, at_a, 1)), expected = "delivery on 0 at 47"; }
  CHECK(verdict(unicast, program_of(rows)) == expected);
}

TEST_CASE("sends of one span are told apart by who listens, in any order") {
  const Phase phase{
      0,
      {transfer(0, at_a, {2}, at_b, 16), transfer(0, at_a, {2}, at_c, 16), transfer(0, at_a, {2, 4}, at_b + 64, 16)}};
  std::vector<Cycle> starts{100, 116, 200};
  do {
    CHECK(verdict_at(phase, starts) == "valid");
  } while (std::ranges::next_permutation(starts).found);
}

TEST_CASE("what a file says of its rows must be true") {
  Program program = schedule_phase(unicast).program;
  std::string expected;
  SECTION("the horizon") { program.horizon_cycles = 75, expected = "claim on 2 at 76"; }
  SECTION("a start") { program.send_starts = {32}, expected = "claim on 0 at 31"; }
  SECTION("a row too many") { program.rows.append(std::vector{row_end}), expected = "R10 on 0 at 0"; }
  CHECK(verdict(unicast, program) == expected);
}

}  // namespace
}  // namespace gpuperf::exch::fixtures
