#include "api/options.h"

namespace onnxhone::api {

int checked_threads(int threads) {
  require(0 <= threads && threads <= max_threads, "the number of threads must be from 1 to ", max_threads,
          ", or 0 for all cores, not ", threads, ".");
  return threads;
}

}  // namespace onnxhone::api
