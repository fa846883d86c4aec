#include "kernels/linear/tail.h"

namespace onnxhone {
namespace {

// An epilogue adds the column bias first, and sums round by their order.
template <class T>
bool take_sum(const Datum& datum, const Shape& result, int64_t columns, tuned::Epilogue<T>& epilogue) {
  if (epilogue.addend || !datum.is_tensor()) return false;
  const Tensor& addend = datum.tensor();
  if (addend.type() != element_type_of<T>() || !addend.is_aligned()) return false;
  if (addend.shape() == result) {
    epilogue.addend = addend.values<T>().data();
    return true;
  }
  const bool is_row = addend.rank() >= 1 && addend.rank() <= std::ssize(result) && addend.size() == columns &&
                      addend.dim(-1) == columns && result.back() == columns;
  if (!is_row || epilogue.column_bias) return false;
  epilogue.column_bias = addend.values<T>().data();
  return true;
}

}  // namespace

template <class T>
void take_tail(const KernelCall& call, int64_t columns, tuned::Epilogue<T>& epilogue) {
  Tail* const tail = call.tail();
  if (!tail) return;
  for (const Tail::Operation& operation : tail->operations) {
    if (const auto* clamp = std::get_if<Tail::Clamp>(&operation)) {
      epilogue.low = static_cast<T>(clamp->low);
      epilogue.high = static_cast<T>(clamp->high);
      ++tail->taken;
      return;
    }
    if (!take_sum(*std::get<Tail::Sum>(operation).addend, call.output_shape(0), columns, epilogue)) return;
    ++tail->taken;
  }
}

template void take_tail(const KernelCall&, int64_t, tuned::Epilogue<float>&);
template void take_tail(const KernelCall&, int64_t, tuned::Epilogue<double>&);

}  // namespace onnxhone
