// The widest vector register of the build, over Eigen's packet functions. A packet is a vector type of the
// compiler (or the scalar itself where Eigen has none), so + - * / work on it lane by lane.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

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

template <class T>
EIGEN_ALWAYS_INLINE void store_first(T* to, Packet<T> value, int64_t count) {
  if constexpr (std::is_same_v<T, float>) {
    _mm256_maskstore_ps(to, first_lanes<T>(count), value);
  } else {
    _mm256_maskstore_pd(to, first_lanes<T>(count), value);
  }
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

template <class P>
EIGEN_ALWAYS_INLINE auto sum_of_lanes(P value) {
  return simd::predux(value);
}

}  // namespace onnxhone::tuned
