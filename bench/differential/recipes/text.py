"""Operators on strings and tokens."""

from __future__ import annotations

from ..dice import WORDS
from ..draw import Draw, Recipe
from ..tolerance import BITWISE, FUNCTION


def match(d: Draw) -> None:
    d.data(0, d.shape(0, 3))
    d.set(
        "pattern", d.pick("", "a", "(?i)a.*", r"\w+", r"\pL+", "a|b|ab", r"[^ ]*\s.*", ".{2}", "(x|y|z|-)+")
    )


def split(d: Draw) -> None:
    d.data(0, d.shape(0, 2))
    d.option("delimiter", "", " ", "-", "--", "b")
    d.option("maxsplit", 0, 1, 2)
    d.outputs *= 2


def normalize(d: Draw) -> None:
    d.data(0, [*d.pick([], [1]), d.size()])
    d.option("case_change_action", "LOWER", "UPPER", "NONE")
    d.option("is_case_sensitive", 0, 1)
    d.option("stopwords", d.random.sample(WORDS, 3), WORDS)
    d.set("locale", "C.UTF-8")  # The default, en_US, need not be installed.


def tf_idf(d: Draw) -> None:
    tokens = ["a", "b", "c"] if d.dtype().kind == "O" else [2, 3, 5]
    d.give(0, d.among([*d.shape(0, 1), 2 * d.size()], tokens, d.dtype()))
    pool: list[object] = []
    starts, count = [], 0
    for length in range(1, d.between(1, 3) + 1):
        starts.append(len(pool))
        for code in d.permutation(3**length)[: d.between(1, 3)]:
            pool += [tokens[code // 3**place % 3] for place in range(length)]
            count += 1
    d.set("pool_strings" if d.dtype().kind == "O" else "pool_int64s", pool)
    d.set("ngram_counts", starts)
    d.set("ngram_indexes", d.pick(list(range(count)), d.permutation(count)))
    d.set("min_gram_length", d.between(1, len(starts)))
    d.set("max_gram_length", d.between(d["min_gram_length"], len(starts)))
    d.set("max_skip_count", d.between(0, 2))
    d.set("mode", d.pick("TF", "IDF", "TFIDF"))
    d.option("weights", [d.between(1, 8) / 4 for _ in range(count)])


TABLE = {
    "RegexFullMatch": Recipe(match, BITWISE),
    "StringSplit": Recipe(split, BITWISE),
    "StringNormalizer": Recipe(normalize, BITWISE),
    "TfIdfVectorizer": Recipe(tf_idf, FUNCTION, 2),
}
