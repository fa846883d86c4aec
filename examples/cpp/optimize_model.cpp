// Optimizes a model, and saves the result if it is verified: optimize_model IN OUT
#include <iostream>

#include <onnxhone/onnxhone.h>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: optimize_model IN OUT\n";
    return 2;
  }
  try {
    onnxhone::OptimizeOptions options;
    options.require_verified = true;
    const auto [result, report] = onnxhone::optimize(onnxhone::Model::load(argv[1]), options);
    std::cout << report.text;
    if (!result) {
      std::cerr << "error: " << report.reason << '\n';
      return 1;
    }
    result->save(argv[2]);
  } catch (const onnxhone::Error& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
