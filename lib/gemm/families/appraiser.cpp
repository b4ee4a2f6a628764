#include "gemm/families/appraiser.hpp"

#include "gemm/families/complex/real_form.hpp"
#include "gemm/families/hopper/shape.hpp"

namespace gpuperf::gemm {

Kernel plain(Kernel kernel) {
  std::visit(
      []<class Family>(Family& in_family) {
        if constexpr (requires { in_family.raster_swizzle; }) in_family.raster_swizzle = Family().raster_swizzle;
        if constexpr (requires { in_family.pdl_trigger; }) in_family.pdl_trigger = Family().pdl_trigger;
        if constexpr (std::is_same_v<Family, HopperKernel>) in_family.stages = Family().stages;
      },
      kernel);
  return kernel;
}

Appraiser::Appraiser(const Problem& problem, const DeviceInfo& device, const FittedCosts& costs)
    : problem_(as_real(problem)),
      device_(device),
      costs_(costs),
      least_us_(least_time_us(problem_, device)),
      complex_passes_us_(complex_passes_us(problem, device)),
      obstacle_to_hopper_(obstacle_to_hopper(problem_, device)),
      hopper_rules_{HopperRules(problem_, device, false), HopperRules(problem_, device, true)} {}

const HopperRules* Appraiser::hopper_rules(const Kernel& kernel) const {
  const auto* hopper = std::get_if<HopperKernel>(&kernel);
  return hopper == nullptr || obstacle_to_hopper_ ? nullptr : &hopper_rules_[hopper->swap != 0 ? 1 : 0];
}

void Appraiser::begin_features(Appraisal& appraisal, const Kernel& kernel) const {
  appraisal.features.add(rough_log2(appraisal.estimated_us / least_us_));
  appraisal.features.skip_to(feature_starts[kernel.index()]);
}

Appraisal Appraiser::appraise_in_any_family(const Kernel& kernel) const {
  Appraisal appraisal;
  appraisal.obstacle = obstacle(kernel, problem_, device_);
  if (appraisal.obstacle) return appraisal;
  appraisal.estimated_us = estimate_us(kernel, problem_, device_, costs_);
  visit_gpu_kernel(kernel, [&](const auto& in_family) {
    begin_features(appraisal, kernel);
    add_features(appraisal.features, in_family, problem_, device_);
  });
  return appraisal;
}

// Most candidates are Hopper's, and working out a shape is much of the cost, so one serves all three questions.
[[gnu::flatten]] Appraisal Appraiser::appraise_hopper(const HopperKernel& kernel, const HopperRules& rules,
                                                      double hopeless_us) const {
  const HopperShape shape(kernel, rules.oriented(), device_);
  Appraisal appraisal;
  appraisal.obstacle = obstacle(kernel, shape);
  if (appraisal.obstacle) return appraisal;
  appraisal.estimated_us = estimate_us(kernel, shape, device_, costs_);
  if (appraisal.estimated_us > hopeless_us) return appraisal;
  begin_features(appraisal, kernel);
  add_features(appraisal.features, kernel, shape, device_);
  return appraisal;
}

Appraisal Appraiser::appraise(const Kernel& kernel, double hopeless_us) const {
  const HopperRules* rules = hopper_rules(kernel);
  Appraisal appraisal = rules
                            ? appraise_hopper(std::get<HopperKernel>(kernel), *rules, hopeless_us - complex_passes_us_)
                            : appraise_in_any_family(kernel);
  appraisal.estimated_us += complex_passes_us_;
  return appraisal;
}

[[gnu::flatten]] Kernel Appraiser::adapted(const Kernel& kernel) const {
  if (const auto* direct = std::get_if<DirectKernel>(&kernel)) return gemm::adapted(*direct, problem_);
  const HopperRules* rules = hopper_rules(kernel);
  return rules ? rules->adapted(std::get<HopperKernel>(plain(kernel))) : plain(kernel);
}

std::array<std::optional<Kernel>, 2> Appraiser::retiled(const Kernel& kernel) const {
  const HopperRules* rules = hopper_rules(kernel);
  if (!rules) return {};
  const auto [narrower, wider] = rules->retiled(std::get<HopperKernel>(kernel));
  return {narrower, wider};
}

}  // namespace gpuperf::gemm
