// Help with a name that the user has mistyped.
#pragma once

#include <span>
#include <string>

namespace onnxhone {

// The known name that is fewest typing errors away, if it is near enough to be meant. Else the shortest that
// holds `name` as a part, else null. Letter case does not count, and of equals the first wins.
const std::string* nearest_name(std::string_view name, std::span<const std::string> known);

// A sentence to append to an error, with a space before it: Did you mean "conv1"? Empty if no name is near.
std::string suggestion(std::string_view name, std::span<const std::string> known);

}  // namespace onnxhone
