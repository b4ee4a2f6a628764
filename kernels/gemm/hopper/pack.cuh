#pragma once

// Runs ahead of a Hopper kernel, and writes one record to the workspace for each tile and step of a packed operand.
// In its Config, an operand that is not packed has a tile of 0.

#include "kernels/gemm/hopper/split.cuh"

namespace gpuperf::kernels {

template <class Op>
GPUPERF_DEVICE constexpr OperandBytes bytes_of() {
  return OperandBytes::of(sizeof(typename Op::Element), Op::tile, Op::k_major);
}

/// Records lie in order of batch entry, tile and step.
template <class Op>
GPUPERF_DEVICE char* packed_record(const PackArguments& args, const PackedOperand& packed, int batch, int tile,
                                   int step) {
  const u32 index = (batch * packed.tiles.value + tile) * args.steps.value + step;
  return in_global_memory(args.gemm.workspace) + packed.workspace_offset + u64{index} * bytes_of<Op>().record;
}

template <class Op, class InputOfBatch>
GPUPERF_DEVICE void pack_record(const PackArguments& args, const PackedOperand& packed, u32 index,
                                InputOfBatch input_of) {
  // Neighbouring blocks read neighbouring memory.
  const u32 line = (Op::k_major ? args.steps : packed.tiles).divide(index);
  u32 line_in_batch = line;
  const auto batch = static_cast<int>((Op::k_major ? packed.tiles : args.steps).divide(line_in_batch));
  const auto tile = static_cast<int>(Op::k_major ? line_in_batch : index);
  const auto step = static_cast<int>(Op::k_major ? index : line_in_batch);
  char* record = packed_record<Op>(args, packed, batch, tile, step);
  ImageBuilders<pack_threads> builders(threadIdx.x, 0, dynamic_shared_memory<u64>());
  TileShare<Op, pack_threads> share(threadIdx.x);
  begin(args.gemm);
  share.load(input_of(args.gemm, batch), tile * Op::tile, step * image_of<Op>().depth);
  write_images(share, builders, args.least_split_log2, record,
               reinterpret_cast<SplitNote*>(record + bytes_of<Op>().stage));
}

template <class Config>
GPUPERF_DEVICE void pack_operands(const PackArguments& args) {
  if constexpr (Config::X::tile > 0) {
    if (blockIdx.x < args.x.records) return pack_record<typename Config::X>(args, args.x, blockIdx.x, input_x<Config>);
  }
  if constexpr (Config::Y::tile > 0) {
    pack_record<typename Config::Y>(args, args.y, blockIdx.x - args.x.records, input_y<Config>);
  }
}

}  // namespace gpuperf::kernels
