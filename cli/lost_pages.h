#pragma once

namespace onnxhone::cli {

// Reading a page of a mapped file that has since been cut short raises SIGBUS. From now on, that ends the
// program with a message and the status for bad input.
void explain_lost_pages();

}  // namespace onnxhone::cli
