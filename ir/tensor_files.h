// Files that hold the inputs and outputs of a run. An error names the file.
//
// A .pb file is a TensorProto, SequenceProto, MapProto or OptionalProto. It does not say which, so the
// value's type must; an unknown type stands for a tensor.
//
// NumPy has no bfloat16 and no types of 8-bit floats or of under 8 bits. Such a tensor is written as float32,
// int8 or uint8, which hold its values exactly. It is read back as the expected type if no value changes,
// and so are the untyped arrays (as in '|V2') that NumPy saves for the ml_dtypes package. Every other array
// keeps the type that its file states. Strings are written as NumPy's unicode, or as bytes if they are not
// UTF-8.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "ir/graph.h"

namespace onnxhone {

class OutputFile;
class Transaction;

// A .npy file, known by its content, or else a .pb file.
Datum read_datum(const std::string& path, const Type& expected = {});
// The name within a .pb file, without reading its elements. Empty if it has none.
std::string read_datum_name(const std::string& path);

void write_npy(OutputFile& file, const Tensor& tensor);
void write_pb(OutputFile& file, const NamedDatum& named, const Type& type = {});

// The arrays in the order of the archive. One with the name of a value in `expected` is expected to have
// that value's type.
std::vector<NamedDatum> read_npz(const std::string& path, const Values& expected = {});
// Fails unless all are tensors.
void write_npz(const std::string& path, std::span<const NamedDatum> data);

// A folder of ONNX test data holds input_0.pb, input_1.pb, ... for a graph's `required_inputs()`, and
// output_0.pb, ... for its outputs. `values` is one of those two lists.
enum class TestData { input, output };

// The paths of the files that are there, by position.
std::map<size_t, std::string> list_test_data(const std::string& folder, TestData side);
// Names each datum after its value. A value with no file is left out; a file with no value is an error.
std::vector<NamedDatum> read_test_data(const std::string& folder, TestData side, const Values& values);
// Makes the folder if need be, and replaces all its test data. A datum that is not among the graph's inputs
// or outputs, by name, is written as what it holds.
void write_test_data(Transaction& transaction, const std::string& folder, const Graph& graph,
                     std::span<const NamedDatum> inputs, std::span<const NamedDatum> outputs = {});

}  // namespace onnxhone
