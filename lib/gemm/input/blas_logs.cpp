// The logs of rocBLAS, hipBLASLt, cuBLAS and cuBLASLt. They go to standard output or error, so one file may hold
// several kinds among the program's own lines, and each line is recognised by itself.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.hpp"
#include "base/yaml.hpp"
#include "gemm/input/logged_call.hpp"
#include "gemm/input/readers.hpp"

namespace gpuperf::gemm {
namespace {

constexpr std::string_view rocblas_bench_mark = "rocblas-bench";
constexpr std::string_view hipblaslt_bench_mark = "hipblaslt-bench";
constexpr std::string_view rocblas_profile_mark = "rocblas_function";
constexpr std::string_view hipblaslt_profile_mark = "function: matmul";
constexpr std::string_view cublas_record_mark = "I! cuBLAS (v";
constexpr std::string_view lt_trace_mark = "][Trace][";

/// Empty if the mark is absent.
std::string_view text_after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + mark.size());
}

std::string_view text_before(std::string_view text, std::string_view stops) {
  return text.substr(0, text.find_first_of(stops));
}

/// Calls `visit(name, value)` for each word of the form name=value.
template <class Visit>
void for_each_assignment(std::string_view text, const Visit& visit) {
  for (const std::string_view word : split_words(text)) {
    if (mentions(word, "=")) visit(text_before(word, "="), text_after(word, "="));
  }
}

bool is_option(std::string_view word) {
  return word.size() > 1 && word.starts_with('-') && !parse_number<double>(word);
}

class BlasLogReader {
 public:
  BlasLogReader(std::string_view text, std::string file, WorkloadBuilder& workload)
      : next_(text), file_(std::move(file)), workload_(workload) {}

  void read() {
    while (has_next_line()) {
      const std::string_view line = trimmed(take_line());
      if (line.starts_with('#')) continue;
      if (mentions(line, cublas_record_mark)) {
        read_cublas_record(text_after(line, cublas_record_mark));
      } else if (line.starts_with("i!") && mentions(line, " k: ")) {
        workload_.skip(place(), "a cuBLAS record that lacks its first line");
      } else if (mentions(line, lt_trace_mark) && mentions(line, "Adesc=")) {
        read_lt_trace(line);
      } else if (mentions(line, "{") &&
                 (mentions(line, rocblas_profile_mark) || mentions(line, hipblaslt_profile_mark))) {
        read_profile_record();
      } else if (mentions(line, hipblaslt_bench_mark)) {
        read_bench_command(hipblaslt_bench_mark);
      } else if (mentions(line, rocblas_bench_mark)) {
        read_bench_command(rocblas_bench_mark);
      }
    }
    if (saw_cublas_call_ && saw_lt_call_) {
      workload_.note("cuBLAS hands its calls to cuBLASLt, so a log of both may count a call twice", file_);
    }
  }

 private:
  InputPlace place() const { return {file_, line_number_}; }
  bool has_next_line() const { return next_ != LineIterator(); }
  std::string_view take_line() {
    ++line_number_;
    line_ = *next_;
    ++next_;
    return line_;
  }

