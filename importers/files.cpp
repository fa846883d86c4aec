#include "importers/files.h"

#include "importers/caffe/family.h"
#include "importers/caffe/reader.h"
#include "importers/legacy/detection_nodes.h"
#include "importers/mxnet/family.h"
#include "importers/mxnet/reader.h"
#include "importers/tensorflow/family.h"
#include "importers/tensorflow/reader.h"
#include "ir/wrong_files.h"

namespace onnxhone::importers {
namespace {

std::optional<Format> format_of(const std::string& path) {
  refuse_bundles(path);
  return recognize(MappedFile(path));
}

// The two files of a pair, as in "a prototxt" and "a caffemodel".
std::string_view part_name(Source source, bool holds_weights) {
  switch (source) {
    case Source::caffe: return holds_weights ? "a caffemodel" : "a prototxt";
    case Source::mxnet: return holds_weights ? "a .params file" : "a symbol of MXNet";
    case Source::tensorflow: return "a TensorFlow graph";
    default: return "an ONNX model";
  }
}

bool comes_in_pairs(Source source) { return source == Source::caffe || source == Source::mxnet; }

template <class Action>
auto reading(const MappedFile& file, const Action& action) {
  return in_context([&] { return printable(file.path()); }, action);
}

Network read_caffe(const MappedFile& graph, const MappedFile* weights) {
  Network network = reading(graph, [&] { return caffe::read_prototxt(graph.text()); });
  if (weights) reading(*weights, [&] { caffe::add_weights(network, weights->text()); });
  return network;
}

Network read_mxnet(const MappedFile& graph, const MappedFile* weights) {
  mxnet::Params params;
  if (weights)
    params = reading(*weights, [&] { return mxnet::read_params(weights->text(), weights->owner()); });
  return reading(graph, [&] { return mxnet::read_symbol(graph.text(), params); });
}

Network read_tensorflow(const MappedFile& graph, const Request& request) {
  const std::optional<Format> format = recognize(graph);
  return reading(graph,
                 [&] { return tensorflow::read_graph(graph.text(), format && format->is_text, request); });
}

}  // namespace

Source source_of(const Files& files) {
  const std::optional<Format> first = format_of(files.graph);
  std::optional<Format> second;
  if (!files.weights.empty()) second = format_of(files.weights);
  const std::string graph = printable(files.graph), weights = printable(files.weights);
  if (first && first->holds_weights && files.source.value_or(first->source) == first->source) {
    require(!second || second->holds_weights, "the files are swapped: ", graph, " holds weights, and ",
            weights, " the graph. Give the graph first.");
    fail(graph, " is ", part_name(first->source, true), ", which holds weights. Give ",
         part_name(first->source, false), " first, and then this file.");
  }
  if (!first && !files.source) {
    refuse_known_formats(MappedFile(files.graph));
    fail(graph, " is not a model of TensorFlow, Caffe, MXNet or ONNX. If it is, say which with --from.");
  }
  const Source source = files.source ? *files.source : first->source;
  require(!first || first->source == source || !first->is_text, graph, " is ",
          part_name(first.value_or(Format{source}).source, false), ", but --from says ", source, ".");
  if (files.weights.empty()) return source;
  require(comes_in_pairs(source), graph, " is ", part_name(source, false),
          ", which holds its own weights. Leave out ", weights, ".");
  if (!second) refuse_known_formats(MappedFile(files.weights));
  if (second && (second->source != source || !second->holds_weights)) {
    fail(weights, " is ", part_name(second->source, second->holds_weights), ", but ", graph, " needs ",
         part_name(source, true), ".");
  }
  return source;
}

Translation translate_files(const Files& files, Source source, const Request& request) {
  const MappedFile graph(files.graph);
  const auto weights = files.weights.empty() ? nullptr : std::make_shared<const MappedFile>(files.weights);
  const Network network = source == Source::caffe   ? read_caffe(graph, weights.get())
                          : source == Source::mxnet ? read_mxnet(graph, weights.get())
                                                    : read_tensorflow(graph, request);
  try {
    return reading(graph, [&] { return translate(network, framework_of(source), request); });
  } catch (const MissingWeights& error) {
    if (!comes_in_pairs(source)) throw;
    if (weights)
      fail(error.what(), ". Is ", printable(files.weights), " whole, and does it belong to this model?");
    fail(error.what(), ". Give ", part_name(source, true), " after ", printable(files.graph), ".");
  }
}

const Framework& framework_of(Source source) {
  switch (source) {
    case Source::tensorflow: return tensorflow::framework();
    case Source::caffe: return caffe::framework();
    case Source::mxnet: return mxnet::framework();
    default: return legacy::framework();
  }
}

}  // namespace onnxhone::importers
