#include "gemm/import/logged_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "gemm/import/foreign_types.hpp"
#include "gemm/import/log_records.hpp"
#include "gemm/import/logged_epilogue.hpp"

namespace gpuperf::gemm {
namespace {

using NamePair = std::pair<std::string_view, std::string_view>;

std::string canonical_argument_name(std::string_view name) {
  static const std::map<std::string_view, std::string_view> synonyms = {
      {"f", "function"},        {"rocblasfunction", "function"},
      {"r", "precision"},       {"transposea", "transa"},
      {"transposeb", "transb"}, {"sizem", "m"},
      {"sizen", "n"},           {"sizek", "k"},
      {"batchcount", "batch"},  {"i", "calls"},
      {"iters", "calls"},       {"biasbatchstride", "biasstride"}};
  std::string canonical = lower_cased(name);
  std::erase(canonical, '_');
  const auto synonym = synonyms.find(canonical);
  return synonym == synonyms.end() ? canonical : std::string(synonym->second);
}

/// Arguments that ask for what gpuperf lacks, unless they are off.
constexpr auto lacking_arguments = std::to_array<NamePair>({{"computeinputtypea", "rounded inputs"},
                                                            {"computeinputtypeb", "rounded inputs"},
                                                            {"usee", "an auxiliary output"},
                                                            {"gradient", "a fused gradient"},
                                                            {"amaxd", "a fused maximum"},
                                                            {"amaxdpointer", "a fused maximum"},
                                                            {"scalea", "scaled operands"},
                                                            {"scaleb", "scaled operands"},
                                                            {"scalec", "scaled operands"},
                                                            {"scaled", "scaled operands"},
                                                            {"ascalepointer", "scaled operands"},
                                                            {"bscalepointer", "scaled operands"},
                                                            {"cscalepointer", "scaled operands"},
                                                            {"dscalepointer", "scaled operands"},
                                                            {"doutscalepointer", "scaled operands"},
                                                            {"scalealphavector", "a vector of alphas"},
                                                            {"groupedgemm", "groups of sizes"},
                                                            {"swizzlea", "a swizzled layout"},
                                                            {"swizzleb", "a swizzled layout"},
                                                            {"transc", "a transposed C"},
                                                            {"fillmode", "a triangular D"},
                                                            {"rowmajor", "a layout other than column-major"}});

/// The function's name in lower case without its library and its version: "sgemm_strided_batched", "gemmex".
std::string bare_function_name(std::string_view function) {
  const std::string lower = lower_cased(function);
  std::string_view name = lower;
  for (const std::string_view prefix : {"rocblas_", "cublas"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return std::string(name);
}

ForeignTypes types_of_call(const LoggedCall& call) {
  const std::string function = bare_function_name(call.get("function"));
  std::string precision =
      plain_type_name(function.find("gemm") == 1 ? std::string_view(function).substr(0, 1) : call.get("precision"));
  if (precision.empty()) precision = "f32";
  const auto type = [&](std::string_view name, const std::string& otherwise) {
    return call.get(name).empty() ? otherwise : plain_type_name(call.get(name));
  };
  ForeignTypes types{type("atype", precision), type("btype", precision), type("ctype", precision), "",
                     type("computetype", precision)};
  types.d = type("dtype", types.c);
  const std::string math_mode = lower_cased(call.get("mathmode"));
  const bool allows_tf32 =
      (mentions(math_mode, "tf32") || math_mode == "1") && !call.get("computetype").ends_with("PEDANTIC");
  if (allows_tf32 && types.a == "f32" && types.sum == "f32") types.sum = "tf32";
  return types;
}

}  // namespace

void LoggedCall::set(std::string_view name, std::string_view value) {
  arguments_[canonical_argument_name(name)] = value;
}

void LoggedCall::set_default(std::string_view name, std::string_view value) {
  arguments_.emplace(canonical_argument_name(name), value);
}

std::string_view LoggedCall::get(std::string_view name) const {
  const auto found = arguments_.find(name);
  return found == arguments_.end() ? std::string_view() : found->second;
}

bool LoggedCall::is_on(std::string_view name) const {
  constexpr auto words_for_off = std::to_array<std::string_view>({"", "0", "false", "none", "0x0", "OP_N"});
  return !find_ignoring_case(words_for_off, get(name));
}

bool LoggedCall::is_of_a_product_function() const {
  const std::string name = bare_function_name(get("function"));
  const std::size_t at = name.find("gemm");
  return name == "matmul" ||
         (at <= 1 && !name.substr(at).starts_with("gemmt") && !mentions(name, "grouped") && !mentions(name, "_ext"));
}

/// From N, 't', OP_T, CUBLAS_OP_C or rocBLAS's numbers.
char LoggedCall::operation(std::string_view name) const {
  const std::string letter = lower_cased(get(name).substr(get(name).rfind('_') + 1));
  if (letter.empty() || letter == "n" || letter == "111") return 'N';
  if (letter == "t" || letter == "112") return 'T';
  if (letter == "c" || letter == "113") return types_of_call(*this).a.starts_with("complex") ? 'C' : 'T';
  throw InputError(fmt::format("the transpose '{:.60}' is none of N, T and C", get(name)));
}

std::string LoggedCall::scalar(std::string_view name) const {
  std::string_view real = get(name);
  std::string_view imaginary = get(std::string(name) + 'i');
  if (real.starts_with('(') && real.ends_with(')') && mentions(real, ",")) {
    imaginary = text_before(text_after(real, ","), ")");
    real = text_before(real.substr(1), ",");
  }
  const auto x = parse_number<double>(trimmed(real));
  const auto y = parse_number<double>(trimmed(imaginary));
  return x && y.value_or(0) != 0 ? fmt::to_string(std::hypot(*x, *y)) : std::string(trimmed(real));
}

std::string LoggedCall::shape() const {
  return fmt::format("{} {} {} {} {} {} {}", types_of_call(*this).a, operation("transa"), operation("transb"), get("m"),
                     get("n"), get("k"), has("batch") ? get("batch") : "1");
}

std::int64_t LoggedCall::call_count() const {
  const std::string_view text = get("callcount").empty() ? get("calls") : get("callcount");
  const auto count = text.empty() ? 1 : parse_number<std::int64_t>(text);
  if (!count || *count < 0)
    throw InputError(fmt::format("the count of calls is '{:.60}', which is not a whole number", text));
  return std::max<std::int64_t>(*count, 1);
}

std::string LoggedCall::why_left_out() const {
  if (!is_of_a_product_function()) return fmt::format("{:.60} is not a plain matrix product", get("function"));
  const ForeignTypes types = types_of_call(*this);
  if (!types.as_type()) return types.why_lacking();
  const auto lacking = [](std::string_view feature) { return fmt::format("gpuperf has no product with {}", feature); };
  for (const auto& [name, feature] : lacking_arguments) {
    if (is_on(name)) return lacking(feature);
  }
  if (mentions(get("pointermode"), "VECTOR")) return lacking("a vector of alphas");
  const LoggedEpilogue epilogue = epilogue_of(*this, types.d);
  return epilogue.lacking.empty() ? "" : lacking(epilogue.lacking);
}

/// rocBLAS logs the mode as a number.
bool LoggedCall::has_device_scalars() const {
  return get("pointermode").ends_with("DEVICE") || get("pointermode") == "1" || is_on("devicescalaralpha");
}

std::int32_t LoggedCall::alignment_bytes() const {
  std::uint64_t all_bits = 16;
  for (const std::string_view matrix : {"a", "b", "c", "d"}) {
    const std::string_view digits = get(matrix).substr(get(matrix).find_last_of("xX") + 1);
    std::uint64_t address = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), address, 16);
    all_bits |= address;
  }
  return 1 << std::countr_zero(all_bits);
}

std::string LoggedCall::assumed_scalar(Field field, WorkloadBuilder& workload) const {
  // A problem's beta of 0 is 0 in every call, which no caller can promise of one on the device.
  if (field == Field::beta && has_device_scalars() && !equal_ignoring_case(get("c"), "0x0")) {
    workload.note("a beta on the device is not logged, so it is taken as 1");
    return "1";
  }
  workload.note(fmt::format("a log does not give the value of {}, so it is taken as {}",
                            field_names.at(static_cast<std::size_t>(field)), field == Field::alpha ? 1 : 0));
  return {};
}

ProblemFields LoggedCall::fields(WorkloadBuilder& workload) const {
  ProblemFields fields;
  for (std::size_t i = 0; i < field_names.size(); ++i) {
    const auto field = static_cast<Field>(i);
    if (!holds_whole_number(field) && !holds_real_number(field)) continue;
    std::string& text = fields[field] = holds_real_number(field)
                                            ? scalar(field_names.at(i))
                                            : std::string(get(canonical_argument_name(field_names.at(i))));
    if (text == "?") {
      text = assumed_scalar(field, workload);
    } else if (text.empty() ? field == Field::m || field == Field::n || field == Field::k
                            : !parse_number<double>(text)) {
      throw InputError(fmt::format("this call gives no number for {}; {}", field_names.at(i),
                                   mentions(text, "$") ? "log the commands as they run" : "it may be cut short"));
    }
  }
  const std::string function = bare_function_name(get("function"));
  const bool has_pointer_arrays = (mentions(function, "batched") && !mentions(function, "strided")) ||
                                  get("batchmode").ends_with("ARRAY") || get("batchmode") == "1";
  const bool has_batches = function == "matmul" || mentions(function, "batched");
  const ForeignTypes types = types_of_call(*this);
  const LoggedEpilogue epilogue = epilogue_of(*this, types.d);
  fields[Field::type] = name_of(*types.as_type());
  if (types.out_type()) fields[Field::out_type] = types.d;
  fields[Field::bias] = fmt::to_string(epilogue.bias);
  fields[Field::activation] = name_of(epilogue.activation);
  fields[Field::scalars] = scalars_names.at(has_device_scalars() ? 1 : 0);
  fields[Field::trans] = {operation("transa"), operation("transb")};
  if (!has_batches || fields[Field::batch].empty()) fields[Field::batch] = "1";
  fields[Field::batching] = has_pointer_arrays ? "pointers" : "strided";
  if (!has_pointer_arrays) fields[Field::alignment] = fmt::to_string(alignment_bytes());
  return fields;
}

Tally LoggedCall::add_to(WorkloadBuilder& workload) const {
  if (!has("function")) throw InputError("this call names no function; add one, as in -f gemm");
  const std::int64_t calls = call_count();
  if (const std::string reason = why_left_out(); !reason.empty()) return workload.count_omission(place_, reason, calls);
  const ProblemFields given = fields(workload);
  try {
    Problem problem = problem_from_fields(given);
    const bool overwrites_c = get("ldd").empty() || (!get("d").empty() && get("d") == get("c"));
    problem.in_place = overwrites_c && problem.beta != 0 && problem.c == problem.d;
    return workload.add(problem, calls);
  } catch (const InputError& error) {
    // A log also records the calls that the library went on to refuse.
    return workload.count_omission(place_, fmt::format("not a valid call: {}", error.what()), calls);
  }
}

}  // namespace gpuperf::gemm
