// The vector code, included once for each instruction set inside its namespace, which supplies `unit`, Floats, Halves,
// widen_halves, round_to_halves, keep_in_register and PartialAccess. It includes nothing: see target.hpp.

// ---- Vectors of sums, loaded from and stored to any element type

template <class Element>
constexpr Index lanes = unit.vector_bytes / sizeof(SumOf<Element>);

template <class Element>
using Sums = VectorOf<SumOf<Element>, lanes<Element>>;

template <class Element>
using StoredBits = std::conditional_t<sizeof(Element) == 2, Halves, Sums<Element>>;

using FloatBits = VectorOf<std::uint32_t, lanes<float>>;

/// Lanes from `count` on are zero, and their memory is not touched.
template <class Element>
[[gnu::always_inline]] inline Sums<Element> load(const Element* from, Index count = lanes<Element>) {
  StoredBits<Element> stored{};
  if (count >= lanes<Element>) {
    std::memcpy(&stored, from, sizeof stored);
  } else {
    PartialAccess::load_first_bytes(stored, from, count * sizeof(Element));
  }
  if constexpr (std::is_same_v<Element, Half>) {
    return widen_halves(stored);
  } else if constexpr (std::is_same_v<Element, BFloat16>) {
    return reinterpret_cast<Floats>(__builtin_convertvector(stored, FloatBits) << 16);
  } else {
    return stored;
  }
}

template <class Element>
[[gnu::always_inline]] inline void store(Element* to, Sums<Element> sums, Index count = lanes<Element>) {
  StoredBits<Element> stored;
  if constexpr (std::is_same_v<Element, Half>) {
    stored = round_to_halves(sums);
  } else if constexpr (std::is_same_v<Element, BFloat16>) {
    const auto bits = reinterpret_cast<FloatBits>(sums);
    const auto is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
    stored = __builtin_convertvector((is_nan ? bits | 0x00400000U : bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16, Halves);
  } else {
    stored = sums;
  }
  if (count >= lanes<Element>) {
    std::memcpy(to, &stored, sizeof stored);
  } else {
    PartialAccess::store_first_bytes(to, stored, count * sizeof(Element));
  }
}

/// Every other piece of `x`, and then of `y`. One such split for each bit of the lane number, with `bit` rising, moves
/// all of those bits out of the vector. The low ones go first and within 16 bytes, where shuffles are quickest.
template <std::size_t bit, std::size_t odd, class Vector, std::size_t... lane>
[[gnu::always_inline]] inline Vector alternate_pieces(Vector x, Vector y, std::index_sequence<lane...> /*lanes*/) {
  constexpr std::size_t count = sizeof...(lane);
  constexpr std::size_t near = 16 / sizeof(x[0]);
  constexpr std::size_t piece = bit < near ? 1 : near;
  constexpr std::size_t half = (bit < near ? near : count) / 2;
  return __builtin_shufflevector(x, y,
                                 (lane / half % 2 * count + lane / half / 2 * 2 * half +
                                  (lane % half / piece * 2 + odd) * piece + lane % piece)...);
}

/// Transposes a square of vectors.
template <std::size_t count, std::size_t bit = 1, class Vector>
[[gnu::always_inline]] inline void transpose(Vector* rows) {
  if constexpr (bit < count) {
    Vector mixed[count];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count / 2; ++i) {
      mixed[i] = alternate_pieces<bit, 0>(rows[2 * i], rows[2 * i + 1], std::make_index_sequence<count>());
      mixed[i + count / 2] = alternate_pieces<bit, 1>(rows[2 * i], rows[2 * i + 1], std::make_index_sequence<count>());
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < count; ++i) rows[i] = mixed[i];
    transpose<count, 2 * bit>(rows);
  }
}

/// Hides a pointer's history from the compiler, which would else keep one for each turn of an unrolled loop, and run
/// out of registers.
template <class Element>
[[gnu::always_inline]] inline void advance(Element*& pointer, Index step) {
  pointer += step;
  asm("" : "+r"(pointer));
}

// ---- Packing. Sums are widened on the way, so the tile kernels see only float and double.

