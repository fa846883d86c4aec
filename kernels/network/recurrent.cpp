// RNN, GRU and LSTM. One product takes the inputs of all steps and directions through W. Each step then
// multiplies the hidden state by R, and hands each sample to the cell.
#include "ir/convert.h"
#include "kernels/linear/matrix_product.h"
#include "kernels/network/family.h"
#include "kernels/network/recurrent_cell.h"
#include "kernels/operands.h"
#include "kernels/tuned/build.h"

namespace onnxhone {
namespace {

constexpr int x_input = 0, w_input = 1, r_input = 2, bias_input = 3, lengths_input = 4, hidden_input = 5,
              cell_input = 6, peephole_input = 7;

// The attributes of a node.
struct Layer {
  enum class Kind { rnn, gru, lstm };
  enum class Direction { forward, reverse, bidirectional };

  explicit Layer(const Node& node)
      : kind(node.op_type() == "LSTM"  ? Kind::lstm
             : node.op_type() == "GRU" ? Kind::gru
                                       : Kind::rnn),
        direction(direction_of(node)),
        directions(direction == Direction::bidirectional ? 2 : 1),
        gates(kind == Kind::lstm  ? 4
              : kind == Kind::gru ? 3
                                  : 1),
        batch_first(node.flag("layout")),
        linear_before_reset(kind == Kind::gru && node.flag("linear_before_reset")),
        activations(recurrent_activations(node, default_activations(), directions)) {
    if (const auto* threshold = node.find<float>("clip")) clip = *threshold;
    require(!clip || *clip > 0, "clip must be positive");
  }

  static Direction direction_of(const Node& node) {
    // The first schema of GRU misspells its default.
    if (node.get<std::string>("direction") == "foward") return Direction::forward;
    return choice_of<Direction>(node, "direction", {"forward", "reverse", "bidirectional"});
  }

  std::span<const std::string_view> default_activations() const {
    static constexpr std::string_view names[] = {"Sigmoid", "Tanh", "Tanh"};
    return kind == Kind::rnn ? std::span(names).last(1) : std::span(names).first(gates - 1);
  }

  // How many gates multiply H itself by R. GRU's last gate may multiply r * H.
  int64_t direct_gates() const { return kind == Kind::gru && !linear_before_reset ? 2 : gates; }

  Kind kind;
  Direction direction;
  int64_t directions;
  int64_t gates;
  bool batch_first;
  bool linear_before_reset;
  std::vector<RecurrentActivation> activations;
  std::optional<float> clip;
};

// `expected`, with what the input's shape adds to it.
Dims expect_shape(const ShapeCall& call, int input, Dims expected) {
  if (!call.has_input(input)) return expected;
  const Dims& shape = call.shape(input);
  require(std::ranges::equal(shape, expected, [](const Dim& a, const Dim& b) { return !differ(a, b); }),
          call.node().schema().input(input)->name, " must have the shape ", expected, ", not ", shape);
  for (size_t i = 0; i < shape.size(); ++i) expected[i] = unify(expected[i], shape[i], "sizes differ");
  return expected;
}

void recurrent_shape(ShapeCall& call) {
  const Layer layer(call.node());
  const Dims& x = call.shape(x_input);
  require(x.size() == 3, "X must have rank 3, not the shape ", x);
  require(call.rank(r_input) == 3, "R must have rank 3, not the shape ", call.shape(r_input));
  const auto* stated_size = call.node().find<int64_t>("hidden_size");
  const Dim size = stated_size ? *stated_size : call.shape(r_input)[2];
  const Dim directions = layer.directions;
  expect_shape(call, r_input, {directions, layer.gates * size, size});
  expect_shape(call, w_input, {directions, layer.gates * size, x[2]});
  expect_shape(call, bias_input, {directions, 2 * layer.gates * size});
  expect_shape(call, peephole_input, {directions, 3 * size});

  const Dim& steps = x[layer.batch_first ? 1 : 0];
  const Dim batch = expect_shape(call, lengths_input, {x[layer.batch_first ? 0 : 1]})[0];
  const Dims state = layer.batch_first ? Dims{batch, directions, size} : Dims{directions, batch, size};
  expect_shape(call, hidden_input, state);
  expect_shape(call, cell_input, state);
  call.set_shape(
      0, layer.batch_first ? Dims{batch, steps, directions, size} : Dims{steps, directions, batch, size});
  call.set_shape(1, state);
  call.set_shape(2, state);
}

Dim recurrent_multiply_adds(const ShapeCall& call) {
  const Dims& x = call.shape(x_input);
  return x[0] * x[1] * (product(call.shape(w_input)) + product(call.shape(r_input)));
}

template <class T>
class Recurrence {
 public:
  explicit Recurrence(KernelCall& call)
      : call_(call),
        loops_(call.build().loops<T>()),
        layer_(call.node()),
        steps_(call.input(x_input).dim(layer_.batch_first ? 1 : 0)),
        batch_(call.input(x_input).dim(layer_.batch_first ? 0 : 1)),
        size_(call.input(r_input).dim(2)),
        width_(layer_.gates * size_),
        hidden_(initial_state(hidden_input)),
        cell_(initial_state(cell_input)),
        gates_(call.temporary(element_type_of<T>(), {layer_.directions, batch_, width_})),
        lengths_(sequence_lengths()),
        projected_(project()),
        packed_(packed_weights()),
        history_(call.has_output(0) ? call.output(0).writable<T>().data() : nullptr) {}

