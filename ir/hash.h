// Hashes for look-up tables and seeds. No model that we write may depend on their values.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace onnxhone {

inline size_t mix_hash(size_t hash, size_t more) { return (hash ^ more ^ (hash >> 29)) * 0x9e3779b97f4a7c15; }

template <class T>
size_t hash_of_bytes(std::span<T> items) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
}

}  // namespace onnxhone
