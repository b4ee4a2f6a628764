#pragma once

// Filling operands and inspecting results, for the checker and the timer. The same code runs on the CPU and on a GPU,
// and shares nothing with the kernels that it checks. Work comes in runs of adjacent elements; `lanes` threads share
// one.

#include "kernels/common/types.hpp"

namespace gpuperf::kernels {

constexpr i64 run_elements = 2048;

/// Each byte of what must be neither read nor written. It makes a NaN in every element type.
constexpr unsigned char poison_byte = 0xFF;

/// Turns a row or column number into a part of an index into a table.
struct PatternAxis {
  u64 salt;
  u64 salt_per_batch;  ///< 0 if all batch entries are one matrix.
  i64 classes;         ///< A power of two, or 0 to use the number itself.
  i64 step;

  /// Neighbours always differ in class, and each group of `classes` starts at a random one.
  GPUPERF_DEVICE i64 offset(i64 index, i64 batch) const {
    if (classes == 0) return index * step;
    const u64 start = scramble(salt + batch * salt_per_batch + (index & -classes));
    return static_cast<i64>((start + index) & (classes - 1)) * step;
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

  GPUPERF_DEVICE i64 runs() const { return ceil_div(rows, run_elements) * columns * batch; }

  /// Calls `visit` with each element and its index in the table.
  template <class Element, class Visit>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Visit visit) const {
    const i64 runs_per_column = ceil_div(rows, run_elements);
    const i64 column = run / runs_per_column % columns;
    const i64 entry = run / runs_per_column / columns;
    const i64 first_row = run % runs_per_column * run_elements;
    const i64 column_offset = column_axis.offset(column, entry);
    Element* elements = static_cast<Element*>(first) + entry * stride + column * ld;
    for (i64 row = first_row + lane; row < smaller(rows, first_row + run_elements); row += lanes) {
      visit(elements[row], row_axis.offset(row, entry) + column_offset);
    }
  }
};

struct Expectation {
  double value;
  double tolerance;
};

/// What a pass over memory found.
struct Tally {
  u64 faults;
  u64 last_fault_address;
  double squared_error;

  GPUPERF_DEVICE void add_fault(const void* address) {
    ++faults;
    last_fault_address = larger(last_fault_address, reinterpret_cast<u64>(address));
  }
};

// The passes. `Codec` has Element, poison(), widen() and narrow().

/// Copies each element from a table.
struct FillFromTable {
  PatternedMatrix matrix;
  const void* table;

  GPUPERF_DEVICE i64 runs() const { return matrix.runs(); }

  template <class Codec>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Tally& /*tally*/) const {
    using Element = typename Codec::Element;
    const auto* values = static_cast<const Element*>(table);
    matrix.visit_run<Element>(run, lane, lanes, [&](Element& element, i64 index) { element = values[index]; });
  }
};

/// Compares each element with a table, and poisons it.
struct InspectResult {
  PatternedMatrix matrix;
  const Expectation* table;

  GPUPERF_DEVICE i64 runs() const { return matrix.runs(); }

  template <class Codec>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Tally& tally) const {
    using Element = typename Codec::Element;
    matrix.visit_run<Element>(run, lane, lanes, [&](Element& element, i64 index) {
      const Expectation expected = table[index];
      const double found = Codec::widen(element);
      const double error = found - expected.value;
      const bool both_nan = found != found && expected.value != expected.value;  // NOLINT(misc-redundant-expression)
      if (error <= expected.tolerance && -error <= expected.tolerance) {
        tally.squared_error += error * error;
      } else if (found != expected.value && !both_nan) {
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
