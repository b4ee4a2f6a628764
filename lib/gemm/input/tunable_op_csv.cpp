// PyTorch's TunableOp files: rows such as "GemmTunableOp_Half_TN,tn_M_N_K[_B_batch][_ld_lda_ldb_ldc],winner,time".

#include <fmt/format.h>

#include "base/csv.hpp"
#include "base/text.hpp"
#include "gemm/input/foreign_types.hpp"
#include "gemm/input/logged_call.hpp"
#include "gemm/input/readers.hpp"

namespace gpuperf::gemm {
namespace {

constexpr std::string_view tunable_op_mark = "TunableOp_";

void read_tunable_op_signature(std::string_view signature, InputPlace place, LoggedCall& call) {
  const auto all_parts = split(signature, '_');
  std::span<const std::string_view> parts = all_parts;
  const auto take = [&](std::initializer_list<std::string_view> names) {
    if (parts.size() <= names.size()) return false;
    for (std::size_t i = 1; const std::string_view name : names) call.set(name, parts[i++]);
    parts = parts.subspan(1 + names.size());
    return true;
  };
  const std::string_view transposes = parts.front();
  bool valid = transposes.size() == 2 && take({"m", "n", "k"});
  if (valid && !parts.empty() && equal_ignoring_case(parts.front(), "B")) valid = take({"batch"});
  if (valid && !parts.empty() && equal_ignoring_case(parts.front(), "ld")) valid = take({"lda", "ldb", "ldc"});
  if (!valid || !parts.empty())
    place.fail(fmt::format("the signature '{:.80}' is not of the form tn_M_N_K[_B_batch][_ld_lda_ldb_ldc]", signature));
  call.set("transa", transposes.substr(0, 1));
  call.set("transb", transposes.substr(1));
}

void read_tunable_op_row(const CsvRow& row, InputPlace place, WorkloadBuilder& workload) {
  const auto op = split(row.cells.front(), '_');
  const bool is_batched = op.front() == "GemmStridedBatchedTunableOp";
  if (op.front() == "GemmAndBiasTunableOp") return workload.skip(place, "gpuperf has no product with a fused bias");
  if (op.front() == "ScaledGemmTunableOp")
    return workload.skip(place, "gpuperf has no product with scaled fp8 operands");
  if (op.front() != "GemmTunableOp" && !is_batched)
    return workload.skip(place, fmt::format("{:.60} is not a plain matrix product", op.front()));
  if (row.cells.size() < 2) place.fail("this row has no signature; if it was cut short, remove it");

  LoggedCall call(place);
  call.set("function", "matmul");
  const std::string precision = plain_type_name(op.at(1));
  call.set("precision", precision);
  if (precision == "f16" || precision == "bf16") call.set("compute_type", "f32");
  call.set("alpha", "?");
  call.set("beta", "?");
  read_tunable_op_signature(row.cells[1], place, call);
  if (is_batched)
    workload.note("TunableOp does not record batch strides, so batch entries are taken to follow each other");
  call.add_to(workload);
}

}  // namespace

bool is_tunable_op_csv(std::string_view text) { return mentions(text, tunable_op_mark); }

void read_tunable_op_csv(std::string_view text, const std::string& file, WorkloadBuilder& workload) {
  const std::size_t separator_at = text.find_first_of(",;\t", text.find(tunable_op_mark));
  for (const CsvRow& row : split_csv(text, separator_at == std::string_view::npos ? ',' : text[separator_at], file)) {
    const std::string& op = row.cells.front();
    if (!op.starts_with('#') && mentions(op, tunable_op_mark)) read_tunable_op_row(row, {file, row.line}, workload);
  }
}

}  // namespace gpuperf::gemm
