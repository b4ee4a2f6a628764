#include "gemm/families/probes.hpp"

#include <random>

#include "base/integers.hpp"

namespace gpuperf::gemm {
namespace {

constexpr auto probe_kernel_names = std::to_array<std::string_view>({
    "portable_tx8_ty8_depth8",
    "portable_tx2_ty2_lx8_ly8_lk4_depth64_vec2_prefetch0_split4_band1_stagger4",
    "direct_tx4_ty4_lx32_ly4_unroll2_hand1",
    "direct_swap1_lx2_lk128_depth4_threads256",
    "mma_x64_y32_wy1_split2",
    "mma_x128_y64_wx4_stages2_band1",
    "hopper_x128_y256_groups2_cx2",
    "hopper_swap1_x64_y128_teams2_cy2",
    "hopper_x256_y160_groups2_store1_stream1",
    "hopper_x64_y32_store2_split4_blocks2",
    "hopper_x128_y64_groups2_store2_stream2",
    "hopper_swap1_x64_y16_store2_blocks4",
    "hopper_x64_y64_store2_stream3",
    "hopper_x64_y48_store1_split3",
    "hopper_x128_y128_groups2_fx1_fy1_cx2_cy2",
    "hopper_x192_y96_groups3_fx1_fy2_loaders1_store1",
    "hopper_swap1_x64_y80_fx2_fy1_loaders2_store2_split2",
    "hopper_x64_y8_fx2_fy2_loaders3_store2_split8",
});

/// Unlike its distributions, the standard library's generator gives the same numbers everywhere.
Problem probe_problem(Type type, std::mt19937& random) {
  const auto one_in = [&](unsigned count) { return random() % count == 0; };
  const auto size = [&] {
    const std::int64_t least = std::int64_t{8} << random() % 11;
    const std::int64_t any = least + static_cast<std::int64_t>(random()) % least;
    return one_in(5) ? any : round_up(any, 8);
  };
  Problem problem{type, one_in(2), one_in(2), size(), size(), one_in(4) ? 6 : 1, size()};
  if (problem.batch > 1 && one_in(2)) problem.batching = Batching::pointers;
  problem.beta = one_in(3) ? 1 : 0;
  if (narrows_output(problem) && one_in(3)) problem.out_type = accumulator_type(problem);
  problem.bias = one_in(3);
  problem.activation = static_cast<Activation>(random() % activation_names.size());
  problem.device_scalars = one_in(4);
  return packed(problem);
}

}  // namespace

Probes make_probes() {
  Probes probes;
  probes.gpu.id.backend = Backend::cuda;
  probes.gpu.architecture = "sm_90";
  probes.gpu.processor_count = 132;
  probes.gpu.cache_bytes = 50 << 20;
  probes.gpu.shared_bytes_per_block = 227 << 10;
  probes.gpu.clock_ghz = 2;
  probes.gpu.memory_gb_per_s = 3000;
  constexpr std::size_t problems_per_type = 16;
  std::mt19937 random(1);
  for (std::size_t i = 0; i < problems_per_type * type_names.size(); ++i) {
    const auto type = static_cast<Type>(i / problems_per_type);
    if (!is_complex({.type = type})) probes.problems.push_back(probe_problem(type, random));  // the model sees no other
  }
  for (const std::string_view name : probe_kernel_names) probes.kernels.push_back(parse_kernel(name).value());
  return probes;
}

}  // namespace gpuperf::gemm
