#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

std::string on_text(std::string_view op, std::string_view text) {
  return evaluate(20, text_of("y = ", op, "(x)"), text_of("string[1] x = {\"", text, "\"}"));
}

TEST_CASE("StringConcat broadcasts both sides") {
  CHECK(evaluate(20, "z = StringConcat(x, y)", R"(string[2,1] x = {"a", ""}, string[2] y = {"1", "2"})") ==
        "string[2,2] {a1,a2,1,2}");
  CHECK(evaluate(20, "z = StringConcat(x, x)", R"(string x = {"a"})") == "string[] {aa}");
  CHECK(evaluate(20, "z = StringConcat(x, y)", R"(string x = {"a"}, string[0] y = {})") == "string[0] {}");
  CHECK(evaluate(20, "z = StringConcat(x, x)", "float x = {1}") == error("must hold strings"));
  CHECK(infer(20, "z = StringConcat(x, y)", "string[N,1] x, string[M] y") == "string[N,M]");
}

TEST_CASE("StringSplit groups whitespace, but not delimiters") {
  const auto split = [](std::string_view attributes, std::string_view text) {
    return evaluate(20, text_of("y, n = StringSplit", attributes, "(x)"),
                    text_of("string x = {\"", text, "\"}"));
  };
  CHECK(split("", " a\t\tb\nc ") == "string[3] {a,b,c}; int64[] {3}");
  CHECK(split("<maxsplit = 1>", " a  b  c ") == "string[2] {a,b  c}; int64[] {2}");
  CHECK(split("", "  ") == "string[0] {}; int64[] {0}");
  CHECK(split(R"(<delimiter = "--">)", "--a---b--") == "string[4] {,a,-b,}; int64[] {4}");
  CHECK(split(R"(<delimiter = "-", maxsplit = 0>)", "a-b") == "string[1] {a-b}; int64[] {1}");
  CHECK(split(R"(<delimiter = "-">)", "") == "string[0] {}; int64[] {0}");
  CHECK(infer(20, "y, n = StringSplit(x)", "string[N] x") == "string[N,?]; int64[N]");
}

TEST_CASE("RegexFullMatch matches whole strings, by character") {
  CHECK(on_text(R"(RegexFullMatch<pattern = "a.">)", "aé") == "bool[1] {1}");
  CHECK(on_text(R"(RegexFullMatch<pattern = "a.">)", "abc") == "bool[1] {0}");
  CHECK(on_text(R"(RegexFullMatch<pattern = "(a">)", "a") == error("not valid RE2 syntax"));
  CHECK(on_text("RegexFullMatch", "a") == error("is missing"));
}

TEST_CASE("StringNormalizer changes case beyond ASCII, whatever locales are installed") {
  CHECK(on_text(R"(StringNormalizer<case_change_action = "UPPER">)", "straße é я i") ==
        "string[1] {STRAßE É Я I}");
  CHECK(on_text(R"(StringNormalizer<case_change_action = "LOWER", locale = "el_GR">)", "ΆΩ I") ==
        "string[1] {άω i}");
  CHECK(on_text(R"(StringNormalizer<case_change_action = "LOWER", locale = "tr_TR">)", "Iİ") ==
        "string[1] {ıi}");
  CHECK(on_text(R"(StringNormalizer<case_change_action = "UPPER", locale = "tr_TR">)", "ıi") ==
        "string[1] {Iİ}");
  CHECK(on_text(R"(StringNormalizer<stopwords = ["Été"]>)", "éTÉ") == "string[1] {}");
  CHECK(on_text(R"(StringNormalizer<stopwords = ["Été"], is_case_sensitive = 1>)", "été") ==
        "string[1] {été}");
  CHECK(on_text(R"(StringNormalizer<case_change_action = "TITLE">)", "a") == error("must be one of"));
  for (const char* bytes : {"a\xff", "a\xc3", "\xed\xa0\x80", "\xf4\x90\x80\x80"})
    CHECK(on_text(R"(StringNormalizer<case_change_action = "UPPER">)", bytes) == error("is not UTF-8"));
}

TEST_CASE("StringNormalizer leaves at least one string") {
  CHECK(evaluate(10, "y = StringNormalizer(x)", "string[1,0] x = {}") == "string[1,1] {}");
  CHECK(infer(10, "y = StringNormalizer(x)", "string[3] x") == "string[3]");
  CHECK(infer(10, R"(y = StringNormalizer<stopwords = ["a"]>(x))", "string[N,3] x") == "string[1,?]");
  CHECK(infer(10, "y = StringNormalizer(x)", "string[2,3] x") == error("[C] or [1,C]"));
}

// The pool holds a, b and the pair (a, b), which go to the columns 3, 0 and 1.
std::string vectorizer(std::string_view attributes) {
  return text_of(R"(y = TfIdfVectorizer<min_gram_length = 1, max_gram_length = 2, ngram_counts = [0, 2],
      pool_strings = ["a", "b", "a", "b"], ngram_indexes = [3, 0, 1], weights = [0.5, 10.0, 100.0], )",
                 attributes, ">(x)");
}

