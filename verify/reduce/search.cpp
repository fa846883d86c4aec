#include "verify/reduce/search.h"

#include <algorithm>
#include <cmath>

namespace onnxhone {

bool drop_runs(FunctionRef<Ints()> items, FunctionRef<bool(std::span<const int64_t>)> try_drop) {
  bool any = false;
  Ints left = items();
  int64_t length = std::ssize(left);
  do {
    length = ceil_div(std::min<int64_t>(length, std::ssize(left)), 2);
    for (int64_t end = std::ssize(left); end > 0;) {
      const int64_t begin = std::max<int64_t>(0, end - length);
      const int64_t first = left[begin];
      if (try_drop(std::span(left).subspan(begin, end - begin))) {
        any = true;
        left = items();
      }
      end = std::ranges::lower_bound(left, first) - left.begin();
    }
  } while (length > 1);
  return any;
}

double share_reduced(int64_t left, int64_t total) {
  return total > 0 ? 1 - std::log1p(left) / std::log1p(total) : 0;
}

}  // namespace onnxhone
