#pragma once

// Filling operands and inspecting results, for the checker and the timer. The same code runs on the CPU and on a GPU,
// and shares nothing with the kernels that it checks. Work comes in runs of adjacent elements; `lanes` threads share
// one.

#include "kernels/gemm/check/expectation.hpp"

namespace gpuperf::kernels {

constexpr i64 run_elements = 2048;

/// Each byte of what must be neither read nor written. It makes a NaN in every element type.
constexpr unsigned char poison_byte = 0xFF;

/// Of a number below 2^16.
GPUPERF_DEVICE constexpr int count_ones(u32 bits) {
  bits -= bits >> 1 & 0x5555U;
  bits = (bits & 0x3333U) + (bits >> 2 & 0x3333U);
  bits = (bits + (bits >> 4)) & 0x0F0FU;
  return static_cast<int>((bits + (bits >> 8)) & 0x1FU);
}

/// An exponent for each index, from 0 to the number of bits in `levels`, which is below 2^9. For each such bit, the two
/// halves of every aligned block of twice its value differ by one, and a hash says which is the larger. So neighbours
/// never share their largest exponent, whether they are rows or tiles.
GPUPERF_DEVICE constexpr int hashed_exponent(u64 salt, i64 index, u32 levels) {
  return count_ones(static_cast<u32>(scramble(salt + (index >> 9)) ^ index) & levels);
}

/// Turns a row or column number into a part of an index into a table, and a power of two to multiply by.
struct PatternAxis {
  u64 salt;
  i64 classes;       ///< A power of two, or 0 to use the number itself, with no scale.
  i64 rare_classes;  ///< The first so many occur in only one group of 23, each in another.
  i64 step;
  u32 scale_levels;
  bool is_broadcast;  ///< All batch entries are one matrix.

  /// Neighbours always differ in class, and each group of `classes` starts at a random one.
  GPUPERF_DEVICE i64 offset(i64 index, i64 batch) const {
    if (classes == 0) return index * step;
    const i64 entry = is_broadcast ? 0 : batch;
    const u64 start = scramble(salt + (entry << 31) + (index & -classes));
    const auto drawn = static_cast<i64>((start + index) & (classes - 1));
    const bool is_left_out = drawn < rare_classes && (index / classes + entry) % 23 != 5 * drawn;
    return (is_left_out ? drawn + classes / 2 : drawn) * step;
  }

  /// An even entry is twice as large as the next, and each such pair has hashes of its own.
  GPUPERF_DEVICE int exponent(i64 index, i64 batch) const {
    if (classes == 0) return 0;
    const i64 entry = is_broadcast ? 0 : batch;
    return hashed_exponent(~salt + (entry >> 1 << 31), index, scale_levels) + static_cast<int>(~entry & 1);
  }
};

struct PatternedMatrix {
  void* first;
  i64 ld;
  i64 stride;
  i64 rows;
  i64 columns;
  i64 batch;
  PatternAxis row_axis;
  PatternAxis column_axis;
  int parts;  ///< 2 for complex elements, whose table holds both parts in turn.

  GPUPERF_DEVICE i64 runs() const { return ceil_div(rows, run_elements) * columns * batch; }

  /// Calls `visit` with each element or part of one, its index in the table, its scale and its row.
  template <class Element, class Visit>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Visit visit) const {
    const i64 runs_per_column = ceil_div(rows, run_elements);
    const i64 column = run / runs_per_column % columns;
    const i64 entry = run / runs_per_column / columns;
    const i64 first_row = run % runs_per_column * run_elements;
    const i64 column_offset = column_axis.offset(column, entry);
    const int column_exponent = column_axis.exponent(column, entry);
    Element* elements = static_cast<Element*>(first) + (entry * stride + column * ld) * parts;
    for (i64 row = first_row + lane; row < smaller(rows, first_row + run_elements); row += lanes) {
      const i64 index = row_axis.offset(row, entry) + column_offset;
      const auto scale = static_cast<double>(1 << (row_axis.exponent(row, entry) + column_exponent));
      for (int part = 0; part < parts; ++part) visit(elements[row * parts + part], index * parts + part, scale, row);
    }
  }
};

/// What a pass over memory found.
struct Tally {
  u64 faults;
  u64 last_fault_address;
  double squared_error;  ///< With each element's scale divided out.
  u64 checksum;

  GPUPERF_DEVICE void add_fault(const void* address) {
    ++faults;
    last_fault_address = larger(last_fault_address, reinterpret_cast<u64>(address));
  }
};

// The passes. `Codec` has Element, poison(), widen(), narrow() and let_next_kernel_run_ahead().

