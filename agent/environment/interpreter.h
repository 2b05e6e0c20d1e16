#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "common/core/recipe.h"
#include "common/platform/files.h"

namespace meshci::agent {

// One invocation of Python, with everything that decides where it looks for packages.
struct PythonCall {
  platform::Path program;  // Links are not followed: it is the link that makes a virtual environment.
  std::vector<std::string> arguments;
  Variables variables;
  platform::Path directory;
};

// Accepts names such as python, python3.12 and python3.13t, but not python3-config.
bool is_python_name(std::string_view name);

struct PythonArguments {
  std::string flags;   // The letters of those options that change the search path.
  std::string module;  // The value of -m.
  std::string script;
};
PythonArguments parse_python_arguments(const std::vector<std::string>& arguments);

// Returns the folder that Python searches first: the script's, or else the working directory. Under a launcher such as
// torchrun, the script is one of the arguments.
platform::Path first_folder(const PythonCall& call);

// Recognises installers such as pip and conda. They prepare a job's Python, and often run on a different one.
bool is_installer(const PythonCall& call);

struct Interpreter {
  std::string version;
  platform::Path program;  // This is the real program, if the call went through a shim.
  platform::Path prefix;
  std::vector<platform::Path> search_path;
};

// Starts the Python and asks for its paths, importing only `site` and `os`. Returns nothing if it does not answer.
std::optional<Interpreter> ask_interpreter(const PythonCall& call, const std::stop_token& stop);

}  // namespace meshci::agent