/// Into panels `height` rows high, each holding its columns one after the other. Zeros fill the last vector.
template <class Element>
void pack_panels(View<const Element> from, Index rows, Index depth, Index height, SumOf<Element>* to) {
  constexpr Index width = lanes<Element>;
  // A few columns at a time, so that reads run down them and writes stay within a few cache lines.
  constexpr Index columns_at_once = 8;
  for (Index first = 0; first < depth; first += columns_at_once) {
    const Index last = std::min(first + columns_at_once, depth);
    for (Index top = 0; top < rows; top += height) {
      const Index panel_rows = std::min(height, rows - top);
      for (Index k = first; k < last; ++k) {
        const Element* source = from.from(top, k).data;
        SumOf<Element>* target = to + top * depth + k * height;
        for (Index i = 0; i < panel_rows; i += width)
          store(target + i, load(source + i, panel_rows - i), std::min(width, height - i));
      }
    }
  }
}

/// As pack_panels, for a matrix whose rows are contiguous. `height` is a whole number of vectors.
template <class Element>
void pack_panels_transposing(View<const Element> from, Index rows, Index depth, Index height, SumOf<Element>* to) {
  constexpr Index width = lanes<Element>;
  for (Index top = 0; top < rows; top += width) {
    SumOf<Element>* target = to + top / height * height * depth + top % height;
    const Index last_row = std::min(width, rows - top) - 1;
    for (Index k = 0; k < depth; k += width) {
      Sums<Element> square[width];
      const Element* source = from.from(top, k).data;
#pragma GCC unroll 16
      for (Index i = 0; i < width; ++i, advance(source, from.row_step))
        square[i] = i <= last_row ? load(source, depth - k) : Sums<Element>{};
      transpose<width>(square);
#pragma GCC unroll 16
      for (Index i = 0; i < width; ++i) {
        if (k + i < depth) store(target + (k + i) * height, square[i]);
      }
    }
  }
}

/// Columns of B as the tile kernels read them, in panels of tiles_in_panel_of_b tiles.
template <class Sum>
struct BlockOfB {
  View<const Sum> first_panel;
  Index panel_step = 0;
};

/// B is read one element at a time, so it keeps whichever direction is contiguous and is never transposed.
template <class Element>
BlockOfB<SumOf<Element>> prepare_b(View<const Element> b, Index depth, Index columns, const Blocking& blocking,
                                   SumOf<Element>* packed) {
  const Index panel_columns = blocking.tile_columns * tiles_in_panel_of_b;
  if constexpr (sizeof(Element) > 2) {
    if (!blocking.pack_b) return {b, panel_columns * b.column_step};
  }
  if (b.row_step != 1) {
    pack_panels(b.transposed(), columns, depth, panel_columns, packed);
    return {{packed, panel_columns, 1}, panel_columns * depth};
  }
  const Index step = packed_column_step(depth);
  for (Index j = 0; j < columns; ++j) {
    for (Index k = 0; k < depth; k += lanes<Element>) store(packed + j * step + k, load(b.from(k, j).data, depth - k));
  }
  return {{packed, 1, step}, panel_columns * step};
}

// ---- Register tiles

/// A whole vector, or its first `bytes`, which may be all of them.
template <class Sum>
[[gnu::always_inline]] inline Sums<Sum> load_up_to(const Sum* from, bool is_partial, Index bytes) {
  Sums<Sum> vector{};
  if (is_partial) {
    PartialAccess::load_first_bytes(vector, from, bytes);
  } else {
    vector = load(from);
  }
  keep_in_register(vector);
  return vector;
}

