#include "device/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>

#include "base/embedded.hpp"
#include "base/process_lifetime.hpp"
#include "base/text.hpp"
#include "device/compiler_use.hpp"
#include "device/gpu.hpp"
#include "device/toolkits.hpp"

namespace gpuperf {
namespace {

/// NVRTC and hiprtc differ only in the names.
struct RuntimeCompiler {
  using Program = struct OpaqueProgram*;

  CompilerInfo info;
  bool has_own_cache;
  int (*create)(Program*, const char*, const char*, int, const char* const*, const char* const*);
  int (*destroy)(Program*);
  int (*compile)(Program, int, const char* const*);
  int (*log_size)(Program, std::size_t*);
  int (*log)(Program, char*);
  int (*image_size)(Program, std::size_t*);
  int (*image)(Program, char*);
  int (*add_name)(Program, const char*);
  int (*symbol_of_name)(Program, const char*, const char**);
};

std::array<int, 2> nvrtc_major_and_minor(const SharedLibrary& library) {
  int (*version)(int*, int*) = nullptr;
  library.bind(version, "nvrtcVersion");
  int major = 0;
  int minor = 0;
  version(&major, &minor);
  return {major, minor};
}

std::string nvrtc_version(const SharedLibrary& library) {
  return fmt::to_string(fmt::join(nvrtc_major_and_minor(library), "."));
}

/// NVRTC asks the loader for this library by name alone, and so misses the one beside it in a pip wheel.
void preload_builtins(const SharedLibrary& nvrtc) {
  SharedLibrary::open_file(
      std::filesystem::path(nvrtc.path()).replace_filename("libnvrtc-builtins.so." + nvrtc_version(nvrtc)));
}

/// NVRTC 13 dropped the GPUs before sm_75, and each release knows only those that came before it.
bool compiles_for_every_gpu(const SharedLibrary& nvrtc) {
  std::vector<DeviceInfo> gpus;
  try {
    gpus = list_gpus(Backend::cuda);
  } catch (const MachineError&) {
    return true;  // compiling needs no driver
  }
  if (gpus.empty()) return true;
  int (*count_targets)(int*) = nullptr;
  int (*list_targets)(int*) = nullptr;
  nvrtc.bind(count_targets, "nvrtcGetNumSupportedArchs");
  nvrtc.bind(list_targets, "nvrtcGetSupportedArchs");
  int count = 0;
  count_targets(&count);
  std::vector<int> targets(count);
  list_targets(targets.data());
  return std::ranges::all_of(
      gpus, [&](const DeviceInfo& gpu) { return std::ranges::count(targets, gpu.compute_capability()) > 0; });
}

/// hiprtcVersion answers 9.0 in every release, so this goes by the file's name, as in libhiprtc.so.6.3.42134.
std::string hiprtc_version(const SharedLibrary& library) {
  constexpr std::string_view extension = ".so.";
  const std::string name = std::filesystem::weakly_canonical(library.path()).filename();
  const std::size_t at = name.find(extension);
  return "hiprtc " + (at == std::string::npos ? name : name.substr(at + extension.size()));
}

/// The targets known to the code object manager beside hiprtc, which does its work. None if it is not there.
std::vector<std::string> comgr_targets(const std::filesystem::path& folder) {
  const auto comgr = SharedLibrary::open({folder / "libamd_comgr.so.3", folder / "libamd_comgr.so.2"});
  if (!comgr) return {};
  int (*isa_count)(std::size_t*) = nullptr;
  int (*isa_name)(std::size_t, const char**) = nullptr;
  comgr->bind(isa_count, "amd_comgr_get_isa_count");
  comgr->bind(isa_name, "amd_comgr_get_isa_name");
  std::size_t count = 0;
  isa_count(&count);
  std::vector<std::string> targets;
  for (std::size_t i = 0; i < count; ++i) {
    constexpr std::string_view triple = "amdgcn-amd-amdhsa--";
    const char* name = nullptr;
    if (isa_name(i, &name) == 0) targets.emplace_back(std::string_view(name).substr(triple.size()));
  }
  return targets;
}

/// hiprtc crashes on a target that it does not know. Features may follow the name, as in gfx90a:xnack-.
void require_hip_target(const CompilerInfo& hiprtc, std::string_view architecture) {
  static const NeverDestroyed targets(comgr_targets(std::filesystem::path(hiprtc.library_path).parent_path()));
  if ((*targets).empty() || std::ranges::count(*targets, split(architecture, ':').front()) > 0) return;
  throw MachineError(fmt::format("{} has no target {}; to use a newer ROCm, name its folder in ROCM_PATH",
                                 hiprtc.version, architecture));
}

std::optional<RuntimeCompiler> load_compiler(Backend backend) {
  const bool is_cuda = backend == Backend::cuda;
  const auto library = is_cuda ? open_cuda_library("nvrtc", compiles_for_every_gpu)
                               : open_rocm_library({"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5",
                                                    "libamdhip64.so.5"});  // before 5.3 it lived in the runtime
  if (!library) return std::nullopt;
  if (is_cuda) preload_builtins(*library);
  const std::string prefix = is_cuda ? "nvrtc" : "hiprtc";
  const std::string get_image = prefix + (is_cuda ? "GetCUBIN" : "GetCode");
  RuntimeCompiler compiler{};
  library->bind(compiler.create, prefix + "CreateProgram");
  library->bind(compiler.destroy, prefix + "DestroyProgram");
  library->bind(compiler.compile, prefix + "CompileProgram");
  library->bind(compiler.log_size, prefix + "GetProgramLogSize");
  library->bind(compiler.log, prefix + "GetProgramLog");
  library->bind(compiler.image_size, get_image + "Size");
  library->bind(compiler.image, get_image);
  library->bind(compiler.add_name, prefix + "AddNameExpression");
  library->bind(compiler.symbol_of_name, prefix + "GetLoweredName");
  compiler.info = {is_cuda ? "NVRTC " + nvrtc_version(*library) : hiprtc_version(*library), library->path()};
  compiler.has_own_cache = is_cuda && nvrtc_major_and_minor(*library) >= std::array{12, 9};
  return compiler;
}

const std::optional<RuntimeCompiler>& runtime_compiler(Backend backend) {
  if (backend == Backend::cuda) {
    static const NeverDestroyed nvrtc(load_compiler(Backend::cuda));
    return *nvrtc;
  }
  static const NeverDestroyed hiprtc(load_compiler(Backend::hip));
  return *hiprtc;
}

std::vector<const char*> c_strings(std::span<const std::string> texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
  return pointers;
}

/// NVRTC's cache would double ours. An answer from it would also skip the first compilation, which warm_up_once needs.
std::vector<std::string> options_for(const RuntimeCompiler& compiler, std::string_view architecture) {
  std::vector<std::string> options = compiler_options(architecture);
  if (compiler.has_own_cache) options.emplace_back("--no-cache");
  return options;
}

/// NVRTC adds its last exit handler during its first compilation, so that one is kept short.
void warm_up_once(const RuntimeCompiler& nvrtc, std::string_view architecture) {
  static std::once_flag warmed_up;
  const CompilerUse use;
  std::call_once(warmed_up, [&] {
    const auto options = options_for(nvrtc, architecture);
    RuntimeCompiler::Program program = nullptr;
    if (nvrtc.create(&program, "__global__ void empty() {}", "empty.cu", 0, nullptr, nullptr) != 0) return;
    nvrtc.compile(program, static_cast<int>(options.size()), c_strings(options).data());
    nvrtc.destroy(&program);
    CompilerUse::hold_up_exit();
  });
}

void append_expanded(std::string_view source, std::set<std::string_view>& included, std::string& expanded) {
  constexpr std::string_view directive = "#include \"";
  for (const std::string_view line : split_lines(source)) {
    if (line.starts_with(directive)) {
      const std::string_view path = split(line, '"')[1];
      const auto file = std::ranges::find(embedded_files(), path, &EmbeddedFile::path);
      if (file == embedded_files().end()) throw CompileError(fmt::format("there is no embedded file {}", path));
      if (included.insert(path).second) append_expanded(file->content, included, expanded);
    } else if (line != "#pragma once") {
      expanded.append(line).push_back('\n');
    }
  }
}

}  // namespace

std::optional<CompilerInfo> find_compiler(Backend backend) {
  const auto& compiler = runtime_compiler(backend);
  return compiler ? std::optional(compiler->info) : std::nullopt;
}

Backend backend_of_architecture(std::string_view architecture) {
  if (architecture.starts_with("sm_")) return Backend::cuda;
  if (architecture.starts_with("gfx")) return Backend::hip;
  throw InputError(fmt::format("unknown architecture '{}'; expected a name like sm_90 or gfx1032", architecture));
}

std::string with_includes_expanded(std::string_view source) {
  std::set<std::string_view> included;
  std::string expanded;
  append_expanded(source, included, expanded);
  return expanded;
}

std::vector<std::string> compiler_options(std::string_view architecture) {
  if (backend_of_architecture(architecture) == Backend::hip) {
    return {"-std=c++17", "-O3", fmt::format("--offload-arch={}", architecture)};
  }
  // wgmma exists only in the target that is specific to Hopper. The verbose log gives registers and spills.
  // Warning 177 is for constants in a header that one kernel does not use.
  return {"-std=c++17", "-default-device", "--ptxas-options=-v", "--diag-suppress=177",
          fmt::format("-arch={}{}", architecture, architecture == "sm_90" ? "a" : "")};
}

void start_compiler(std::string_view architecture) {
  const Backend backend = backend_of_architecture(architecture);
  const auto& compiler = runtime_compiler(backend);
  if (!compiler) {
    throw MachineError(backend == Backend::cuda
                           ? "NVRTC (libnvrtc.so) is missing; install the CUDA toolkit, 12 or later, or set CUDA_HOME"
                           : "hiprtc (libhiprtc.so) is missing; install ROCm, or set ROCM_PATH");
  }
  if (backend == Backend::hip) require_hip_target(compiler->info, architecture);
  if (backend == Backend::cuda) warm_up_once(*compiler, architecture);
}

CompiledKernel compile(std::string_view source, std::string_view architecture) {
  return compile_user_source({.text = with_includes_expanded(source)}, architecture);
}

CompiledKernel compile_user_source(UserSource source, std::string_view architecture) {
  start_compiler(architecture);
  const auto& compiler = runtime_compiler(backend_of_architecture(architecture));
  auto options = options_for(*compiler, architecture);
  const auto is_standard = [](std::string_view option) {
    return option.starts_with("-std") || option.starts_with("--std");
  };
  if (std::ranges::any_of(source.options, is_standard)) std::erase_if(options, is_standard);
  std::ranges::move(source.options, std::back_inserter(options));
  const CompilerUse use;
  RuntimeCompiler::Program program = nullptr;
  if (compiler->create(&program, source.text.c_str(), "kernel.cu", static_cast<int>(source.header_names.size()),
                       c_strings(source.header_texts).data(), c_strings(source.header_names).data()) != 0) {
    throw MachineError(fmt::format("{} cannot start a compilation", compiler->info.version));
  }
  const auto read_output = [&](auto get_size, auto get_content) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string content(size, '\0');
    if (size > 0) get_content(program, content.data());
    return content;
  };
  if (!source.kernel.empty()) compiler->add_name(program, source.kernel.c_str());
  const int status = compiler->compile(program, static_cast<int>(options.size()), c_strings(options).data());
  CompiledKernel compiled{.image = status == 0 ? read_output(compiler->image_size, compiler->image) : "",
                          .log = read_output(compiler->log_size, compiler->log)};
  const char* symbol = nullptr;
  if (status == 0 && !source.kernel.empty()) compiler->symbol_of_name(program, source.kernel.c_str(), &symbol);
  compiled.symbol = symbol ? symbol : source.kernel;
  compiler->destroy(&program);
  std::erase(compiled.log, '\0');
  if (compiled.image.empty()) {
    throw CompileError(fmt::format("{} failed for {}: {}", compiler->info.version, architecture, compiled.log));
  }
  return compiled;
}

}  // namespace gpuperf
