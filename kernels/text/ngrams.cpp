// TfIdfVectorizer counts, in each row of tokens, the n-grams of a pool. The tokens of an n-gram lie at one
// distance from each other, of 1 to max_skip_count + 1.
//
// A weight belongs to an n-gram of the pool, as specified. onnx.reference takes it to belong to a column.
#include <unordered_map>

#include "ir/convert.h"
#include "ir/hash.h"
#include "kernels/operands.h"
#include "kernels/text/family.h"

namespace onnxhone {
namespace {

enum class Mode : uint8_t { tf, idf, tfidf };

// The pool and the input as integers, which are equal where the tokens are.
struct Tokens {
  Ints pool, input;
};

Tokens tokens_of(const Node& node, const Tensor& x) {
  if (x.type() != ElementType::string) return {node.get<Ints>("pool_int64s"), to_ints(x)};
  std::unordered_map<std::string_view, int64_t> numbers;
  Tokens tokens;
  for (const std::string& word : node.get<Strings>("pool_strings"))
    tokens.pool.push_back(numbers.try_emplace(word, std::ssize(numbers)).first->second);
  for (const std::string& word : x.values<std::string>()) {
    const auto found = numbers.find(word);
    tokens.input.push_back(found == numbers.end() ? -1 : found->second);
  }
  return tokens;
}

// The n-grams of the lengths that the node asks for, as a trie. They are numbered in the order of the pool.
class NgramTrie {
 public:
  NgramTrie(const Node& node, std::span<const int64_t> pool) {
    const auto& starts = node.get<Ints>("ngram_counts");
    for (int64_t length = 1; length <= std::ssize(starts); ++length) {
      const int64_t begin = starts[length - 1];
      const int64_t end = length < std::ssize(starts) ? starts[length] : std::ssize(pool);
      require(begin >= 0 && begin <= end && end <= std::ssize(pool) && (end - begin) % length == 0,
              "ngram_counts ", starts, " does not cut a pool of ", pool.size(), " tokens into whole n-grams");
      const bool wanted =
          length >= node.get<int64_t>("min_gram_length") && length <= node.get<int64_t>("max_gram_length");
      for (int64_t first = begin; first < end; first += length, ++pool_size_) {
        if (wanted) add(pool.subspan(first, length), pool_size_);
      }
    }
  }

  // How many n-grams the pool has, of any length.
  int64_t pool_size() const { return pool_size_; }

  // Reports each n-gram that starts `row` when that is read at `distance`. A single token has no distance,
  // so it counts only at 1.
  void match(std::span<const int64_t> row, int64_t distance, FunctionRef<void(int64_t)> found) const {
    int64_t prefix = 0;
    for (int64_t i = 0; i < std::ssize(row); i += distance) {
      const auto edge = edges_.find({prefix, row[i]});
      if (edge == edges_.end()) return;
      prefix = edge->second;
      if (ngrams_[prefix] != no_ngram && (i > 0 || distance == 1)) found(ngrams_[prefix]);
    }
  }

 private:
  static constexpr int64_t no_ngram = -1;

  // A prefix and the token that follows it.
  using Edge = std::pair<int64_t, int64_t>;
  struct EdgeHash {
    size_t operator()(const Edge& edge) const { return mix_hash(mix_hash(0, edge.first), edge.second); }
  };

  void add(std::span<const int64_t> tokens, int64_t number) {
    int64_t prefix = 0;
    for (const int64_t token : tokens) {
      const auto [edge, is_new] = edges_.try_emplace({prefix, token}, std::ssize(ngrams_));
      if (is_new) ngrams_.push_back(no_ngram);
      prefix = edge->second;
    }
    require(ngrams_[prefix] == no_ngram, "n-grams ", ngrams_[prefix], " and ", number,
            " of the pool are equal");
    ngrams_[prefix] = number;
  }

