#pragma once

namespace onnxhone {

class MappedFile;

// Fails on a format that people save tensors in and that we do not read, and says how to save them instead.
// The signs are weak, so this is for a file that has failed to parse.
void refuse_other_tensor_formats(const MappedFile& file);

}  // namespace onnxhone