TEST_CASE("TfIdfVectorizer weighs an n-gram by its place in the pool") {
  constexpr std::string_view x = R"(string[5] x = {"a", "b", "a", "c", "b"})";
  CHECK(evaluate(9, vectorizer(R"(mode = "TF", max_skip_count = 0)"), x) == "float32[4] {2,1,0,2}");
  CHECK(evaluate(9, vectorizer(R"(mode = "TF", max_skip_count = 9223372036854775807)"), x) ==
        "float32[4] {2,3,0,2}");
  CHECK(evaluate(9, vectorizer(R"(mode = "IDF", max_skip_count = 1)"), x) == "float32[4] {10,100,0,0.5}");
  CHECK(evaluate_in_float64(9, vectorizer(R"(mode = "TFIDF", max_skip_count = 1)"), x) ==
        "float64[4] {20,200,0,1}");
}

TEST_CASE("TfIdfVectorizer keeps rows apart, empty ones too") {
  const std::string node = vectorizer(R"(mode = "TF", max_skip_count = 1)");
  CHECK(evaluate(9, node, R"(string[2,1] x = {"a", "b"})") == "float32[2,4] {0,0,0,1,1,0,0,0}");
  CHECK(evaluate(9, node, "string[1,0] x = {}") == "float32[1,4] {0,0,0,0}");
  CHECK(evaluate(9, node, "string[0,3] x = {}") == "float32[0,4] {}");
  CHECK(infer(9, node, "string[N,C] x") == "float32[N,4]");
  CHECK(infer(9, node, "string[1,1,1] x") == error("rank 1 or 2"));
  CHECK(infer(9, node, "int64[N] x") == error("does not fit an input of int64"));
}

TEST_CASE("TfIdfVectorizer refuses a pool that does not fit its indices") {
  const auto with = [](std::string_view pool, std::string_view starts, std::string_view columns) {
    return evaluate(9,
                    text_of(R"(y = TfIdfVectorizer<mode = "TF", min_gram_length = 1, max_gram_length = 2,
        max_skip_count = 0, pool_int64s = )",
                            pool, ", ngram_counts = ", starts, ", ngram_indexes = ", columns, ">(x)"),
                    "int32[2] x = {5, -6}");
  };
  CHECK(with("[-6, 5, -6]", "[0, 1]", "[0, 1]") == "float32[2] {1,1}");
  CHECK(with("[-6, 5, -6]", "[0, 2]", "[0, 1]") == error("whole n-grams"));
  CHECK(with("[-6, 5, -6]", "[0, 5]", "[0, 1]") == error("whole n-grams"));
  CHECK(with("[-6, 5, -6]", "[0, 1]", "[0]") == error("places only 1"));
  CHECK(with("[-6, 5, -6]", "[0, 1]", "[0, -1]") == error("negative"));
  CHECK(with("[5, 5]", "[0]", "[0, 1]") == error("n-grams 0 and 1 of the pool are equal"));
}

}  // namespace
}  // namespace onnxhone::testing
