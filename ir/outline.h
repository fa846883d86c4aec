// A model that is loaded to be described. It must be neither run nor saved.
#pragma once

#include <string>

#include "ir/model.h"

namespace onnxhone {

struct Outline {
  // Zeros that take no memory stand for the large tensors that would have to be unpacked, or whose external
  // data cannot be had.
  Model model;
  // The name and version of the program that wrote it.
  std::string producer;
  // Why some external data cannot be had. Empty if all can.
  std::string data_fault;
};

Outline outline_of(Model model);
Outline load_outline(const std::string& path);

}  // namespace onnxhone
