// The vector code that only small products use. It is included after region_kernels.hpp, and needs masked access.

template <class Vector, class Sum>
[[gnu::always_inline]] inline Vector load_first(const Sum* from, Index count) {
  Vector vector;
  PartialAccess::load_first_bytes(vector, from, count * sizeof(Sum));
  return vector;
}

/// Leaves the total of each vector in one lane, in order from the first: a transposition that adds as it goes.
template <std::size_t count, std::size_t bit = 1, class Vector>
[[gnu::always_inline]] inline void add_up_each(Vector* vectors) {
  constexpr auto every_lane = std::make_index_sequence<sizeof(Vector) / sizeof(vectors[0][0])>();
  if constexpr (bit < every_lane.size()) {
    constexpr std::size_t pairs = (count + 1) / 2;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < pairs; ++i) {
      const Vector x = vectors[2 * i];
      const Vector y = vectors[std::min(2 * i + 1, count - 1)];
      vectors[i] = alternate_pieces<bit, 0>(x, y, every_lane) + alternate_pieces<bit, 1>(x, y, every_lane);
    }
    add_up_each<pairs, 2 * bit>(vectors);
  }
}

template <Index rows, Index columns, Index height, class Sum>
[[gnu::always_inline]] inline void add_dots(Sums<Sum>* sums, const Tile<Sum>& tile, const Sum* a, const Sum* b,
                                            bool is_partial, Index bytes) {
  Sums<Sum> rows_of_a[rows];
#pragma GCC unroll 4
  for (Index i = 0; i < rows; ++i) rows_of_a[i] = load_up_to(a + i * tile.a_step, is_partial, bytes);
#pragma GCC unroll 4
  for (Index j = 0; j < columns; ++j) {
    const Sums<Sum> column_of_b = load_up_to(b + j * tile.b_column_step, is_partial, bytes);
#pragma GCC unroll 4
    for (Index i = 0; i < rows; ++i) sums[j * height + i] += rows_of_a[i] * column_of_b;
  }
}

/// Stores the columns from `j` on. They begin `height` lanes apart in `totals`.
template <Index rows, Index columns, Index height, Index j = 0, class Sum, std::size_t... lane>
[[gnu::always_inline]] inline void store_dots(const Sums<Sum>* totals, const Tile<Sum>& tile, const Sum* c, Sum* d,
                                              std::index_sequence<lane...> lanes_of_column) {
  if constexpr (j < columns) {
    const Sums<Sum> total = totals[j * height / lanes<Sum>] * tile.alpha;
    VectorOf<Sum, sizeof...(lane)> result = __builtin_shufflevector(total, total, (j * height % lanes<Sum> + lane)...);
    if (tile.beta != 0) result += load_first<decltype(result)>(c + j * tile.c_step, rows) * tile.beta;
    PartialAccess::store_first_bytes(d + j * tile.d_step, result, rows * sizeof(Sum));
    store_dots<rows, columns, height, j + 1>(totals, tile, c, d, lanes_of_column);
  }
}

template <class Sum, Index rows, Index columns>
void multiply_by_dots(const Tile<Sum>& tile, const Sum* a, const Sum* b, const Sum* c, Sum* d) {
  constexpr Index width = lanes<Sum>;
  constexpr Index height = std::bit_ceil(std::size_t{rows});
  constexpr Index count = height * columns;
  Sums<Sum> sums[count];
#pragma GCC unroll 16
  for (Index t = 0; t < count; ++t) sums[t] = Sums<Sum>{};
  Index left = tile.depth;
  for (; left > width; left -= width, advance(a, width), advance(b, width))
    add_dots<rows, columns, height>(sums, tile, a, b, false, 0);
  add_dots<rows, columns, height>(sums, tile, a, b, true, left * sizeof(Sum));
  add_up_each<count>(sums);
  const Tile<Sum> unchanging = tile;  // For all that the compiler knows, a store could change the original.
  store_dots<rows, columns, height>(sums, unchanging, c, d, std::make_index_sequence<std::max(height, width / 4)>());
}

