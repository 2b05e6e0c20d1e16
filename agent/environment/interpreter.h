#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "common/core/recipe.h"
#include "common/platform/files.h"

namespace meshci::agent {

// One start of Python: all that decides where it looks for packages.
struct PythonCall {
  platform::Path program;  // Links are not followed: it is the link that makes a virtual environment.
  std::vector<std::string> arguments;
  Variables variables;
  platform::Path directory;
};

// Such as python, python3.12 and python3.13t, but not python3-config.
bool is_python_name(std::string_view name);

struct PythonArguments {
  std::string flags;   // The letters of those options that change the search path.
  std::string module;  // After -m.
  std::string script;
};
PythonArguments parse_python_arguments(const std::vector<std::string>& arguments);

// Python puts the script's folder first, or else its own. A launcher's script is among its arguments.
platform::Path first_folder(const PythonCall& call);

// pip, conda and their like prepare a job's Python, and often run on another.
bool is_set_up(const PythonCall& call);

struct Interpreter {
  std::string version;
  platform::Path program;  // Behind any shim.
  platform::Path prefix;
  std::vector<platform::Path> search_path;
};

// Starts it, to import nothing but `site` and `os`. Nothing if it does not answer.
std::optional<Interpreter> ask_interpreter(const PythonCall& call, const std::stop_token& stop);

}  // namespace meshci::agent