/// Copies each element from a table, and scales it. Scales are 1 or more, so no bit is lost.
struct FillFromTable {
  PatternedMatrix matrix;
  const void* table;

  GPUPERF_DEVICE i64 runs() const { return matrix.runs(); }

  template <class Codec>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Tally& /*tally*/) const {
    using Element = typename Codec::Element;
    const auto* values = static_cast<const Element*>(table);
    matrix.visit_run<Element>(run, lane, lanes, [&](Element& element, i64 index, double scale, i64 /*row*/) {
      element = Codec::narrow(Codec::widen(values[index]) * scale);
    });
  }
};

/// Compares each element with a table, and poisons it.
struct InspectResult {
  PatternedMatrix matrix;
  const Expectation* table;
  const void* bias;  ///< May be null.
  EpilogueBound epilogue;

  GPUPERF_DEVICE i64 runs() const { return matrix.runs(); }

  template <class Codec>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Tally& tally) const {
    using Element = typename Codec::Element;
    matrix.visit_run<Element>(run, lane, lanes, [&](Element& element, i64 index, double scale, i64 row) {
      const auto [expected, tolerance] =
          epilogue.after({table[index].value * scale, table[index].tolerance * scale},
                         bias ? Codec::widen(static_cast<const Element*>(bias)[row]) : 0);
      const double found = Codec::widen(element);
      const double error = found - expected;
      const bool both_nan = found != found && expected != expected;  // NOLINT(misc-redundant-expression)
      if (error <= tolerance && -error <= tolerance) {
        if (error != 0) tally.squared_error += error * error / (scale * scale);
      } else if (found != Codec::widen(Codec::narrow(expected)) && !both_nan) {
        tally.add_fault(&element);
      }
      element = Codec::poison();
    });
  }
};

/// Finds whatever is not poison, and poisons it.
struct InspectPoison {
  u64* words;
  i64 count;

  GPUPERF_DEVICE i64 runs() const { return ceil_div(count, run_elements); }

  template <class Codec>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Tally& tally) const {
    for (i64 i = run * run_elements + lane; i < smaller(count, (run + 1) * run_elements); i += lanes) {
      if (words[i] == ~u64{0}) continue;
      tally.add_fault(words + i);
      words[i] = ~u64{0};
    }
  }
};

/// Sums a hash of each word and its place.
struct TakeChecksum {
  const u64* words;
  i64 count;

  GPUPERF_DEVICE i64 runs() const { return ceil_div(count, run_elements); }

  template <class Codec>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Tally& tally) const {
    for (i64 i = run * run_elements + lane; i < smaller(count, (run + 1) * run_elements); i += lanes) {
      tally.checksum += scramble(words[i] + static_cast<u64>(i) * 0xD1B54A32D192ED03ULL);
    }
  }
};

/// Plays the call ahead in a chain, which delivers its results at the last moment: the elements are poison while the
/// next kernel may already run, and get their values back at the end. A kernel that reads or writes one of them before
/// it has waited for its predecessor gives a wrong result.
struct DeliverLate {
  static constexpr int count = 7;
  void*
      elements[count];  ///< They need not differ. Each is the upper 16 bits of a number, which alone can make it a NaN.

  GPUPERF_DEVICE static i64 runs() { return 1; }

  template <class Codec>
  GPUPERF_DEVICE void visit_run(i64 /*run*/, int lane, int /*lanes*/, Tally& /*tally*/) const {
    if (lane != 0) return;
    u16 values[count];
    for (int i = 0; i < count; ++i) values[i] = *static_cast<u16*>(elements[i]);
    for (void* element : elements) *static_cast<u16*>(element) = 0xFFFF;
    Codec::let_next_kernel_run_ahead();
    for (int i = 0; i < count; ++i) *static_cast<u16*>(elements[i]) = values[i];
  }
};

/// Uniform in [-1, 1), with all of f32's bits. A GPU's power, and so its clock, depends on the data.
GPUPERF_DEVICE double uniform_value(u64 counter) {
  return static_cast<double>(static_cast<i64>(scramble(counter))) * 0x1p-63;
}

struct FillUniform {
  void* first;
  i64 count;

  GPUPERF_DEVICE i64 runs() const { return ceil_div(count, run_elements); }

  template <class Codec>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Tally& /*tally*/) const {
    for (i64 i = run * run_elements + lane; i < smaller(count, (run + 1) * run_elements); i += lanes) {
      static_cast<typename Codec::Element*>(first)[i] = Codec::narrow(uniform_value(i));
    }
  }
};

template <class Pass>
struct PassArguments {
  Pass pass;
  Tally* tally;
};

}  // namespace gpuperf::kernels
