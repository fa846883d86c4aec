// In place of libFuzzer's main: gives the target each file that is named, and says what became of it.
#include <fstream>
#include <iostream>
#include <iterator>
#include <span>

#include "tests/fuzz/target.h"

// NOLINTNEXTLINE(bugprone-exception-escape): a finding ends the program, as it does under libFuzzer.
int main(int argc, char** argv) {
  for (const char* path : std::span(argv, argc).subspan(1)) {
    std::ifstream file(path, std::ios::binary);
    onnxhone::fuzz::expect(file.is_open(), "cannot read an input");
    const std::string input(std::istreambuf_iterator<char>(file), {});
    std::cout << path << std::flush;
    std::cout << (onnxhone::fuzz::accepts(input) ? " accepted\n" : " refused\n");
  }
}