  std::unordered_map<Edge, int64_t, EdgeHash> edges_;
  // The n-gram that each prefix spells. Prefix 0 is the empty one.
  Ints ngrams_{no_ngram};
  int64_t pool_size_ = 0;
};

void check_pool(const Node& node, ElementType tokens) {
  const bool of_strings = node.attribute("pool_strings") != nullptr;
  require(of_strings != (node.attribute("pool_int64s") != nullptr),
          "it must have either pool_strings or pool_int64s");
  const bool fits = of_strings ? tokens == ElementType::string
                               : tokens == ElementType::int32 || tokens == ElementType::int64;
  require(fits || tokens == ElementType::undefined, "a pool of ", of_strings ? "strings" : "integers",
          " does not fit an input of ", tokens);
}

void vectorizer_shape(ShapeCall& call) {
  const Node& node = call.node();
  check_pool(node, call.element_type(0));
  const int64_t shortest = node.get<int64_t>("min_gram_length");
  const int64_t longest = node.get<int64_t>("max_gram_length");
  require(shortest >= 1 && shortest <= longest, "n-grams cannot have the lengths ", shortest, " to ",
          longest);
  require(node.get<int64_t>("max_skip_count") >= 0, "max_skip_count must not be negative");
  const auto& columns = node.get<Ints>("ngram_indexes");
  require(!columns.empty() && std::ranges::min(columns) >= 0, "ngram_indexes must not be empty or negative");
  const auto* weights = node.find<Floats>("weights");
  require(!weights || weights->size() == columns.size(), "it must have as many weights as ngram_indexes");

  Dims shape = call.shape(0);
  require(shape.size() == 1 || shape.size() == 2, "the input must have rank 1 or 2, not ", shape.size());
  shape.back() = checked_add(std::ranges::max(columns), 1);
  call.set_shape(0, std::move(shape));
}

// The greatest distance between the tokens of an n-gram, in rows of this length.
Dim max_distance(const Node& node, const Dim& length) {
  if (node.get<int64_t>("max_gram_length") == 1) return 1;
  return min(node.get<int64_t>("max_skip_count"), length) + 1;
}

Dim vectorizer_work(const ShapeCall& call) {
  return product(call.shape(0)) * max_distance(call.node(), call.shape(0).back());
}

void vectorizer_kernel(KernelCall& call) {
  const Node& node = call.node();
  const auto mode = choice_of<Mode>(node, "mode", {"TF", "IDF", "TFIDF"});
  const auto& columns = node.get<Ints>("ngram_indexes");
  const Floats* weights = mode == Mode::tf ? nullptr : node.find<Floats>("weights");
  const Tokens tokens = tokens_of(node, call.input(0));
  const NgramTrie trie(node, tokens.pool);
  require(trie.pool_size() <= std::ssize(columns), "the pool has ", trie.pool_size(),
          " n-grams, but ngram_indexes places only ", columns.size());

  const Tensor& y = call.output(0);
  const int64_t length = call.input(0).dim(-1), width = y.dim(-1);
  const int64_t distances = max_distance(node, length).constant().value();
  Tensor totals = call.temporary(ElementType::float64, {width});
  const std::span<double> sums = totals.writable<double>();
  const auto count = [&](int64_t ngram) {
    double& sum = sums[columns[ngram]];
    sum = (mode == Mode::idf ? 0 : sum) + (weights ? (*weights)[ngram] : 1);
  };
  for (int64_t row = 0; row < y.size() / width; ++row) {
    std::ranges::fill(sums, 0);
    const auto text = std::span(tokens.input).subspan(row * length, length);
    for (int64_t distance = 1; distance <= distances; ++distance) {
      for (int64_t start = 0; start < length; ++start) trie.match(text.subspan(start), distance, count);
    }
    Tensor result = y.part(row * width, {width});
    convert_into(totals, result);
  }
}

}  // namespace

Operators ngram_operators() {
  return {{.name = "TfIdfVectorizer",
           .shape = vectorizer_shape,
           .kernel = vectorizer_kernel,
           .multiply_adds = vectorizer_work}};
}

}  // namespace onnxhone
