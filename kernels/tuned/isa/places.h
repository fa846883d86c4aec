// The place of one packet in a run. A loop body takes its place as `auto`, so the whole packets and the last,
// partial one run the same arithmetic.
#pragma once

#include "kernels/tuned/isa/packet.h"

namespace onnxhone::tuned {

template <class T>
struct WholePacket {
  int64_t offset;

  Packet<T> load(const T* run) const { return tuned::load(run + offset); }
  void store(T* run, Packet<T> value) const { tuned::store(run + offset, value); }
};

template <class T>
struct PartialPacket {
  int64_t offset;
  int64_t count;

  Packet<T> load(const T* run) const { return load_first(run + offset, count); }
  void store(T* run, Packet<T> value) const { store_first(run + offset, value, count); }
};

template <class T, class Body>
EIGEN_ALWAYS_INLINE void for_each_packet(int64_t count, Body body) {
  int64_t offset = 0;
  for (; offset + lanes<T> <= count; offset += lanes<T>) body(WholePacket<T>{offset});
  if (offset < count) body(PartialPacket<T>{offset, count - offset});
}

}  // namespace onnxhone::tuned
