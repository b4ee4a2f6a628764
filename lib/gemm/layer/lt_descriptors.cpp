#include "gemm/layer/lt_descriptors.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "gemm/peer/cublas_lt_api.hpp"
#include "gemm/peer/vendor_codes.hpp"

namespace gpuperf::gemm::layer {
namespace {

using OfOperation = lt::OperationAttribute;
using OfLayout = lt::LayoutAttribute;

template <class... Attributes>
constexpr auto numbers_of(Attributes... attributes) {
  return std::array{static_cast<int>(attributes)...};
}

constexpr auto understood_of_operations = numbers_of(
    lt_attribute::compute_type, lt_attribute::scalar_type, lt_attribute::bias_type, OfOperation::pointer_mode,
    OfOperation::transpose_a, OfOperation::transpose_b, OfOperation::epilogue, OfOperation::bias);
constexpr auto understood_of_layouts =
    numbers_of(lt_attribute::element_type, lt_attribute::order, lt_attribute::rows, lt_attribute::columns,
               lt_attribute::ld, OfLayout::batch, OfLayout::stride, OfLayout::batch_mode);

/// Release 13 ends at 38.
constexpr int attributes_to_try = 1024;

class Attributes {
 public:
  Attributes(LtReader::GetAttribute getter, void* descriptor) : get_(getter), descriptor_(descriptor) {}

  /// The type must have the size that the header gives for the attribute.
  template <class Value>
  Value get(auto attribute) {
    Value value{};
    std::size_t written = 0;
    if (get_(descriptor_, static_cast<int>(attribute), &value, sizeof value, &written) != 0) all_were_read_ = false;
    return value;
  }

  bool all_were_read() const { return all_were_read_; }

 private:
  LtReader::GetAttribute get_;
  void* descriptor_;
  bool all_were_read_ = true;
};

/// False for one that gpuperf lacks.
bool set_epilogue(CublasCall& call, std::uint32_t epilogue) {
  call.has_bias = (epilogue & lt::bias_epilogue) != 0;
  const std::uint32_t rest = epilogue & ~lt::bias_epilogue;
  if (rest == lt::relu_epilogue) call.activation = Activation::relu;
  if (rest == lt::gelu_epilogue) call.activation = Activation::gelu;
  return call.activation != Activation::none || epilogue == lt::no_epilogue || epilogue == lt::bias_epilogue;
}

int scalar_type_for(int compute_type) {
  if (compute_type == cublas::compute_16f) return data_code(Backend::cuda, ElementType::f16);
  return data_code(Backend::cuda, compute_type == cublas::compute_64f ? ElementType::f64 : ElementType::f32);
}

int operation_code(bool transposes) { return cublas_codes.operation(transposes); }

}  // namespace

struct LtReader::Matrix {
  CublasMatrix stored;
  std::int32_t order;
  std::int64_t rows;
  std::int64_t columns;
  std::int32_t batch;
  std::uint32_t batch_mode;

