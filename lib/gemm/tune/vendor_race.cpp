#include "gemm/tune/vendor_race.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gemm/tune/referee.hpp"

namespace gpuperf::gemm {
namespace {

/// The other problems have only the default call of cuBLAS as their peer.
bool races_cublas_lt(const Problem& problem) {
  if (is_complex(problem)) return false;
  return has_fusion(problem) || problem.type == Type::tf32gemm || problem.out_type || problem.device_scalars;
}

Problem made_in_place(Problem problem) {
  problem.c = problem.d;
  problem.in_place = true;
  return problem;
}

/// A rough check of a long sum would not notice that the bias is missing. This leaves only C to hide it.
Problem without_product(Problem problem) {
  problem.alpha = 0;
  problem.beta = 1;
  return made_in_place(problem);
}

/// The checker aligns the bias only to its element, and the vendor's best kernels need what a program's bias has.
class WithAlignedBias final : public Runnable {
 public:
  WithAlignedBias(const Runnable& inner, const Problem& problem, Device& device)
      : inner_(inner), device_(device), bytes_(problem.m * output_bytes(problem)), bias_(device.allocate(bytes_)) {}

  std::size_t workspace_bytes() const override { return inner_.workspace_bytes(); }

  void run(const Call& given) const override {
    std::vector<std::byte> values(bytes_);
    device_.download(values.data(), given.operands.bias, bytes_);
    device_.upload(bias_.get(), values.data(), bytes_);
    Call call = given;
    call.operands.bias = bias_.get();
    inner_.run(call);
    device_.synchronize();  // the copy is freed with this object
  }

 private:
  const Runnable& inner_;
  Device& device_;
  std::size_t bytes_;
  DeviceBuffer bias_;
};

}  // namespace

/// The race for one problem.
class VendorRace::Heat {
 public:
  Heat(VendorRace& race, Measurement& measurement, double expected_us, tune::Attempt& attempt)
      : race_(race), measurement_(measurement), expected_us_(expected_us), attempt_(attempt) {}

  void enter_default_call(const VendorBlas& blas) {
    const Problem in_place = made_in_place(measurement_.problem);
    const std::string library = blas.version();
    if (!blas.prepare(in_place) || has_crashed(library)) return;
    std::vector<Entrant> only;
    only.push_back({library, library, [&blas](const Problem& each) { return blas.prepare(each); }});
    enter_if_right(in_place, std::move(only));
  }

  void enter_suggestions(const lt::Api& api) {
    const std::string library = cuda_library_version("cuBLASLt", api.property);
    if (has_crashed(library)) return;
    std::vector<Entrant> suggestions;
    passing_over_if_refused(library, library, [&] {
      const CublasLt& lt = race_.lt_ ? *race_.lt_ : race_.lt_.emplace(api, race_.testbed_.device);
      for (const lt::Algorithm& algorithm : lt.suggest(measurement_.problem)) {
        suggestions.push_back({library, fmt::format("suggestion {} of {}", suggestions.size() + 1, library),
                               [&lt, algorithm](const Problem& each) { return lt.prepare(each, algorithm); }});
      }
    });
    if (!suggestions.empty()) enter_if_right(measurement_.problem, std::move(suggestions));
  }

  /// Times the entrants side by side, briefly, and keeps the fastest. If that fails it keeps none.
  void keep_fastest(const TimedData& data) {
    constexpr double sample_us = 1000;
    constexpr stats::StoppingRule rule{.least_samples = 3, .most_samples = 3};
    if (entrants_.empty()) return;
    std::vector<Entrant> field = std::exchange(entrants_, {});
    std::vector<const Runnable*> rivals;
    rivals.reserve(field.size());
    for (const Entrant& entrant : field) rivals.push_back(entrant.call.get());
    const std::string library = field.back().library;
    passing_over_if_refused(library, library, [&] {
      announce(library, std::max(expected_us_, sample_us), 10 * static_cast<int>(field.size()));
      const auto timings = TimedOperands(race_.testbed_, measurement_.problem, expected_us_, sample_us, data)
                               .time(rivals, expected_us_, sample_us, rule);
      const auto fastest = std::ranges::min_element(timings, {}, &measure::Timing::median_us);
      entrants_.push_back(std::move(field[fastest - timings.begin()]));
    });
  }

