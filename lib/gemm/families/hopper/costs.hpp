#pragma once

namespace gpuperf::gemm {

/// Fitted: see ../fitted_costs.hpp. A factor corrects a count of cycles that follows from the hardware's rates.
struct HopperCosts {
  double fixed_us = 1.41;
  double cluster_us = 0.0298;
  double memory_factor = 1.06;
  // One step of one block.
  double tensor_factor = 1.12;
  double shared_read_factor = 0.79;
  double shared_write_cycles_per_byte = 0.00231;
  double arriving_cycles_per_byte = 0.0155;
  double unaligned_line_penalty = 0.274;
  double narrow_line_penalty = 0.368;
  double convert_cycles_per_element = 19;
  double load_cycles_per_vector = 24.3;
  double stage_round_trip_cycles = 2710;
  double producer_latency_cycles = 1250;
  double producer_serial_factor = 1.3;
  double step_overhead_cycles = 25.4;
  double promote_cycles = 119;
  double promote_cycles_per_column = 1.19;
  // One tile of one block.
  double tile_cycles = 206;
  double epilogue_tile_cycles = 136;
  double tma_store_cycles_per_byte = 0.0366;
  double thread_store_cycles_per_element = 0.28;
  double thread_store_cycles_per_vector = 0.185;
  double register_store_cycles_per_element = 0.24;
  double swapped_register_store_factor = 1.11;
  double hidden_store_share = 0.607;
  double last_store_share = 1.46;
  double first_load_share = 1.22;
  double reduction_cycles = 104;
  double reduction_cycles_per_accumulator = 0.39;
  double stream_cycles = 967;
  double stream_cycles_per_accumulator = 0.217;
  double separate_reduction_factor = 1.19;
  // The whole device. Blocks near each other that want the same line at once share a request to L2, which those that
  // work on different parts of k seldom do.
  double l2_cycles_per_byte = 0.0203;
  double l2_split_penalty = 0.314;
  double l2_stream_penalty = 0.237;
  double l2_even_stream_penalty = 0.726;
  double l2_producer_penalty = 0.678;
  double multicast_share = 0.779;
  // Long runs are held back by power, which depends on the work done and not on the SMs left idle.
  double tensor_energy = 0.59;
  double shared_energy = 0.263;
  double l2_energy_per_byte = 0.00242;
  double packed_from_l2_share = 0.409;
  // For f64, whose warps read their own operands and whose accumulators are twice as large.
  double f64_cycles_per_accumulator = 0.117;
  double f64_shared_read_factor = 0.522;
  double f64_step_cycles = 246;
  double f64_store_factor = 1.21;
  double f64_update_factor = 3.6;  ///< In its place, if C is read.
  double f64_reduction_factor = 1.72;
};

}  // namespace gpuperf::gemm