  bool is_row_major() const { return order == lt_row_major; }
  std::pair<std::int64_t, std::int64_t> sizes(bool transposed = false) const {
    return transposed ? std::pair(columns, rows) : std::pair(rows, columns);
  }
};

LtReader::LtReader(const Api& api) : api_(api) {
  const int f32 = data_code(Backend::cuda, ElementType::f32);
  void* operation = nullptr;
  void* layout = nullptr;
  if (api.create_operation(&operation, cublas::compute_32f, f32) != 0 || api.create_layout(&layout, f32, 1, 1, 1) != 0)
    throw MachineError("cuBLASLt cannot make a descriptor");
  const std::unique_ptr<void, int (*)(void*)> owned_operation(operation, api.destroy_operation);
  const std::unique_ptr<void, int (*)(void*)> owned_layout(layout, api.destroy_layout);
  operation_defaults_ = defaults_of(api.get_operation, operation, understood_of_operations);
  layout_defaults_ = defaults_of(api.get_layout, layout, understood_of_layouts);
  Attributes attributes(api.get_layout, layout);
  attributes.get<std::uint32_t>(OfLayout::batch_mode);
  has_batch_mode_ = attributes.all_were_read();
}

std::vector<LtReader::Default> LtReader::defaults_of(GetAttribute get, void* descriptor,
                                                     std::span<const int> understood) {
  std::vector<Default> defaults;
  for (int attribute = 0; attribute < attributes_to_try; ++attribute) {
    Default found{.attribute = attribute};
    if (std::ranges::count(understood, attribute) > 0 || get(descriptor, attribute, nullptr, 0, &found.bytes) != 0)
      continue;
    if (found.bytes > sizeof(Value) || get(descriptor, attribute, &found.value, found.bytes, &found.bytes) != 0)
      throw MachineError("cuBLASLt has an attribute that gpuperf cannot read");
    defaults.push_back(found);
  }
  return defaults;
}

bool LtReader::has_defaults(GetAttribute get, void* descriptor, std::span<const Default> defaults) {
  return std::ranges::all_of(defaults, [&](const Default& each) {
    Value value{};
    std::size_t written = 0;
    return get(descriptor, each.attribute, &value, each.bytes, &written) == 0 && value == each.value;
  });
}

std::optional<LtReader::Matrix> LtReader::read_matrix(void* layout, const void* address) const {
  Attributes attributes(api_.get_layout, layout);
  const Matrix matrix{.stored = {.address = address,
                                 .type = attributes.get<std::int32_t>(lt_attribute::element_type),
                                 .ld = attributes.get<std::int64_t>(lt_attribute::ld),
                                 .stride = attributes.get<std::int64_t>(OfLayout::stride)},
                      .order = attributes.get<std::int32_t>(lt_attribute::order),
                      .rows = attributes.get<std::int64_t>(lt_attribute::rows),
                      .columns = attributes.get<std::int64_t>(lt_attribute::columns),
                      .batch = attributes.get<std::int32_t>(OfLayout::batch),
                      .batch_mode = has_batch_mode_ ? attributes.get<std::uint32_t>(OfLayout::batch_mode) : 0};
  return attributes.all_were_read() ? std::optional(matrix) : std::nullopt;
}

std::variant<CublasCall, Route> LtReader::read(const LtArguments& arguments) const {
  Attributes operation(api_.get_operation, arguments.operation);
  CublasCall call{.alpha = arguments.alpha,
                  .beta = arguments.beta,
                  .compute_type = operation.get<std::int32_t>(lt_attribute::compute_type),
                  .stream = arguments.stream,
                  .workspace = arguments.workspace};
  const auto operation_a = operation.get<std::int32_t>(OfOperation::transpose_a);
  const auto operation_b = operation.get<std::int32_t>(OfOperation::transpose_b);
  const auto pointer_mode = operation.get<std::int32_t>(OfOperation::pointer_mode);
  const auto scalar_type = operation.get<std::int32_t>(lt_attribute::scalar_type);
  const bool knows_epilogue = set_epilogue(call, operation.get<std::uint32_t>(OfOperation::epilogue));
  call.bias = call.has_bias ? operation.get<const void*>(OfOperation::bias) : nullptr;
  const auto bias_type = call.has_bias ? operation.get<std::int32_t>(lt_attribute::bias_type) : -1;
  call.scalars_on_device = pointer_mode == lt::scalars_on_device;

  const auto a = read_matrix(arguments.a_layout, arguments.a);
  const auto b = read_matrix(arguments.b_layout, arguments.b);
  const auto d = read_matrix(arguments.d_layout, arguments.d);
  const auto c = arguments.c_layout == arguments.d_layout ? d : read_matrix(arguments.c_layout, arguments.c);
  if (!operation.all_were_read() || !a || !b || !c || !d) return Route::invalid;
  // Below, a conjugate transpose becomes a plain one.
  const bool is_complex = a->stored.type == cublas::complex_f32 || a->stored.type == cublas::complex_f64;
  if (is_complex || scalar_type != scalar_type_for(call.compute_type) ||
      (bias_type != -1 && bias_type != d->stored.type))
    return Route::unknown_type;
  const auto is_plain = [&](const Matrix& matrix) {
    return (matrix.order == 0 || matrix.is_row_major()) && matrix.batch == d->batch && matrix.batch_mode == 0;
  };
  if (!knows_epilogue || (pointer_mode != 0 && !call.scalars_on_device) || !is_plain(*a) || !is_plain(*b) ||
      !is_plain(*c) || !is_plain(*d) || c->order != d->order || (call.has_bias && d->is_row_major()))
    return Route::unknown_setting;

  const bool transposes_a = operation_a != cublas_codes.as_stored;
  const bool transposes_b = operation_b != cublas_codes.as_stored;
  call.k = a->sizes(transposes_a).second;
  if (a->sizes(transposes_a).first != d->rows || b->sizes(transposes_b) != std::pair(call.k, d->columns) ||
      c->sizes() != d->sizes() || std::min(operation_a, operation_b) < 0 ||
      std::max(operation_a, operation_b) > cublas_codes.conjugate_transposed)
    return Route::invalid;

  // A row-major matrix is the column-major one transposed, and a transposed D is op(B)' op(A)'.
  const bool swaps = d->is_row_major();
  std::tie(call.m, call.n) = d->sizes(swaps);
  call.operation_a = operation_code((transposes_a != a->is_row_major()) != swaps);
  call.operation_b = operation_code((transposes_b != b->is_row_major()) != swaps);
  std::tie(call.a, call.b, call.c, call.d) = std::tie(a->stored, b->stored, c->stored, d->stored);
  call.c.address = arguments.c;
  call.batch = d->batch;
  if (swaps) {
    std::swap(call.a, call.b);
    std::swap(call.operation_a, call.operation_b);
  }
  return call;
}

bool LtReader::leaves_the_rest_alone(const LtArguments& arguments) const {
  return has_defaults(api_.get_operation, arguments.operation, operation_defaults_) &&
         std::ranges::all_of(std::array{arguments.a_layout, arguments.b_layout, arguments.c_layout, arguments.d_layout},
                             [&](void* layout) { return has_defaults(api_.get_layout, layout, layout_defaults_); });
}

}  // namespace gpuperf::gemm::layer
