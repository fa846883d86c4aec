// Schemas are built one by one as they are asked for. libonnx's registry, which builds them all, is the
// judge.
#include <doctest/doctest.h>
#include <onnx/defs/schema.h>

#include "ir/schema.h"

namespace onnxhone {
namespace {

TEST_CASE("each operator of each domain is found in the version that the registry gives") {
  using Registry = onnx::OpSchemaRegistry;
  for (const onnx::OpSchema& latest : Registry::get_all_schemas()) {
    for (const auto& [domain, versions] : Registry::DomainToVersionRange::Instance().Map()) {
      for (int opset = 1; opset <= versions.second; ++opset) {
        const onnx::OpSchema* expected = Registry::Schema(latest.Name(), opset, domain);
        const Schema found = look_up_schema(domain, latest.Name(), opset);
        INFO(domain, " ", latest.Name(), " ", opset);
        CHECK(found.since == (expected ? expected->SinceVersion() : 0));
        if (expected && !expected->outputs().empty())
          CHECK((found.outputs[0].element_types.any() || !found.outputs[0].tensors_only));
      }
    }
  }
}

}  // namespace
}  // namespace onnxhone
