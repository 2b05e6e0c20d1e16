#pragma once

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
  platform::Path prefix;
  std::vector<platform::Path> search_path;  // As sys.path is at the start, before it gains the script's folder.
};

// A Python that the job has run, as it described itself.
struct JobPython {
  PythonCall call;
  Interpreter interpreter;
  bool is_child = false;  // Of another Python of the job.
};

}  // namespace meshci::agent
