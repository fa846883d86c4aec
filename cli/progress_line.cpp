#include "cli/progress_line.h"

#include <algorithm>
#include <iostream>

#include <indicators/progress_bar.hpp>

namespace onnxhone::cli {
namespace {

namespace option = indicators::option;

// With the bar, this fits 80 columns. A line that wraps cannot be wiped.
constexpr size_t bar_width = 24, activity_width = 46;

void wipe_line() { std::cerr << "\r\033[K"; }

}  // namespace

ProgressLine::ProgressLine()
    : bar_(std::make_unique<indicators::ProgressBar>(
          option::BarWidth{bar_width}, option::ShowPercentage{true}, option::Stream{std::cerr})) {}

ProgressLine::~ProgressLine() { wipe_line(); }

void ProgressLine::show(std::string_view activity, double share_done) {
  // At 100 the bar would end its line.
  const int percent = std::clamp(static_cast<int>(100 * share_done), 0, 99);
  if (percent == percent_ && activity == activity_) return;
  percent_ = percent;
  activity_ = activity;
  wipe_line();
  bar_->set_option(option::PostfixText{activity_.substr(0, activity_width)});
  bar_->set_progress(percent);
}

}  // namespace onnxhone::cli
