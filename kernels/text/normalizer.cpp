// StringNormalizer drops the stop words from a list of strings, and changes the case of the rest.
// If none is left, the result holds one empty string.
#include <unordered_set>

#include "kernels/operands.h"
#include "kernels/text/family.h"
#include "kernels/text/letter_case.h"
#include "kernels/text/operands.h"

namespace onnxhone {
namespace {

void normalizer_shape(ShapeCall& call) {
  require_strings(call);
  const Dims& x = call.shape(0);
  require(x.size() == 1 || (x.size() == 2 && !differ(x.front(), 1)),
          "the input must have the shape [C] or [1,C], not ", x);
  const auto* stop_words = call.node().find<Strings>("stopwords");
  const bool may_shrink = stop_words && !stop_words->empty() && !at_most(x.back(), 1);
  Dims shape(x.size(), 1);
  shape.back() = may_shrink ? Dim::unknown() : max(x.back(), 1);
  call.set_shape(0, std::move(shape));
}

void normalizer_kernel(KernelCall& call) {
  const Node& node = call.node();
  const auto locale = node.get<std::string>("locale", "");
  const auto result_case = choice_of<LetterCase>(node, "case_change_action", {"NONE", "LOWER", "UPPER"});
  const LetterCase key_case = node.flag("is_case_sensitive") ? LetterCase::unchanged : LetterCase::lower;
  std::unordered_set<std::string> stop_words;
  for (const std::string& word : node.get<Strings>("stopwords", {}))
    stop_words.insert(in_case(key_case, word, locale));

  Strings kept;
  for (const std::string& word : call.input(0).values<std::string>()) {
    if (stop_words.empty() || !stop_words.contains(in_case(key_case, word, locale)))
      kept.push_back(in_case(result_case, word, locale));
  }
  Shape shape = call.input(0).shape();
  shape.back() = std::max<int64_t>(std::ssize(kept), 1);
  std::ranges::move(kept, call.output(0, std::move(shape)).writable<std::string>().begin());
}

}  // namespace

Operators normalizer_operators() { return {{"StringNormalizer", normalizer_shape, normalizer_kernel}}; }

}  // namespace onnxhone
