#pragma once

#include <span>

#include "cli/command.h"

namespace onnxhone::cli {

struct Invocation {
  // Null if the arguments ask for help or for the version: `answer` then holds it.
  Command* command = nullptr;
  std::string answer;
  // From --json, which every command takes.
  std::string json_path;
};

// Finds the command that the arguments name, and gives it its options. Fails on wrong usage.
Invocation parse(std::span<const std::unique_ptr<Command>> commands, int argc, const char* const* argv);

}  // namespace onnxhone::cli