  void read_bench_command(std::string_view program) {
    LoggedCall call(place());
    std::string command(trimmed(text_after(line_, program)));
    while (command.ends_with('\\') && has_next_line()) {
      command.back() = ' ';
      command += trimmed(take_line());
    }
    std::ranges::replace(command, '=', ' ');
    std::erase_if(command, [](char c) { return c == '"' || c == '\''; });
    const auto words = split_words(text_before(command, "#|>;&"));
    if (words.empty() || !is_option(words.front())) return;  // The program is only mentioned.
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (!is_option(words[i])) continue;
      const bool has_value = i + 1 < words.size() && !is_option(words[i + 1]);
      call.set(words[i].substr(words[i].starts_with("--") ? 2 : 1), has_value ? words[i + 1] : "true");
    }
    if (!call.get("yaml").empty())
      return workload_.skip(place(), "a command that reads its problems from --yaml; give that file instead");
    if (program == hipblaslt_bench_mark) {
      call.set_default("function", "matmul");
      call.set_default("precision", "f16_r");
      call.set_default("compute_type", "f32_r");
    } else {
      call.raise_short_leading_dimensions(workload_);
    }
    call.add_to(workload_);
  }

  void read_profile_record() {
    const InputPlace start = place();
    std::string record(line_.substr(line_.find('{')));
    while (!mentions(line_, "}") && has_next_line()) record.append("\n").append(take_line());
    if (!mentions(record, "}")) start.fail("this record is cut short; complete or remove it");
    const ConfigNode arguments =
        parse_yaml(std::string_view(record).substr(0, record.rfind('}') + 1), file_, start.line);
    LoggedCall call(start);
    for (const ConfigNode& argument : arguments.entries())
      call.set(argument.key, argument.is_null() ? "" : argument.as_string());
    call.set_default("alpha", "?");
    call.set_default("beta", "?");
    call.add_to(workload_);
  }

  /// "I! cuBLAS (v12.4) function cublasStatus_t cublasSgemm_v2(...) called:", then lines of "i!  m: type=int; val=2".
  void read_cublas_record(std::string_view opening) {
    LoggedCall call(place());
    const std::string_view declaration = text_before(text_after(opening, " function "), "(");
    call.set("function", declaration.substr(declaration.rfind(' ') + 1));
    while (has_next_line() && !mentions(*next_, cublas_record_mark)) {
      const std::string_view line = trimmed(*next_);
      if (!line.empty() && !line.starts_with("i!")) break;
      take_line();
      if (mentions(line, "MathMode=")) call.set("math_mode", text_after(line, "MathMode="));
      if (!mentions(line, "; val=")) continue;
      const std::string_view name = trimmed(text_before(line.substr(2), ":"));
      const std::string_view value = text_after(line, "; val=");
      if (!value.starts_with("POINTER")) {
        call.set(name, trimmed(text_before(value, "(")));
      } else {
        call.set(name, name == "alpha" || name == "beta" ? "?" : text_before(text_after(value, "HEX:"), ")"));
      }
    }
    // Every routine that computes has a size n; the others only manage handles and streams.
    if (call.get("n").empty() && !mentions(lower_cased(call.get("function")), "gemm")) return;
    saw_cublas_call_ = true;
    call.add_to(workload_);
  }

  /// "... A=0x7f00 Adesc=[type=R_32F rows=64 cols=8 ld=64] ... computeDesc=[computeType=COMPUTE_32F] ... beta=0".
  void read_lt_trace(std::string_view line) {
    if (!mentions(line, "Ddesc=[") || !mentions(line, "computeDesc=[") || !mentions(line, "beta=")) {
      place().fail("this trace line is cut short or wrapped; rejoin or remove it");
    }
    LoggedCall call(place());
    call.set("function", "matmul");
    const auto descriptor = [&](std::string_view name) {
      return text_before(text_after(line, fmt::format(" {}=[", name)), "]");
    };
    for_each_assignment(line, [&](std::string_view name, std::string_view value) {
      if (name.size() == 1 || name == "alpha" || name == "beta") call.set(name, value);
    });
    for_each_assignment(descriptor("computeDesc"), [&](auto name, auto value) { call.set(name, value); });
    for (const char matrix : {'A', 'B', 'C', 'D'}) {
      for_each_assignment(descriptor(fmt::format("{}desc", matrix)),
                          [&](auto name, auto value) { set_layout_attribute(call, matrix, name, value); });
    }
    const bool transposes_a = !call.get("transa").empty() && !call.get("transa").ends_with('N');
    call.set("m", call.get("drows"));
    call.set("n", call.get("dcols"));
    call.set("k", call.get(transposes_a ? "arows" : "acols"));
    if (!call.get("batch").empty()) {
      // A layout's batch offset defaults to 0, and defaults are not logged.
      for (const std::string_view stride : {"stride_a", "stride_b", "stride_c", "stride_d"})
        call.set_default(stride, "0");
    }
    saw_lt_call_ = true;
    call.add_to(workload_);
  }

  static void set_layout_attribute(LoggedCall& call, char matrix, std::string_view name, std::string_view value) {
    if (name == "ld") {
      call.set(fmt::format("ld{}", matrix), value);
    } else if (name == "stridedBatchOffset" || name == "batch_stride") {
      call.set(fmt::format("stride{}", matrix), value);
    } else if (name == "batchCount" || name == "batch_count" || name == "batchMode") {
      call.set(name, value);
    } else if (name == "order") {
      if (!lower_cased(value).ends_with("col")) call.set("row_major", "true");
    } else {
      call.set(fmt::format("{}{}", matrix, name), value);
    }
  }

  LineIterator next_;
  std::string_view line_;
  std::size_t line_number_ = 0;
  std::string file_;
  WorkloadBuilder& workload_;
  bool saw_cublas_call_ = false;
  bool saw_lt_call_ = false;
};

}  // namespace

bool is_blas_log(std::string_view text) {
  constexpr auto marks =
      std::to_array<std::string_view>({rocblas_bench_mark, hipblaslt_bench_mark, rocblas_profile_mark,
                                       hipblaslt_profile_mark, cublas_record_mark, "][cublasLt][", "][HIPBLASLT]["});
  return std::ranges::any_of(marks, [&](std::string_view mark) { return mentions(text, mark); });
}

void read_blas_log(std::string_view text, const std::string& file, WorkloadBuilder& workload) {
  BlasLogReader(text, file, workload).read();
}

}  // namespace gpuperf::gemm