  std::unique_ptr<Runnable> take_first() {
    if (entrants_.empty()) return nullptr;
    measurement_.vendor = entrants_.front().library;
    measurement_.vendor_relative_rms_error = entrants_.front().relative_rms_error;
    return std::move(entrants_.front().call);
  }

 private:
  struct Entrant {
    std::string library;
    std::string name;
    std::function<std::unique_ptr<Runnable>(const Problem&)> prepare;
    std::unique_ptr<Runnable> call;  ///< Null unless it passed its latest check.
    double relative_rms_error = 0;
  };

  /// A crash is blamed on the whole library, so that it costs the problem one more attempt at most.
  void announce(const std::string& library, double us, int calls) {
    attempt_.announce(library, expected_time(us, calls) + Seconds(1));  // it loads kernels on first use
  }

  void pass_over(const std::string& name, std::string reason) {
    measurement_.trials.push_back({.kernel = name, .failure = std::move(reason)});
  }

  bool has_crashed(const std::string& library) {
    const auto fault = std::ranges::find(attempt_.faults, library, &tune::Fault::candidate);
    if (fault != attempt_.faults.end()) pass_over(library, fault->reason);
    return fault != attempt_.faults.end();
  }

  void passing_over_if_refused(const std::string& library, const std::string& name, const std::function<void()>& step) {
    announce(library, expected_us_, 10);
    try {
      step();
    } catch (const OutOfDeviceMemory& error) {
      pass_over(name, error.what());
    } catch (const VendorError& error) {
      race_.testbed_.device.synchronize();  // throws if it has ruined the context, while it is still the one to blame
      pass_over(name, error.what());
    }
  }

  void drop_wrong(std::vector<Entrant>& candidates, const Problem& problem, DataKind kind) {
    Checker checker(race_.testbed_, problem, kind);
    for (Entrant& each : candidates) {
      each.call.reset();
      passing_over_if_refused(each.library, each.name, [&] {
        const auto checked = each.prepare(checker.problem());
        const Verdict verdict = problem.bias
                                    ? checker.check_roughly(WithAlignedBias(*checked, problem, race_.testbed_.device))
                                    : checker.check_roughly(*checked);
        if (!verdict.passed()) return pass_over(each.name, verdict.failure);
        each.call = each.prepare(problem);
        each.relative_rms_error = verdict.relative_rms_error;
      });
    }
    std::erase_if(candidates, [](const Entrant& each) { return !each.call; });
  }

  void enter_if_right(const Problem& problem, std::vector<Entrant> candidates) {
    if (problem.bias) drop_wrong(candidates, without_product(problem), DataKind::whole_numbers);
    drop_wrong(candidates, problem, DataKind::signed_random);
    std::ranges::move(candidates, std::back_inserter(entrants_));
  }

  VendorRace& race_;
  Measurement& measurement_;
  double expected_us_;
  tune::Attempt& attempt_;
  std::vector<Entrant> entrants_;
};

VendorRace::VendorRace(Testbed& testbed)
    : VendorRace(testbed, open_vendor_blas(testbed.device),
                 testbed.device.info().id.backend == Backend::cuda ? lt::find_api() : std::nullopt) {}

VendorRace::VendorRace(Testbed& testbed, std::unique_ptr<VendorBlas> blas, std::optional<lt::Api> lt_api)
    : testbed_(testbed), blas_(std::move(blas)), lt_api_(lt_api) {}

std::unique_ptr<Runnable> VendorRace::winner(Measurement& measurement, const TimedData& data, double expected_us,
                                             tune::Attempt& attempt) {
  if (flop_count(measurement.problem) == 0) return nullptr;
  Heat heat(*this, measurement, expected_us, attempt);
  if (blas_) heat.enter_default_call(*blas_);
  if (lt_api_ && races_cublas_lt(measurement.problem)) {
    heat.enter_suggestions(*lt_api_);
    heat.keep_fastest(data);
  }
  return heat.take_first();
}

}  // namespace gpuperf::gemm
