// com.microsoft's Tokenizer, with which converted scikit-learn pipelines split their text.
#include <deque>

#include <re2/re2.h>

#include "kernels/extensions/schemaless.h"
#include "kernels/text/family.h"

namespace onnxhone {
namespace {

using Tokens = std::vector<std::string_view>;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

// The position after the UTF-8 character at `position`.
size_t after_character(std::string_view text, size_t position) {
  for (++position; position < text.size() && !starts_character(text[position]);) ++position;
  return position;
}

// The tokens are the matches of one pattern, or what is left between those of several, or the characters.
class Tokenizer {
 public:
  explicit Tokenizer(const Node& node)
      : separates_(node.attribute("separators") != nullptr), least_length_(node.get<int64_t>("mincharnum")) {
    require(least_length_ > 0, "mincharnum must be positive, not ", least_length_);
    const Strings sources =
        separates_ ? node.get<Strings>("separators") : Strings{node.get<std::string>("tokenexp")};
    require(!sources.empty(), "separators must not be empty");
    if (sources == Strings{separates_ ? "" : "."}) {
      require(least_length_ == 1, "mincharnum must be 1 where the tokens are characters");
      return;
    }
    RE2::Options options(RE2::Quiet);
    options.set_longest_match(true);
    for (const std::string& source : sources) {
      const RE2& pattern = patterns_.emplace_back(source, options);
      require(pattern.ok(), quote(source), " is not valid RE2 syntax: ", printable(pattern.error()));
    }
  }

  Tokens operator()(std::string_view text) const {
    if (patterns_.empty()) return characters(text);
    if (!separates_) return matches(text);
    Tokens tokens{text};
    for (const RE2& separator : patterns_) {
      Tokens finer;
      for (const std::string_view token : tokens) split(token, separator, finer);
      tokens = std::move(finer);
    }
    return tokens;
  }

 private:
  struct Range {
    size_t begin, end;
  };

  static std::optional<Range> search(const RE2& pattern, std::string_view text, size_t from) {
    absl::string_view found;
    if (from >= text.size() || !pattern.Match(text, from, text.size(), RE2::UNANCHORED, &found, 1))
      return std::nullopt;
    const size_t begin = found.data() - text.data();
    return Range{begin, begin + found.size()};
  }

  static Tokens characters(std::string_view text) {
    Tokens tokens;
    for (size_t at = 0; at < text.size(); at += tokens.back().size())
      tokens.push_back(text.substr(at, after_character(text, at) - at));
    return tokens;
  }

  bool keep(std::string_view token, Tokens& tokens) const {
    const bool is_long_enough = std::ranges::count_if(token, starts_character) >= least_length_;
    if (is_long_enough) tokens.push_back(token);
    return is_long_enough;
  }

  Tokens matches(std::string_view text) const {
    Tokens tokens;
    for (size_t at = 0; const std::optional<Range> match = search(patterns_.front(), text, at);) {
      const bool kept = keep(text.substr(match->begin, match->end - match->begin), tokens);
      at = kept ? match->end : after_character(text, match->begin);
    }
    return tokens;
  }

  // An empty match takes the next character with it.
  void split(std::string_view text, const RE2& separator, Tokens& tokens) const {
    size_t at = 0;
    while (const std::optional<Range> match = search(separator, text, at)) {
      keep(text.substr(at, match->begin - at), tokens);
      at = match->end > match->begin ? match->end : after_character(text, match->begin);
    }
    if (at < text.size()) keep(text.substr(at), tokens);
  }

  bool separates_;
  int64_t least_length_;
  std::deque<RE2> patterns_;
};

void tokenize_shape(ShapeCall& call) {
  require(call.input_count() == 1 && call.node().output_count() == 1,
          "it must have one input and one output");
  const ElementType type = call.element_type(0);
  require(type == ElementType::string || type == ElementType::undefined, "the input must hold strings, not ",
          type);
  Dims shape = call.shape(0);
  require(shape.size() == 1 || shape.size() == 2, "the input must have rank 1 or 2, not ", shape.size());
  shape.push_back(Dim::unknown());
  call.set_type(0, Type::tensor(ElementType::string, std::move(shape)));
}

// Rows are padded to the longest. If no text has a token, there are no marks either.
void tokenize_kernel(KernelCall& call) {
  const Tokenizer tokenize(call.node());
  const bool marks = call.node().flag("mark");
  const auto& padding = call.node().get<std::string>("pad_value");
  std::vector<Tokens> rows;
  int64_t width = 0;
  for (const std::string& text : call.input(0).values<std::string>())
    width = std::max(width, std::ssize(rows.emplace_back(tokenize(text))));
  Shape shape = call.input(0).shape();
  shape.push_back(width > 0 && marks ? width + 2 : width);
  auto next = call.output(0, shape).writable<std::string>().begin();
  if (width == 0) return;
  for (Tokens& row : rows) {
    if (marks) {
      row.insert(row.begin(), "\x02");
      row.emplace_back("\x03");
    }
    row.resize(shape.back(), padding);
    next = std::ranges::copy(row, next).out;
  }
}

}  // namespace

Operators tokenizer_operators() {
  return in_microsoft_domain({{"Tokenizer", tokenize_shape, tokenize_kernel}});
}

}  // namespace onnxhone
