// NonMaxSuppression. It only chooses, so it works in float32 even in a float64 run: both then choose alike.
#include <array>
#include <cmath>
#include <limits>

#include "ir/convert.h"
#include "kernels/network/family.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

struct Interval {
  float low, high;

  float length() const { return high - low; }
};

struct Box {
  Interval first, second;

  float area() const { return first.length() * second.length(); }
};

struct Criteria {
  bool centered;
  int64_t most_boxes;
  float iou_threshold;
  std::optional<float> score_threshold;
};

// Either two opposite corners, or the center and the extents.
Box box_at(std::span<const float> numbers, bool centered) {
  const auto interval = [&](float a, float b) {
    return centered ? Interval{a - b / 2, a + b / 2} : Interval{std::min(a, b), std::max(a, b)};
  };
  return {interval(numbers[0], numbers[2]), interval(numbers[1], numbers[3])};
}

// The boxes chosen so far, in batches that a candidate meets in vector instructions.
class KeptBoxes {
 public:
  void add(const Box& box) {
    const int64_t i = count_++ % batch_size;
    if (i == 0) batches_.emplace_back();
    Batch& batch = batches_.back();
    batch.first_low[i] = box.first.low;
    batch.first_high[i] = box.first.high;
    batch.second_low[i] = box.second.low;
    batch.second_high[i] = box.second.high;
    batch.area[i] = box.area();
  }

  bool suppress(const Box box, float iou_threshold) const {
    const float area = box.area();
    return std::ranges::any_of(batches_, [=](const Batch& kept) {
      int suppressors = 0;
#pragma omp simd reduction(+ : suppressors)
      for (int i = 0; i < batch_size; ++i) {
        const float intersection = overlap(kept.first_low[i], kept.first_high[i], box.first) *
                                   overlap(kept.second_low[i], kept.second_high[i], box.second);
        const float iou = intersection / (kept.area[i] + area - intersection);
        suppressors += static_cast<int>(intersection > 0) & static_cast<int>(iou > iou_threshold);
      }
      return suppressors > 0;
    });
  }

 private:
  static constexpr int batch_size = 16;

  // The places not yet filled hold empty boxes, which meet nothing.
  struct Batch {
    std::array<float, batch_size> first_low{}, first_high{}, second_low{}, second_high{}, area{};
  };

  static float overlap(float low, float high, Interval other) {
    const float length = (other.high < high ? other.high : high) - (low < other.low ? other.low : low);
    return length < 0 ? 0 : length;
  }

  std::vector<Batch> batches_;
  int64_t count_ = 0;
};

// The greatest is taken first: the highest score, and of equal scores the lowest index.
struct Candidate {
  float score;
  int64_t index;

  bool operator<(const Candidate& other) const {
    return score < other.score || (score == other.score && index > other.index);
  }
};

std::vector<Candidate> candidates_of(std::span<const float> scores, std::optional<float> threshold) {
  std::vector<Candidate> candidates;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (threshold && !(scores[i] > *threshold)) continue;
    candidates.push_back({std::isnan(scores[i]) ? -std::numeric_limits<float>::infinity() : scores[i], i});
  }
  return candidates;
}

// A heap, because most candidates are never looked at.
Ints select_boxes(std::span<const float> boxes, std::span<const float> scores, const Criteria& criteria) {
  std::vector<Candidate> heap = candidates_of(scores, criteria.score_threshold);
  std::make_heap(heap.begin(), heap.end());
  Ints indices;
  KeptBoxes kept;
  for (; !heap.empty() && std::ssize(indices) < criteria.most_boxes; heap.pop_back()) {
    std::pop_heap(heap.begin(), heap.end());
    const Box box = box_at(boxes.subspan(4 * heap.back().index), criteria.centered);
    if (kept.suppress(box, criteria.iou_threshold)) continue;
    kept.add(box);
    indices.push_back(heap.back().index);
  }
  return indices;
}

Criteria criteria_of(const KernelCall& call) {
  const auto threshold = [&](int input) {
    return call.has_input(input) ? std::optional(static_cast<float>(to_double(call.input(input))))
                                 : std::nullopt;
  };
  const float iou_threshold = threshold(3).value_or(0);
  require(iou_threshold >= 0 && iou_threshold <= 1, "iou_threshold must lie in 0 to 1, not ", iou_threshold);
  return {call.node().flag("center_point_box"), call.has_input(2) ? to_int(call.input(2)) : 0, iou_threshold,
          threshold(4)};
}

void suppression_shape(ShapeCall& call) {
  call.set_shape(0, Dims{call.has_input(2) ? Dim::unknown() : 0, 3});
  if (!call.all_ranks_known()) return;
  const Dims& boxes = call.shape(0);
  const Dims& scores = call.shape(1);
  require(boxes.size() == 3 && !differ(boxes[2], 4), "the boxes must have the shape [batch,boxes,4], not ",
          boxes);
  require(scores.size() == 3 && !differ(scores[0], boxes[0]) && !differ(scores[2], boxes[1]),
          "the scores must have the shape [", boxes[0], ",classes,", boxes[1], "], not ", scores);
}

// At worst each candidate meets all the boxes that are kept.
Dim suppression_work(const ShapeCall& call) {
  const Tensor* most_boxes = call.has_input(2) ? call.constant(2) : nullptr;
  const Dim kept = most_boxes ? min(call.shape(1)[2], std::max<int64_t>(to_int(*most_boxes), 0)) : 0;
  return product(call.shape(1)) * (kept * 4 + 30);
}

void suppression_kernel(KernelCall& call) {
  const Criteria criteria = criteria_of(call);
  const Tensor boxes = converted(call.input(0), ElementType::float32);
  const Tensor scores = converted(call.input(1), ElementType::float32);
  const int64_t classes = scores.dim(1);
  const int64_t count = scores.dim(2);
  std::vector<Ints> selected(count > 0 ? scores.dim(0) * classes : 0);
  call.team().parallel_for(std::ssize(selected), 16 * count, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      selected[row] = select_boxes(boxes.values<float>().subspan(row / classes * count * 4),
                                   scores.values<float>().subspan(row * count, count), criteria);
    }
  });
  Ints triples;
  for (int64_t row = 0; row < std::ssize(selected); ++row) {
    for (const int64_t box : selected[row])
      triples.insert(triples.end(), {row / classes, row % classes, box});
  }
  std::ranges::copy(triples, call.output(0, {std::ssize(triples) / 3, 3}).writable<int64_t>().begin());
}

}  // namespace

Operators suppression_operators() {
  return {{.name = "NonMaxSuppression",
           .shape = suppression_shape,
           .kernel = suppression_kernel,
           .traits = Trait::any_rank,
           .multiply_adds = suppression_work}};
}

}  // namespace onnxhone
