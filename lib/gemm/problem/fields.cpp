#include "gemm/problem/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/text.hpp"
#include "gemm/problem/rules.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf::gemm {
namespace {

using FieldViews = std::array<std::string_view, field_names.size()>;

class FieldParser {
 public:
  explicit FieldParser(const FieldViews& fields) : fields_(fields) {}

  std::string_view text(Field field) const { return fields_[static_cast<std::size_t>(field)]; }
  std::size_t choice(Field field, std::span<const std::string_view> words) const {
    if (const auto position = find_ignoring_case(words, text(field))) return *position;
    throw InputError(
        fmt::format("unknown {} '{:.60}'; {}", name(field), text(field), suggest_name(text(field), words)));
  }
  template <class Value>
  std::optional<Value> choice_if_given(Field field, std::span<const std::string_view> words) const {
    return text(field).empty() ? std::nullopt : std::optional(static_cast<Value>(choice(field, words)));
  }
  std::optional<std::int64_t> integer(Field field) const {
    return parse(field, parse_number<std::int64_t>, "a whole number in range");
  }
  std::optional<double> real(Field field) const { return parse(field, parse_number<double>, "a number"); }
  std::optional<bool> boolean(Field field) const { return parse(field, parse_bool, "true or false"); }

  std::int64_t size(Field field) const {
    if (const auto value = integer(field)) return *value;
    throw InputError(fmt::format("{} is missing; it needs a whole number", name(field)));
  }

 private:
  static std::string_view name(Field field) { return field_names.at(static_cast<std::size_t>(field)); }

  template <class Value>
  std::optional<Value> parse(Field field, std::optional<Value> (*parser)(std::string_view),
                             std::string_view wanted) const {
    if (text(field).empty()) return std::nullopt;
    if (const auto value = parser(text(field))) return value;
    throw InputError(fmt::format("{} is '{:.60}', which is not {}", name(field), text(field), wanted));
  }

  const FieldViews& fields_;
};

/// No kernel gains from more than 16 bytes. A value that is no power of two is left for validation to refuse.
std::int32_t useful_alignment(std::int64_t bytes) {
  constexpr std::int64_t most_useful = 16;
  if (bytes > most_useful && std::has_single_bit(static_cast<std::uint64_t>(bytes))) return most_useful;
  return static_cast<std::int32_t>(std::clamp(bytes, -max_dimension, max_dimension));
}

Problem problem_from_views(const FieldViews& fields) {
  constexpr auto transposes_words =
      std::to_array<std::string_view>({"NN", "NT", "TN", "TT", "NC", "CN", "TC", "CT", "CC"});
  const FieldParser parser(fields);
  Problem problem;
  problem.type = static_cast<Type>(parser.choice(Field::type, type_names));
  const std::string_view transposes = transposes_words.at(parser.choice(Field::trans, transposes_words));
  problem.transpose_a = transposes[0] != 'N';
  problem.transpose_b = transposes[1] != 'N';
  problem.conjugate_a = transposes[0] == 'C';
  problem.conjugate_b = transposes[1] == 'C';
  problem.m = parser.size(Field::m);
  problem.n = parser.size(Field::n);
  problem.batch = parser.size(Field::batch);
  problem.k = parser.size(Field::k);
  problem.batching = parser.choice_if_given<Batching>(Field::batching, batching_names).value_or(problem.batching);
  problem.alpha = parser.real(Field::alpha).value_or(problem.alpha);
  problem.beta = parser.real(Field::beta).value_or(problem.beta);
  problem.alignment_bytes = useful_alignment(parser.integer(Field::alignment).value_or(problem.alignment_bytes));
  problem.in_place = parser.boolean(Field::in_place).value_or(problem.in_place);
  problem.out_type = parser.choice_if_given<ElementType>(Field::out_type, element_type_names);
  problem.bias = parser.boolean(Field::bias).value_or(problem.bias);
  problem.activation =
      parser.choice_if_given<Activation>(Field::activation, activation_names).value_or(problem.activation);
  problem.device_scalars = parser.choice_if_given<bool>(Field::scalars, scalars_names).value_or(problem.device_scalars);

  PartialLayouts layouts{{parser.integer(Field::lda), parser.integer(Field::stride_a)},
                         {parser.integer(Field::ldb), parser.integer(Field::stride_b)},
                         {parser.integer(Field::ldc), parser.integer(Field::stride_c)},
                         {parser.integer(Field::ldd), parser.integer(Field::stride_d)}};
  if (!layouts.d.ld && !layouts.d.stride) layouts.d = layouts.c;
  if (!layouts.c.ld && !layouts.c.stride) layouts.c = layouts.d;
  return with_layouts(problem, layouts);
}

/// It allocates nothing, since a library has tens of thousands of these.
FieldViews views_of_list(std::string_view text) {
  const auto optional_names = std::span(field_names).subspan(required_field_count);
  FieldViews views;
  std::size_t count = 0;
  for (const auto range : std::views::split(text, ',')) {
    const std::string_view piece(range.begin(), range.end());
    if (count < required_field_count) {
      views[count++] = trimmed(piece);
      continue;
    }
    const std::size_t equals = piece.find('=');
    if (equals == std::string_view::npos)
      throw InputError(fmt::format("'{}' follows K, where only NAME=VALUE may, as in beta=1", piece));
    const std::string_view name = trimmed(piece.substr(0, equals));
    const auto position = find_ignoring_case(optional_names, name);
    if (!position) throw InputError(fmt::format("unknown field '{}'; {}", name, suggest_name(name, optional_names)));
    views.at(required_field_count + *position) = trimmed(piece.substr(equals + 1));
  }
  if (count < required_field_count) throw InputError("expected TYPE,TRANS,M,N,BATCH,K, as in sgemm,NT,1024,512,1,256");
  return views;
}

}  // namespace

ProblemFields fields_of(const Problem& p) {
  using fmt::to_string;
  return {{std::string(name_of(p.type)),
           transposes_name(p),
           to_string(p.m),
           to_string(p.n),
           to_string(p.batch),
           to_string(p.k),
           std::string(name_of(p.batching)),
           to_string(p.a.ld),
           to_string(p.b.ld),
           to_string(p.c.ld),
           to_string(p.d.ld),
           to_string(p.a.stride),
           to_string(p.b.stride),
           to_string(p.c.stride),
           to_string(p.d.stride),
           to_string(p.alpha),
           to_string(p.beta),
           to_string(p.alignment_bytes),
           to_string(p.in_place),
           std::string(p.out_type ? name_of(*p.out_type) : ""),
           p.bias ? "true" : "",
           std::string(p.activation != Activation::none ? name_of(p.activation) : ""),
           std::string(p.device_scalars ? scalars_names[1] : "")}};
}

Problem problem_from_fields(const ProblemFields& fields) {
  FieldViews views;
  std::ranges::copy(fields.texts, views.begin());
  return problem_from_views(views);
}

Problem parse_problem(std::string_view text) {
  try {
    return problem_from_views(views_of_list(text));
  } catch (const InputError& error) {
    throw InputError(fmt::format("problem '{}': {}", text, error.what()));
  }
}

}  // namespace gpuperf::gemm