template <class Sum, Index vectors, Index columns>
void multiply_tile(const Tile<Sum>& tile, const Sum* a, const Sum* b, const Sum* c, Sum* d) {
  constexpr Index width = lanes<Sum>;
  constexpr Index count = columns * vectors;
  Sums<Sum> sums[count];
#pragma GCC unroll 32
  for (Index t = 0; t < count; ++t) sums[t] = Sums<Sum>{};
  const Index last_bytes = (tile.rows - (vectors - 1) * width) * sizeof(Sum);
  for (Index k = tile.depth; k > 0; --k, a += tile.a_step, b += tile.b_row_step) {
    Sums<Sum> column_of_a[vectors];
#pragma GCC unroll 4
    for (Index i = 0; i < vectors; ++i)
      column_of_a[i] = load_up_to(a + i * width, PartialAccess::is_masked && i == vectors - 1, last_bytes);
#pragma GCC unroll 8
    for (Index j = 0; j < columns; ++j) {
      const Sum factor = b[j * tile.b_column_step];
#pragma GCC unroll 4
      for (Index i = 0; i < vectors; ++i) sums[j * vectors + i] += column_of_a[i] * factor;
    }
  }
  if (tile.alpha != 1) {
#pragma GCC unroll 32
    for (Index t = 0; t < count; ++t) sums[t] *= tile.alpha;
  }
  // A mask that hides nothing costs less than a branch.
  const bool ends_partly = PartialAccess::is_masked || last_bytes < unit.vector_bytes;
  if (tile.beta != 0) {
#pragma GCC unroll 32
    for (Index t = 0; t < count; ++t) {
      const Sum* from = c + t / vectors * tile.c_step + t % vectors * width;
      sums[t] += load_up_to(from, ends_partly && t % vectors == vectors - 1, last_bytes) * tile.beta;
    }
  }
  const Index d_step = tile.d_step;
#pragma GCC unroll 32
  for (Index t = 0; t < count; ++t) {
    Sum* to = d + t % vectors * width;
    if (const Sums<Sum> result = sums[t]; ends_partly && t % vectors == vectors - 1) {
      PartialAccess::store_first_bytes(to, result, last_bytes);
    } else {
      store(to, result);
    }
    if (t % vectors == vectors - 1) advance(d, d_step);
  }
}

constexpr Index most_tile_vectors = unit.most_columns.size();
constexpr Index most_tile_columns = unit.most_columns[0];

template <class Sum, Index vectors, Index columns>
constexpr TileKernel<Sum> tile_kernel() {
  if constexpr (columns <= unit.most_columns[vectors - 1]) return multiply_tile<Sum, vectors, columns>;
  return nullptr;
}

template <class Sum, std::size_t... i>
constexpr std::array<TileKernel<Sum>, sizeof...(i)> tile_kernel_table(std::index_sequence<i...> /*positions*/) {
  return {tile_kernel<Sum, i / most_tile_columns + 1, i % most_tile_columns + 1>()...};
}

/// Tiles at D's edges use the kernel of their own size, so no work is spent on padding beyond one vector.
template <class Sum>
TileKernel<Sum> multiplier_for(Index rows, Index columns) {
  static constexpr auto kernels =
      tile_kernel_table<Sum>(std::make_index_sequence<most_tile_vectors * most_tile_columns>());
  return kernels[(rows - 1) / lanes<Sum> * most_tile_columns + columns - 1];
}

/// d = alpha * sums + beta * c for a tile of any size and element type, rounding once.
template <class Element>
void finish_tile(View<SumOf<Element>> sums, Index rows, Index columns, SumOf<Element> alpha, SumOf<Element> beta,
                 View<const Element> c, View<Element> d) {
  const bool contiguous = d.row_step == 1 && c.row_step == 1;
  for (Index j = 0; j < columns; ++j) {
    for (Index i = 0; contiguous && i < rows; i += lanes<Element>) {
      Sums<Element> result = load(sums.from(i, j).data, rows - i) * alpha;
      if (beta != 0) result += load(c.from(i, j).data, rows - i) * beta;
      store(d.from(i, j).data, result, rows - i);
    }
    for (Index i = 0; !contiguous && i < rows; ++i) {
      SumOf<Element> result = *sums.from(i, j).data * alpha;
      if (beta != 0) result += widened(*c.from(i, j).data) * beta;
      *d.from(i, j).data = rounded<Element>(result);
    }
  }
}

// ---- Blocks

template <class Element>
class RegionComputation {
 public:
  using Sum = SumOf<Element>;

  RegionComputation(const Region<Element>& region, const Blocking& blocking, const Scratch& scratch)
      : region_(region), blocking_(blocking), scratch_(scratch) {}

  void compute() {
    // With K = 0 there is still one pass, which scales C.
    do {
      depth_ = std::min(blocking_.block_k, region_.k - first_k_);
      const BlockOfB<Sum> b =
          prepare_b(region_.b.from(first_k_, 0), depth_, region_.n, blocking_, static_cast<Sum*>(scratch_.packed_b));
      for (Index top = 0; top < region_.m; top += blocking_.block_m)
        compute_rows(top, std::min(top + blocking_.block_m, region_.m), b);
      first_k_ += depth_;
    } while (first_k_ < region_.k);
  }