  void run() {
    // A thread per direction never waits for another, but with more threads the steps are split instead.
    const int64_t cost = call_.team().size() <= layer_.directions ? steps_ * batch_ * width_ : 0;
    call_.team().parallel_for(layer_.directions, cost, [&](int64_t begin, int64_t end) {
      for (int64_t direction = begin; direction < end; ++direction) run_direction(direction);
    });
    if (call_.has_output(1)) call_.set_output(1, hidden_);
    if (call_.has_output(2)) call_.set_output(2, cell_);
  }

 private:
  using Formula = void (RecurrentCell<T>::*)(const Sample<T>&) const;

  // Null if it is left out.
  const T* input_row(int input, int64_t direction) const {
    if (!call_.has_input(input)) return nullptr;
    const Tensor& tensor = call_.input(input);
    return tensor.values<T>().data() + direction * (tensor.size() / layer_.directions);
  }

  // The states are kept in the layout of the results.
  int64_t state_offset(int64_t direction, int64_t sample) const {
    return (layer_.batch_first ? sample * layer_.directions + direction : direction * batch_ + sample) *
           size_;
  }

  Tensor initial_state(int input) const {
    Tensor state =
        call_.temporary(element_type_of<T>(), layer_.batch_first ? Shape{batch_, layer_.directions, size_}
                                                                 : Shape{layer_.directions, batch_, size_});
    if (call_.has_input(input)) {
      convert_into(call_.input(input), state);
    } else {
      std::ranges::fill(state.writable<T>(), 0);
    }
    return state;
  }

  Ints sequence_lengths() const {
    Ints lengths =
        call_.has_input(lengths_input) ? to_ints(call_.input(lengths_input)) : Ints(batch_, steps_);
    for (const int64_t length : lengths) {
      require(length >= 0 && length <= steps_, "sequence_lens must lie in 0 to ", steps_, ", not ", length);
    }
    return lengths;
  }

  // Wb + Rb, but for the part of Rb that GRU's reset gate applies to.
  Tensor summed_bias() const {
    if (!call_.has_input(bias_input)) return {};
    Tensor sum = call_.temporary(element_type_of<T>(), {layer_.directions * width_});
    const int64_t summed = layer_.linear_before_reset ? 2 * size_ : width_;
    T* to = sum.writable<T>().data();
    for (int64_t direction = 0; direction < layer_.directions; ++direction) {
      const T* const bias = input_row(bias_input, direction);
      for (int64_t k = 0; k < width_; ++k) *to++ = k < summed ? bias[k] + bias[width_ + k] : bias[k];
    }
    return sum;
  }

  Tensor project() const {
    const Tensor& x = call_.input(x_input);
    const Tensor w = call_.input(w_input).reshaped({layer_.directions * width_, x.dim(2)});
    return multiply(call_,
                    {.a = x, .b = w, .transpose_b = true, .addend = summed_bias(), .b_input = w_input});
  }

  // R^T has two parts: that of the direct gates, and the rest. This multiplies a state by one of them.
  tuned::Product<T> recurrent_product(int64_t direction, int part) {
    const int64_t direct = layer_.direct_gates() * size_;
    const int64_t first = part == 0 ? 0 : direct;
    const T* const state = (part == 0 ? hidden_ : cell_).template values<T>().data();
    return {.rows = batch_,
            .columns = part == 0 ? direct : width_ - direct,
            .depth = size_,
            .a = {state + state_offset(direction, 0), state_offset(0, 1)},
            .b = {input_row(r_input, direction) + first * size_, 1, size_},
            .c = gates_.writable<T>().data() + direction * batch_ * width_ + first,
            .c_row_stride = width_};
  }

  // For each direction and part. None where the products would be no faster for it.
  std::vector<Tensor> packed_weights() {
    const auto pack = [&] {
      std::vector<Tensor> packed;
      for (int i = 0; i < 2 * layer_.directions; ++i) {
        const tuned::Product<T> product = recurrent_product(i / 2, i % 2);
        Tensor& panels = packed.emplace_back(element_type_of<T>(),
                                             Shape{loops_.products.packed_size(size_, product.columns)});
        if (product.columns > 0)
          loops_.products.pack(product.b, size_, product.columns, panels.writable<T>().data(), call_.team());
      }
      return packed;
    };
    if (batch_ <= tuned::few_vectors) return {};
    if (const auto* cached = call_.cached<std::vector<Tensor>>(r_input, pack)) return *cached;
    return steps_ > 1 ? pack() : std::vector<Tensor>{};
  }

