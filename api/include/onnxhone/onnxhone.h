// The public interface of the C++ library. It needs C++17. See docs/cpp.md.
//
// All else in the source tree is private, and may change in any release.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)

namespace onnxhone::v1 {

// A fault in a file, a model or an argument. The message is that of the command line.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Numbered as in ONNX's TensorProto.DataType. A type that is not named here has its number all the same.
enum class ElementType : std::uint8_t {
  undefined = 0,
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  bfloat16 = 16,
};

using Shape = std::vector<std::int64_t>;

// A dense, row-major array of numbers. It does not change, so copies share the elements.
class Tensor {
 public:
  // No tensor at all, as for an optional input that is left out. Its type is undefined.
  Tensor();
  // There is no move, which would leave a tensor that cannot be used.
  Tensor(const Tensor&) = default;
  Tensor& operator=(const Tensor&) = default;
  // These copy the elements, and fail unless they fill the shape.
  Tensor(ElementType type, Shape shape, const void* data, std::size_t bytes);
  Tensor(Shape shape, const std::vector<float>& elements);
  Tensor(Shape shape, const std::vector<double>& elements);
  Tensor(Shape shape, const std::vector<std::int64_t>& elements);

  ElementType type() const;
  const Shape& shape() const;
  // An element of fewer than 8 bits takes a byte.
  const void* data() const;
  std::size_t bytes() const;

  // These convert as ONNX's Cast does.
  Tensor cast(ElementType type) const;
  std::vector<float> to_floats() const;
  std::vector<double> to_doubles() const;
  std::vector<std::int64_t> to_ints() const;

 private:
  friend struct Access;
  std::shared_ptr<const void> content_;
};

using Tensors = std::map<std::string, Tensor>;

// It does not change, so copies share the graph.
class Model {
 public:
  // Binary ONNX, or ONNX text from a file named *.onnxtxt. Weights stay in the file, which must not be
  // changed in place while the model lives.
  static Model load(const std::string& path);
  static Model from_bytes(std::string_view bytes);

  // Large weights go to <path>.data if that is asked for, if they were external, or past 2 GB.
  void save(const std::string& path, bool external_data = false) const;
  // Fails past 2 GB.
  std::string to_bytes() const;

 private:
  friend struct Access;
  Model() = default;
  std::shared_ptr<const void> content_;
};

// Inputs that are not given are generated.
struct CheckOptions {
  Tensors inputs;
  // By the name of a symbolic size, and of an input. `optimize` also fixes these in its result.
  std::map<std::string, std::int64_t> dims;
  std::map<std::string, Shape> input_shapes;
  std::uint64_t seed = 0;
  // 0 for all usable cores.
  int threads = 0;
  // Compare the values within the graphs too, and name the first wrong one.
  bool layers = false;
};

struct VerifyOptions : CheckOptions {
  // If either is set, NumPy's allclose rule takes the place of the measured rounding error.
  std::optional<double> rtol, atol;
};

// Each is the flag of that name of `onnxhone optimize`.
struct OptimizeOptions : CheckOptions {
  std::string profile = "default";
  std::vector<std::string> only, skip;
  std::optional<int> opset;
  bool freeze_initializers = false;
  bool verify = true;
  bool require_verified = false;
};

enum class Verdict : std::uint8_t { equal, different, not_checked };

struct Report {
  Verdict verdict = Verdict::not_checked;
  // Empty if the verdict is `equal`.
  std::string reason;
  // What the command prints, and what its --json writes.
  std::string text, json;
};

struct Optimized {
  // Nothing if the result is different or, with `require_verified`, could not be checked.
  std::optional<Model> model;
  Report report;
};

Optimized optimize(const Model& model, const OptimizeOptions& options = {});
Report verify(const Model& original, const Model& candidate, const VerifyOptions& options = {});

// Runs one model many times. It has its own copy of the weights, and threads may call it at once.
class Session {
 public:
  explicit Session(const Model& model, int threads = 0);

  // All inputs must be given, and all outputs must be tensors of numbers.
  Tensors run(const Tensors& inputs) const;

 private:
  std::shared_ptr<void> content_;
};

// See docs/custom-operators.md.
struct CustomOperator {
  using Attribute = std::variant<std::int64_t, float, std::string, std::vector<std::int64_t>,
                                 std::vector<float>, std::vector<std::string>, Tensor>;
  using Attributes = std::map<std::string, Attribute>;
  // A number, or the name of a symbolic size of an input. The empty name is a size that is not known.
  using Size = std::variant<std::int64_t, std::string>;

  struct TensorType {
    ElementType element = ElementType::undefined;
    std::vector<Size> shape;
  };

  std::string domain, name;
  std::function<std::vector<Tensor>(const std::vector<Tensor>& inputs, const Attributes&)> kernel;
  // Optional. Without it, the results have the types that the model declares.
  std::function<std::vector<TensorType>(const std::vector<TensorType>& inputs, const Attributes&)> shape_rule;
  // Whether two runs on the same inputs may differ. Then it is neither folded nor merged.
  bool is_random = false;
};

// For the whole process. It takes the place of an earlier one of its name.
void register_operator(CustomOperator op);
void unregister_operator(const std::string& domain, const std::string& name);

}  // namespace onnxhone::v1

#pragma GCC visibility pop

// Not an inline namespace, since the library has classes of these names within.
namespace onnxhone {
using namespace v1;
}
