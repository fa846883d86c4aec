// The widest vector register of the build, over Eigen's packet functions. A packet is a vector type of the
// compiler (or the scalar itself where Eigen has none), so + - * / work on it lane by lane.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

// Otherwise Eigen's square root is an approximation.
#define EIGEN_FAST_MATH 0

// GCC takes the deliberately undefined operand of some AVX-512 intrinsics for a mistake.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <Eigen/Core>
#pragma GCC diagnostic pop

namespace onnxhone::tuned {

namespace simd = Eigen::internal;

template <class T>
using Packet = simd::packet_traits<T>::type;

template <class T>
inline constexpr int lanes = simd::unpacket_traits<Packet<T>>::size;

inline constexpr int64_t cache_line = 64;

constexpr int64_t divide_up(int64_t size, int64_t unit) { return (size + unit - 1) / unit; }
constexpr int64_t round_up(int64_t size, int64_t unit) { return divide_up(size, unit) * unit; }

// Into the second level of the cache. The address need not be valid.
EIGEN_ALWAYS_INLINE void fetch(const void* address) { __builtin_prefetch(address, 0, 2); }

template <class T>
EIGEN_ALWAYS_INLINE Packet<T> splat(T value) {
  return simd::pset1<Packet<T>>(value);
}

// No load or store needs alignment.
template <class T>
EIGEN_ALWAYS_INLINE Packet<T> load(const T* from) {
  return simd::ploadu<Packet<T>>(from);
}

template <class T>
EIGEN_ALWAYS_INLINE void store(T* to, Packet<T> value) {
  simd::pstoreu(to, value);
}

// load_first and store_first touch the memory of the first `count` lanes only, for 0 <= count <= lanes.
// The other lanes load as zero.
#if defined(EIGEN_VECTORIZE_AVX512)

template <class T>
EIGEN_ALWAYS_INLINE Packet<T> load_first(const T* from, int64_t count) {
  return simd::ploadu<Packet<T>>(from, (1U << count) - 1);
}

template <class T>
EIGEN_ALWAYS_INLINE void store_first(T* to, Packet<T> value, int64_t count) {
  simd::pstoreu(to, value, (1U << count) - 1);
}

#elif defined(EIGEN_VECTORIZE_AVX2)

template <class T>
EIGEN_ALWAYS_INLINE __m256i first_lanes(int64_t count) {
  const __m256i words = _mm256_set1_epi32(static_cast<int>(count * (sizeof(T) / 4)));
  return _mm256_cmpgt_epi32(words, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

template <class T>
EIGEN_ALWAYS_INLINE Packet<T> load_first(const T* from, int64_t count) {
  if constexpr (std::is_same_v<T, float>) {
    return _mm256_maskload_ps(from, first_lanes<T>(count));
  } else {
    return _mm256_maskload_pd(from, first_lanes<T>(count));
  }
}

// In pieces of 16, 8 and 4 bytes, because a masked store takes over 40 operations on AMD's cores.
template <class T>
EIGEN_ALWAYS_INLINE void store_first(T* to, Packet<T> value, int64_t count) {
  if (count == lanes<T>) return store(to, value);
  const auto whole = std::bit_cast<__m256i>(value);
  const size_t bytes = count * sizeof(T);
  auto* at = reinterpret_cast<std::byte*>(to);
  __m128i rest = _mm256_castsi256_si128(whole);
  if (bytes & 16) {
    std::memcpy(std::exchange(at, at + 16), &rest, 16);
    rest = _mm256_extracti128_si256(whole, 1);
  }
  if (bytes & 8) {
    _mm_storeu_si64(std::exchange(at, at + 8), rest);
    rest = _mm_unpackhi_epi64(rest, rest);
  }
  if (bytes & 4) _mm_storeu_si32(at, rest);
}

#else

template <class T>
EIGEN_ALWAYS_INLINE Packet<T> load_first(const T* from, int64_t count) {
  T values[lanes<T>];
  for (int i = 0; i < lanes<T>; ++i) values[i] = i < count ? from[i] : T{0};
  return load(values);
}

template <class T>
EIGEN_ALWAYS_INLINE void store_first(T* to, Packet<T> value, int64_t count) {
  T values[lanes<T>];
  store(values, value);
  for (int i = 0; i < lanes<T>; ++i) {
    if (i < count) to[i] = values[i];
  }
}

#endif

// a * b + c, rounded once where the instruction set can.
template <class P>
EIGEN_ALWAYS_INLINE P multiply_add(P a, P b, P c) {
  return simd::pmadd(a, b, c);
}

// NaN if either operand is.
template <class P>
EIGEN_ALWAYS_INLINE P maximum(P a, P b) {
  return a > b || a != a ? a : b;  // NOLINT(misc-redundant-expression): the test for NaN
}

template <class P>
EIGEN_ALWAYS_INLINE P minimum(P a, P b) {
  return a < b || a != a ? a : b;  // NOLINT(misc-redundant-expression): the test for NaN
}

// These two keep a NaN in x, and ignore one in the limit.
template <class P>
EIGEN_ALWAYS_INLINE P at_most(P x, typename simd::unpacket_traits<P>::type limit) {
#ifdef EIGEN_VECTORIZE_SSE2
  return simd::pmin(x, splat(limit));
#else
  return splat(limit) < x ? splat(limit) : x;
#endif
}

template <class P>
EIGEN_ALWAYS_INLINE P at_least(P x, typename simd::unpacket_traits<P>::type limit) {
#ifdef EIGEN_VECTORIZE_SSE2
  return simd::pmax(x, splat(limit));
#else
  return splat(limit) > x ? splat(limit) : x;
#endif
}

template <class P>
EIGEN_ALWAYS_INLINE auto sum_of_lanes(P value) {
  return simd::predux(value);
}

}  // namespace onnxhone::tuned
