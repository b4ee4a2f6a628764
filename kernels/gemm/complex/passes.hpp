#pragma once

// The passes on each side of the real product that stands for a complex one; lib/gemm/families/complex/real_form.hpp
// explains it. The same code runs on the CPU and on a GPU. Work comes in runs of adjacent elements, and `lanes` threads
// share one.

#include "kernels/gemm/arguments.hpp"

namespace gpuperf::kernels {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real real;
  Real imaginary;
};

/// The part of a stored column that one team visits.
struct ColumnRun {
  i64 entry;
  i64 column;
  i64 first_row;
  i64 end_row;
};

/// The extent of a complex matrix as it is stored.
struct StoredExtent {
  static constexpr i64 run_rows = 256;
  i64 rows;
  i64 columns;
  i64 entries;

  GPUPERF_DEVICE i64 runs() const { return ceil_div(rows, run_rows) * columns * entries; }

  GPUPERF_DEVICE ColumnRun run(i64 index) const {
    const i64 runs_per_column = ceil_div(rows, run_rows);
    const i64 column = index / runs_per_column;
    const i64 first_row = (index - column * runs_per_column) * run_rows;
    return {column / columns, column % columns, first_row, smaller(rows, first_row + run_rows)};
  }
};

template <class Element>
GPUPERF_DEVICE Element* column_of(const Matrix& matrix, bool by_pointers, i64 entry, i64 column) {
  void* address = const_cast<void*>(matrix.address);
  return (by_pointers ? static_cast<Element**>(address)[entry]
                      : static_cast<Element*>(address) + entry * matrix.stride) +
         column * matrix.ld;
}

/// A complex input, and its real form in the workspace.
struct ExpandedOperand {
  Matrix given;
  Matrix real;
  StoredExtent extent;  ///< Empty if the product reads the given matrix itself.
  bool is_transposed;
  bool is_conjugated;
};

/// Writes the real forms of A and B.
struct ExpandOperands {
  ExpandedOperand a;
  ExpandedOperand b;
  bool pointer_batches;

  GPUPERF_DEVICE i64 runs() const { return a.extent.runs() + b.extent.runs(); }

  template <class Real>
  GPUPERF_DEVICE void visit_run(i64 index, int lane, int lanes) const {
    if (index < a.extent.runs()) return expand_a<Real>(a.extent.run(index), lane, lanes);
    separate_b<Real>(b.extent.run(index - a.extent.runs()), lane, lanes);
  }

 private:
  /// x + iy becomes the block (x, -y; y, x). A conjugate B negates the column that meets its imaginary parts.
  template <class Real>
  GPUPERF_DEVICE void expand_a(ColumnRun run, int lane, int lanes) const {
    const auto* from = column_of<const Complex<Real>>(a.given, pointer_batches, run.entry, run.column);
    auto* left = reinterpret_cast<Complex<Real>*>(column_of<Real>(a.real, false, run.entry, 2 * run.column));
    auto* right = left + a.real.ld / 2;
    const Real sign = b.is_conjugated ? -1 : 1;
    for (i64 row = run.first_row + lane; row < run.end_row; row += lanes) {
      const Complex<Real> element = from[row];
      const Real x = element.real;
      const Real y = a.is_conjugated ? -element.imaginary : element.imaginary;
      left[row] = {x, a.is_transposed ? -sign * y : y};
      right[row] = {a.is_transposed ? y : -sign * y, sign * x};
    }
  }

  /// The two parts of an element must be neighbours along k.
  template <class Real>
  GPUPERF_DEVICE void separate_b(ColumnRun run, int lane, int lanes) const {
    const auto* from = column_of<const Complex<Real>>(b.given, pointer_batches, run.entry, run.column);
    Real* to = column_of<Real>(b.real, false, run.entry, b.is_transposed ? 2 * run.column : run.column);
    const i64 row_step = b.is_transposed ? 1 : 2;
    const i64 part_step = b.is_transposed ? b.real.ld : 1;
    for (i64 row = run.first_row + lane; row < run.end_row; row += lanes) {
      const Complex<Real> element = from[row];
      to[row * row_step] = element.real;
      to[row * row_step + part_step] = element.imaginary;
    }
  }
};

struct ComplexScalar {
  double real;
  double imaginary;
  const void* address;  ///< If not null, it holds the value.

  template <class Real>
  GPUPERF_DEVICE Complex<Real> value() const {
    if (address != nullptr) return *static_cast<const Complex<Real>*>(address);
    return {static_cast<Real>(real), static_cast<Real>(imaginary)};
  }
};

/// D = alpha product + beta C. The product or C may be D.
struct ScaleProduct {
  Matrix product;
  Matrix c;
  Matrix d;
  StoredExtent extent;
  ComplexScalar alpha;
  ComplexScalar beta;
  bool pointer_batches;  ///< Of C and D.

  GPUPERF_DEVICE i64 runs() const { return extent.runs(); }

  template <class Real>
  GPUPERF_DEVICE void visit_run(i64 index, int lane, int lanes) const {
    const ColumnRun run = extent.run(index);
    const Term<Real> of_product = term<Real>(alpha, product, false, run);
    const Term<Real> of_c = term<Real>(beta, c, pointer_batches, run);
    auto* to = column_of<Complex<Real>>(d, pointer_batches, run.entry, run.column);
    for (i64 row = run.first_row + lane; row < run.end_row; row += lanes) {
      if (of_product.column == nullptr || of_c.column == nullptr) {
        to[row] = of_product.column != nullptr ? of_product.at(row) : of_c.at(row);
      } else {
        const Complex<Real> first = of_product.at(row);
        const Complex<Real> second = of_c.at(row);
        to[row] = {first.real + second.real, first.imaginary + second.imaginary};
      }
    }
  }

 private:
  template <class Real>
  struct Term {
    Complex<Real> factor;
    const Complex<Real>* column;  ///< Null if the factor is 0, which as in BLAS hides even a NaN.

    GPUPERF_DEVICE Complex<Real> at(i64 row) const {
      if (column == nullptr) return {0, 0};
      const auto [x, y] = column[row];
      // A real factor must not turn an infinite part into a NaN in the other.
      if (factor.imaginary == 0) return {factor.real * x, factor.real * y};
      return {factor.real * x - factor.imaginary * y, factor.real * y + factor.imaginary * x};
    }
  };

  template <class Real>
  GPUPERF_DEVICE static Term<Real> term(const ComplexScalar& scalar, const Matrix& matrix, bool by_pointers,
                                        ColumnRun run) {
    const Complex<Real> factor = scalar.value<Real>();
    if (factor.real == 0 && factor.imaginary == 0) return {factor, nullptr};
    return {factor, column_of<const Complex<Real>>(matrix, by_pointers, run.entry, run.column)};
  }
};

}  // namespace gpuperf::kernels
