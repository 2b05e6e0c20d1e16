#include "agent/environment/software.h"

#include <algorithm>

#include "agent/environment/named_pythons.h"

namespace meshci::agent {
namespace {

constexpr int kMostQuestions = 4;

struct Python {
  Interpreter interpreter;
  Packages packages;
  Variables variables;
};

// A script may fetch its data or upload its results with another Python. The one with PyTorch is the one that trains.
std::optional<Python> choose_python(const std::vector<PythonCall>& calls, const platform::Path& checkout,
                                    const std::stop_token& stop) {
  std::optional<Python> first;
  std::vector<platform::Path> asked;
  int questions = 0;
  for (const PythonCall& call : calls) {
    if (std::ranges::count(asked, call.program) != 0) continue;
    if (++questions > kMostQuestions || stop.stop_requested()) break;
    const auto interpreter = ask_interpreter(call, stop);
    if (!interpreter) return first;
    asked.insert(asked.end(), {call.program, interpreter->program});
    Python python{*interpreter, packages_in(interpreter->search_path, checkout), call.variables};
    if (python.packages.contains("torch")) return python;
    if (!first) first = std::move(python);
  }
  return first;
}

}  // namespace

Environment find_software(const platform::Command& command, const std::vector<PythonCall>& seen,
                          const std::stop_token& stop) {
  // What the command names comes first, since it does not depend on how long the job ran.
  const NamedPythons named = pythons_named_by(command);
  std::vector<PythonCall> calls;
  if (!named.unsure) calls.assign(named.calls.rbegin(), named.calls.rend());
  calls.insert(calls.end(), seen.begin(), seen.end());

  const auto chosen = choose_python(calls, command.directory, stop);
  if (!chosen && (named.unsure || !calls.empty())) return {};
  const Python python = chosen.value_or(Python{.variables = command.variables.value_or(Variables{})});
  const auto [cuda, nccl] = cuda_versions(python.interpreter, python.packages, python.variables);
  Environment found{
      .packages = python.packages,
      .versions = {{"python", plain_version(python.interpreter.version)}, {"cuda", cuda}, {"nccl", nccl}}};
  std::erase_if(found.versions, [](const auto& entry) { return entry.second.empty(); });
  return found;
}

}  // namespace meshci::agent