template <class Sum, Index side>
[[gnu::always_inline]] inline void transpose_square(const Tile<Sum>& tile, const Sum* a, const Sum* c, Sum* d,
                                                    Index rows, Index columns) {
  using Vector = VectorOf<Sum, side>;
  Vector square[side];
#pragma GCC unroll 16
  for (Index i = 0; i < side; ++i, advance(a, tile.a_step))
    square[i] = i < rows ? load_first<Vector>(a, columns) : Vector{};
  transpose<side>(square);
  if (c != nullptr) {
#pragma GCC unroll 16
    for (Index j = 0; j < side; ++j, advance(c, tile.c_step)) {
      if (j < columns) square[j] += load_first<Vector>(c, rows) * tile.beta;
    }
  }
#pragma GCC unroll 16
  for (Index j = 0; j < side; ++j, advance(d, tile.d_step)) {
    if (j < columns) PartialAccess::store_first_bytes(d, square[j], rows * sizeof(Sum));
  }
}

template <class Sum, Index side>
void transpose_tile(const Tile<Sum>& tile, const Sum* a, const Sum* /*b*/, const Sum* c, Sum* d) {
  const Tile<Sum> t = tile;  // No store can change a copy.
  const bool adds_c = t.beta != 0;
  for (Index top = 0; top < t.rows; top += side) {
    const Index rows = std::min(side, t.rows - top);
    for (Index left = 0; left < t.columns; left += side) {
      const Sum* from = a + top * t.a_step + left;
      Sum* to = d + top + left * t.d_step;
      const Index columns = std::min(side, t.columns - left);
      if (rows == side && columns == side && !adds_c) {
        transpose_square<Sum, side>(t, from, nullptr, to, side, side);
      } else {
        transpose_square<Sum, side>(t, from, adds_c ? c + top + left * t.c_step : nullptr, to, rows, columns);
      }
    }
  }
}

/// Squares would be mostly empty, so this goes element by element, the long way.
template <class Sum>
void transpose_thin_tile(const Tile<Sum>& tile, const Sum* a, const Sum* /*b*/, const Sum* c, Sum* d) {
  const auto the_long_way = [&](auto view) { return tile.rows >= tile.columns ? view : view.transposed(); };
  const View from = the_long_way(View<const Sum>{a, tile.a_step, 1});
  const View old = the_long_way(View<const Sum>{c, 1, tile.c_step});
  const View to = the_long_way(View<Sum>{d, 1, tile.d_step});
  const Index length = std::max(tile.rows, tile.columns);
  const Index breadth = std::min(tile.rows, tile.columns);
  const Sum beta = tile.beta;
  for (Index j = 0; j < breadth; ++j) {
    if (beta == 0) {
#pragma GCC unroll 4
      for (Index i = 0; i < length; ++i) *to.from(i, j).data = *from.from(i, j).data;
    } else {
      for (Index i = 0; i < length; ++i) *to.from(i, j).data = *from.from(i, j).data + *old.from(i, j).data * beta;
    }
  }
}

template <class Sum, std::size_t... i>
constexpr std::array<TileKernel<Sum>, sizeof...(i)> dot_kernel_table(std::index_sequence<i...> /*positions*/) {
  return {multiply_by_dots<Sum, i / most_dot_side + 1, i % most_dot_side + 1>...};
}

template <class Sum>
TileKernel<Sum> dot_multiplier_for(Index rows, Index columns) {
  static constexpr auto kernels = dot_kernel_table<Sum>(std::make_index_sequence<most_dot_side * most_dot_side>());
  return kernels[(rows - 1) * most_dot_side + columns - 1];
}

template <class Sum>
TileKernel<Sum> transposer_for(Index side) {
  if (side == 1) return transpose_thin_tile<Sum>;
  return side == lanes<Sum> ? transpose_tile<Sum, lanes<Sum>> : transpose_tile<Sum, lanes<Sum> / 2>;
}

constexpr SmallKernelSets small_kernels{{multiplier_for<float>, dot_multiplier_for<float>, transposer_for<float>},
                                        {multiplier_for<double>, dot_multiplier_for<double>, transposer_for<double>}};