  RecurrentCell<T> cell_of(int64_t direction) const {
    const T* const bias = input_row(bias_input, direction);
    return {.loops = loops_.vectors,
            .size = size_,
            .activations = &layer_.activations[direction * layer_.default_activations().size()],
            .clip = layer_.clip,
            .peepholes = input_row(peephole_input, direction),
            .input_forget = call_.node().flag("input_forget"),
            .reset_bias = bias && layer_.linear_before_reset ? bias + width_ + 2 * size_ : nullptr};
  }

  // What follows the product by each part of R.
  std::vector<Formula> formulas() const {
    using Cell = RecurrentCell<T>;
    if (layer_.kind == Layer::Kind::rnn) return {&Cell::rnn};
    if (layer_.kind == Layer::Kind::lstm) return {&Cell::lstm};
    if (layer_.linear_before_reset) return {&Cell::gru_linear_before_reset};
    return {&Cell::gru_reset, &Cell::gru_update};
  }

  Sample<T> sample_at(int64_t direction, int64_t step, int64_t sample) {
    const int64_t row = layer_.batch_first ? sample * steps_ + step : step * batch_ + sample;
    return {projected_.values<T>().data() + (row * layer_.directions + direction) * width_,
            gates_.writable<T>().data() + (direction * batch_ + sample) * width_,
            hidden_.writable<T>().data() + state_offset(direction, sample),
            cell_.writable<T>().data() + state_offset(direction, sample)};
  }

  // A sample keeps its state through the steps past its length, so in reverse it starts at its own end.
  void run_direction(int64_t direction) {
    const bool reversed = direction == 1 || layer_.direction == Layer::Direction::reverse;
    const RecurrentCell<T> cell = cell_of(direction);
    const std::vector<Formula> parts = formulas();
    for (int64_t turn = 0; turn < steps_; ++turn) {
      const int64_t step = reversed ? steps_ - 1 - turn : turn;
      for (int part = 0; part < std::ssize(parts); ++part) {
        tuned::Product<T> product = recurrent_product(direction, part);
        if (!packed_.empty()) product.packed_b = packed_[2 * direction + part].template values<T>().data();
        loops_.products.multiply(product, call_.team());
        call_.team().parallel_for(batch_, 4 * width_, [&](int64_t begin, int64_t end) {
          for (int64_t sample = begin; sample < end; ++sample) {
            if (step < lengths_[sample]) (cell.*parts[part])(sample_at(direction, step, sample));
          }
        });
      }
      if (history_) record(direction, step);
    }
    clear_empty_sequences(direction);
  }

  void record(int64_t direction, int64_t step) {
    for (int64_t sample = 0; sample < batch_; ++sample) {
      const int64_t row = layer_.batch_first ? (sample * steps_ + step) * layer_.directions + direction
                                             : (step * layer_.directions + direction) * batch_ + sample;
      if (step < lengths_[sample]) {
        std::copy_n(hidden_.values<T>().data() + state_offset(direction, sample), size_,
                    history_ + row * size_);
      } else {
        std::fill_n(history_ + row * size_, size_, 0);
      }
    }
  }

  // An empty sequence has no last output. The specification leaves that open, and onnxruntime gives zeros.
  void clear_empty_sequences(int64_t direction) {
    for (int64_t sample = 0; sample < batch_; ++sample) {
      if (lengths_[sample] > 0) continue;
      for (Tensor* state : {&hidden_, &cell_})
        std::fill_n(state->writable<T>().data() + state_offset(direction, sample), size_, 0);
    }
  }

  KernelCall& call_;
  const tuned::Loops<T>& loops_;
  const Layer layer_;
  const int64_t steps_, batch_, size_;
  const int64_t width_;  // of all gates
  Tensor hidden_, cell_, gates_;
  const Ints lengths_;
  const Tensor projected_;
  const std::vector<Tensor> packed_;
  T* const history_;  // Y, or null
};

void recurrent_kernel(KernelCall& call) {
  dispatch(floats, call.input(x_input).type(), [&]<class T>() { Recurrence<T>(call).run(); });
}

}  // namespace

Operators recurrent_operators() {
  const auto entry = [](std::string_view name) {
    return Operator{.name = name,
                    .shape = recurrent_shape,
                    .kernel = recurrent_kernel,
                    .multiply_adds = recurrent_multiply_adds};
  };
  return {entry("GRU"), entry("LSTM"), entry("RNN")};
}

}  // namespace onnxhone