 private:
  void compute_rows(Index top, Index bottom, const BlockOfB<Sum>& b) {
    const Index height = blocking_.tile_rows;
    Index first_packed = blocking_.pack_a ? top : bottom;
    if (!PartialAccess::is_masked && !blocking_.pack_a && (bottom - top) % lanes<Sum> != 0) {
      first_packed -= (bottom - top) % height;  // The last panel ends within a vector, and needs padding.
    }
    auto* packed = static_cast<Sum*>(scratch_.packed_a);
    if (first_packed < bottom) {
      const View<const Element> a = region_.a.from(first_packed, first_k_);
      (a.row_step == 1 ? pack_panels<Element> : pack_panels_transposing<Element>)(a, bottom - first_packed, depth_,
                                                                                  height, packed);
    }
    Tile<Sum> tile{.depth = depth_, .b_row_step = b.first_panel.row_step, .b_column_step = b.first_panel.column_step};
    for (Index column = 0, index = 0; column < region_.n; column += blocking_.tile_columns, ++index) {
      const Sum* columns_of_b = b.first_panel.from(0, index % tiles_in_panel_of_b * blocking_.tile_columns).data +
                                index / tiles_in_panel_of_b * b.panel_step;
      tile.columns = std::min(blocking_.tile_columns, region_.n - column);
      for (Index row = top; row < bottom; row += height) {
        View<const Sum> a;
        if (row >= first_packed) {
          a = {packed + (row - first_packed) * depth_, 1, height};
        } else if constexpr (sizeof(Element) > 2) {
          a = region_.a.from(row, first_k_);
        }
        tile.rows = std::min(height, bottom - row);
        tile.a_step = a.column_step;
        compute_tile(tile, a.data, columns_of_b, row, column);
      }
    }
  }

  void compute_tile(Tile<Sum>& tile, const Sum* a, const Sum* b, Index row, Index column) {
    const auto multiply = [&](View<const Sum> c, View<Sum> d, Sum alpha, Sum beta) {
      std::tie(tile.c_step, tile.d_step, tile.alpha, tile.beta) = std::tie(c.column_step, d.column_step, alpha, beta);
      for (Index j = 0; j < tile.columns; ++j) {
        for (Index i = 0; i < tile.rows; i += lanes<Sum>) __builtin_prefetch(d.data + j * d.column_step + i, 1);
      }
      multiplier_for<Sum>(tile.rows, tile.columns)(tile, a, b, c.data, d.data);
    };
    const auto alpha = static_cast<Sum>(region_.alpha);
    const View<Element> d = region_.d.from(row, column);
    const bool adds_to_d = first_k_ > 0 && !blocking_.sums_apart;
    const Sum beta = adds_to_d ? 1 : static_cast<Sum>(region_.beta);
    const View<const Element> c =
        adds_to_d || beta == 0 ? View<const Element>{d.data, d.row_step, d.column_step} : region_.c.from(row, column);
    if constexpr (sizeof(Element) > 2) {
      if (!blocking_.sums_apart) return multiply(c, d, alpha, beta);
    }
    const bool carries_sums = depth_ < region_.k;
    const Index offset = carries_sums ? column * round_up(region_.m, blocking_.tile_rows) + row * tile.columns : 0;
    const View<Sum> sums{static_cast<Sum*>(scratch_.sums) + offset, 1, blocking_.tile_rows};
    multiply({sums.data, 1, sums.column_step}, sums, 1, first_k_ > 0 ? 1 : 0);
    if (first_k_ + depth_ == region_.k) finish_tile(sums, tile.rows, tile.columns, alpha, beta, c, d);
  }

  const Region<Element>& region_;
  const Blocking& blocking_;
  const Scratch& scratch_;
  Index first_k_ = 0;
  Index depth_ = 0;
};

template <class Element>
void compute_region(const Region<Element>& region, const Blocking& blocking, const Scratch& scratch) {
  RegionComputation<Element>(region, blocking, scratch).compute();
}

constexpr RegionFunctions functions{compute_region<float>, compute_region<double>, compute_region<Half>,
                                    compute_region<BFloat16>};
