// Runs a user's command line.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace onnxhone {

// One word for the shell. It is quoted only if it has to be.
std::string shell_word(std::string_view text);

// `command` with each key of `paths` replaced, so that the shell reads the path as it is, within quotes too.
std::string fill_in(std::string_view command, const std::map<std::string, std::string>& paths);

// Runs `command` in /bin/sh with no input, and with both of its output streams in the file `log`. Returns its
// exit status, which is 128 + N after signal N, or nothing if it ran out of time. The processes of its group
// end with it, and with this process.
std::optional<int> run_shell(const std::string& command, const std::string& log,
                             std::optional<double> timeout_seconds);

}  // namespace onnxhone
