#pragma once

// Passes, as in patterns.hpp, that make realistic operands to time on and fetch a sample of them. Every element is
// drawn on its own. A line is a row of op(A) or a column of op(B).

#include "kernels/gemm/check/patterns.hpp"

namespace gpuperf::kernels {

/// docs/checking.md defines each.
enum class Distribution : unsigned char {
  uniform,
  normal,
  gelu,
  softmax,
  row_scales,
  tiny,
  gaussian,
  dft,
  wide,
  table
};

/// The cosine of a fraction of a full turn.
GPUPERF_DEVICE double cosine_of_turns(double turns) {
#if defined(__CUDACC__) || defined(__HIP__)
  // Adds what rounding pi leaves of a zero on the host, and in NumPy. cos() itself would need a stack.
  const double cosine = cospi(2 * turns);
  return cosine == 0 ? 0x1.1a62633145c07p-54 : cosine;
#else
  return cos(6.283185307179586 * turns);
#endif
}

/// By Box and Muller's method.
GPUPERF_DEVICE double normal_value(u64 counter) {
  const u64 bits = scramble(counter);
  const double radius = sqrt(-2 * log((static_cast<double>(bits >> 32) + 0.5) * 0x1p-32));
  return radius * cosine_of_turns(static_cast<double>(bits & 0xFFFFFFFFU) * 0x1p-32);
}

/// An operand's values, wherever they are stored.
struct DrawnOperand {
  Distribution distribution;
  u64 seed;
  i64 lines;
  i64 depth;
  i64 entries;
  double* softmax_sums;  ///< [entry][line]

  GPUPERF_DEVICE u64 stream_of(i64 entry, i64 line) const { return scramble(seed + (entry << 31) + line); }

  GPUPERF_DEVICE static double exp_of_logit(u64 stream, i64 k) { return exp(8 * normal_value(stream + k)); }

  /// Between two of an entry's random points in the unit square.
  GPUPERF_DEVICE double squared_distance(i64 entry, i64 first, i64 second) const {
    const u64 points = stream_of(entry, 0);
    const double across = (uniform_value(points + 2 * first) - uniform_value(points + 2 * second)) / 2;
    const double down = (uniform_value(points + 2 * first + 1) - uniform_value(points + 2 * second + 1)) / 2;
    return across * across + down * down;
  }

  GPUPERF_DEVICE double value(i64 entry, i64 line, i64 k) const {
    const u64 stream = stream_of(entry, line);
    if (distribution == Distribution::uniform) return uniform_value(stream + k);
    if (distribution == Distribution::softmax) return exp_of_logit(stream, k) / softmax_sums[entry * lines + line];
    if (distribution == Distribution::gaussian) return exp(-50 * squared_distance(entry, line, k));
    if (distribution == Distribution::dft)
      return cosine_of_turns(static_cast<double>(line * k % depth) / static_cast<double>(depth));
    const double normal = normal_value(stream + k);
    if (distribution == Distribution::gelu) return 1.5 * normal * erfc(-3 * normal / sqrt(2.0));
    if (distribution == Distribution::row_scales) return normal * exp(8 * log(10.0) * uniform_value(~stream));
    if (distribution == Distribution::tiny) return normal * 1e-20;
    if (distribution == Distribution::wide) return (scramble(~stream - k) % 2 == 0 ? 1 : -1) * exp(8 * normal);
    return normal;
  }
};

/// Each lane adds up a line in order, so that the data has the same bits every time.
struct SumSoftmax {
  static constexpr i64 lines_per_run = 32;
  static constexpr i64 most_terms = 1 << 18;  ///< More would keep a lane busy for seconds.
  DrawnOperand operand;

  GPUPERF_DEVICE i64 runs() const { return ceil_div(operand.entries * operand.lines, lines_per_run); }

  template <class Codec>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Tally& /*tally*/) const {
    const i64 end = smaller(operand.entries * operand.lines, (run + 1) * lines_per_run);
    for (i64 i = run * lines_per_run + lane; i < end; i += lanes) {
      const u64 stream = operand.stream_of(i / operand.lines, i % operand.lines);
      double sum = 0;
      for (i64 k = 0; k < smaller(operand.depth, most_terms); ++k) sum += DrawnOperand::exp_of_logit(stream, k);
      operand.softmax_sums[i] = sum;
    }
  }
};

/// Distances in elements.
struct OperandSteps {
  i64 entry;
  i64 line;
  i64 k;
};

/// Draws each element, or copies it from a table.
struct FillOperand {
  DrawnOperand operand;
  void* first;
  OperandSteps steps;
  const void* table;
  OperandSteps table_steps;

  GPUPERF_DEVICE i64 count() const { return operand.entries * operand.lines * operand.depth; }
  GPUPERF_DEVICE i64 runs() const { return ceil_div(count(), run_elements); }

  template <class Codec>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Tally& /*tally*/) const {
    using Element = typename Codec::Element;
    for (i64 i = run * run_elements + lane; i < smaller(count(), (run + 1) * run_elements); i += lanes) {
      const i64 entry = i / (operand.lines * operand.depth);
      const bool is_along_k = steps.k <= steps.line;  // in the order of memory
      const i64 line = (is_along_k ? i / operand.depth : i) % operand.lines;
      const i64 k = (is_along_k ? i : i / operand.lines) % operand.depth;
      static_cast<Element*>(first)[entry * steps.entry + line * steps.line + k * steps.k] =
          operand.distribution == Distribution::table
              ? static_cast<const Element*>(
                    table)[entry * table_steps.entry + line * table_steps.line + k * table_steps.k]
              : Codec::narrow(operand.value(entry, line, k));
    }
  }
};

/// `count` of `size` indices, in order: the first, the last, and one at random from each equal share between.
struct SampledAxis {
  i64 count;
  i64 size;
  i64 step;

  GPUPERF_DEVICE i64 index(i64 i) const {
    if (i == count - 1) return size - 1;
    if (i == 0 || count == size) return i;
    const i64 share_start = i * size / count;
    return share_start + static_cast<i64>(scramble(i + size) % ((i + 1) * size / count - share_start));
  }
};

/// Copies the elements where sampled rows and columns cross, as [row][column][part].
struct GatherSample {
  const void* first;
  SampledAxis rows;
  SampledAxis columns;
  int parts;
  double* sample;

  GPUPERF_DEVICE i64 runs() const { return ceil_div(rows.count * columns.count, run_elements); }

  template <class Codec>
  GPUPERF_DEVICE void visit_run(i64 run, int lane, int lanes, Tally& /*tally*/) const {
    const i64 end = smaller(rows.count * columns.count, (run + 1) * run_elements);
    for (i64 i = run * run_elements + lane; i < end; i += lanes) {
      const i64 offset = rows.index(i / columns.count) * rows.step + columns.index(i % columns.count) * columns.step;
      const auto* element = static_cast<const typename Codec::Element*>(first) + offset * parts;
      for (int part = 0; part < parts; ++part) sample[i * parts + part] = Codec::widen(element[part]);
    }
  }
};

}  // namespace gpuperf::kernels
