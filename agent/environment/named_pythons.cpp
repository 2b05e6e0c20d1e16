#include "agent/environment/named_pythons.h"

#include <algorithm>
#include <cctype>

#include "agent/environment/shell_text.h"
#include "agent/system/file_access.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

using platform::Path;

constexpr int kDeepest = 16;
constexpr int kMostSteps = 3000;
constexpr std::size_t kMostCalls = 16;
constexpr std::size_t kLongestScript = 128 << 10;

bool is_any(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_assignment(const std::string& word) {
  const auto in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  const auto end = std::ranges::find_if_not(word, in_name);
  return end != word.begin() && end != word.end() && *end == '=';
}

Words from(const Words& words, std::size_t first) {
  return {words.begin() + static_cast<std::ptrdiff_t>(std::min(first, words.size())), words.end()};
}

// Returns the value of the first option that has one of `names`, or "".
std::string option_in(const Words& words, std::initializer_list<std::string_view> names) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t equals = words[at].find('=');
    if (!is_any(words[at].substr(0, equals), names)) continue;
    if (equals != std::string::npos) return words[at].substr(equals + 1);
    if (at + 1 < words.size()) return words[at + 1];
  }
  return "";
}

Path conda_prefix(const std::string& name, const ShellState& shell) {
  if (name.find('/') != std::string::npos) return shell.path_to(name);
  const Path home = shell.value("HOME");
  for (const Path& root : {Path(shell.value("CONDA_EXE")).parent_path().parent_path(),
                           shell.find_program("conda").parent_path().parent_path(),
                           Path(shell.value("MAMBA_ROOT_PREFIX")), home / ".conda", home / "micromamba"}) {
    Path prefix = name == "base" ? root : root / "envs" / name;
    if (root.is_absolute() && platform::is_present(prefix / "conda-meta")) return prefix;
  }
  return {};
}

Path uv_prefix(const Words& words, const ShellState& shell) {
  // With these options uv runs the command in a temporary environment.
  if (!option_in(words, {"--with", "--with-requirements", "--isolated", "--script"}).empty()) return {};
  const std::string chosen = shell.value("UV_PROJECT_ENVIRONMENT");
  Path folder = shell.path_to(option_in(words, {"--project", "--directory"}));
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (Path prefix = folder / (chosen.empty() ? ".venv" : chosen); platform::is_present(prefix)) return prefix;
  }
  return shell.value("VIRTUAL_ENV");
}

// An empty prefix means that the environment could not be found.
void activate(const Path& prefix, ShellState& shell) {
  const bool is_real = prefix.is_absolute() && platform::is_present(prefix / "bin");
  shell.variables["PATH"] = (is_real ? (prefix / "bin").string() : std::string{kUnknown}) + ":" + shell.value("PATH");
}

void assign(const std::string& word, bool exports, ShellState& shell) {
  const std::string name = word.substr(0, word.find('='));
  if (exports) shell.unexported.erase(name);
  if (!is_assignment(word)) return;
  if (!exports && !shell.variables.contains(name)) shell.unexported.insert(name);
  shell.variables[name] = shell.expand_one(word.substr(name.size() + 1));
}

// After a command that may not have run, whatever it changed is unknown.
void mark_changes_unknown(const ShellState& before, ShellState& after) {
  for (auto& [name, value] : after.variables) {
    if (value != before.value(name)) value = {kUnknown};
  }
}

// Strips shell keywords from a command. `blocks` says, for each open block, whether its commands may be skipped.
Words without_keywords(Words words, bool is_optional, std::vector<bool>& blocks, ShellState& shell) {
  for (; !words.empty(); words = from(words, 1)) {
    const std::string& word = words[0];
    if (word == "for" && words.size() > 1) shell.variables[words[1]] = {kUnknown};
    if (is_any(word, {"if", "while", "until", "for", "case", "{"})) {
      blocks.push_back(word != "{" || is_optional);
      if (word == "for" || word == "case") return {};
    } else if (is_any(word, {"fi", "done", "esac", "}"})) {
      if (!blocks.empty()) blocks.pop_back();
    } else if (!is_any(word, {"then", "else", "elif", "do", "!"})) {
      break;
    }
  }
  return words;
}

class ScriptReader {
 public:
  NamedPythons found;

  // `words` are expanded, and the first names a program.
  void start(const Words& words, ShellState shell) {
    if (words.empty() || !take_step()) return;
    ++depth_;
    const std::string name = Path(words[0]).filename();
    if (is_python_name(name)) {
      add_python(words, shell);
    } else if (is_any(name, {"sh", "bash", "dash", "zsh"})) {
      start_shell(words, shell);
    } else if (is_any(name, {"exec", "env", "time", "timeout", "nice", "nohup", "setsid", "stdbuf", "numactl",
                             "taskset", "mpirun", "mpiexec", "srun", "nsys"})) {
      start_wrapped(from(words, 1), std::move(shell));
    } else if (is_any(name, {"uv", "conda", "mamba", "micromamba", "poetry", "pixi", "pipenv"})) {
      start_managed(name, words, std::move(shell));
    } else {
      start_script(words, shell);
    }
    --depth_;
  }

 private:
  bool take_step() {
    const bool may = depth_ < kDeepest && ++steps_ < kMostSteps;
    found.unsure = found.unsure || !may;
    return may;
  }

  void add_python(const Words& words, const ShellState& shell) {
    PythonCall call{shell.find_program(words[0]), from(words, 1), shell.exported(), shell.value("PWD")};
    ++calls_made_;
    if (is_installer(call)) return;
    if (call.program.empty() ||
        !is_known(call.program.string() + call.directory.string() + shell.value("PYTHONPATH"))) {
      found.unsure = true;
      return;
    }
    std::erase_if(call.variables, [](const auto& variable) { return !is_known(variable.second); });
    if (found.calls.size() == kMostCalls) found.calls.erase(found.calls.begin());
    found.calls.push_back(std::move(call));
  }

  void start_shell(const Words& words, const ShellState& shell) {
    bool has_text = false;
    std::size_t at = 1;
    for (; at < words.size() && words[at].starts_with('-'); at += words[at].ends_with('o') ? 2 : 1) {
      has_text = has_text || (!words[at].starts_with("--") && words[at].find('c') != std::string::npos);
    }
    if (at >= words.size()) return;
    ShellState child{.variables = shell.exported(), .arguments = from(words, has_text ? at + 1 : at)};
    if (has_text) return read(words[at], child);
    read_file(child.path_to(words[at]), child);
  }

  // Few of a wrapper's options are known, so its command is taken to begin at the first word that is a program.
  void start_wrapped(const Words& words, ShellState shell) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::string& word = words[at];
      if (const std::size_t equals = word.find('='); is_assignment(word)) {
        shell.variables[word.substr(0, equals)] = word.substr(equals + 1);
        shell.unexported.erase(word.substr(0, equals));
      } else if (is_any(word, {"--python", "-p", "--extra", "--group", "--name"})) {
        ++at;  // Their values are often programs' names too.
      } else if (is_python_name(Path(word).filename().string()) || shell.find_program(word).is_absolute()) {
        return start(from(words, at), std::move(shell));
      }
    }
  }

  // `uv run train.py` names no Python, and runs the one in uv's environment.
  void start_managed(const std::string& manager, const Words& words, ShellState shell) {
    const auto run = std::ranges::find(words, "run");
    if (run == words.end()) return;
    Path prefix;
    if (manager == "uv") prefix = uv_prefix(words, shell);
    if (is_any(manager, {"conda", "mamba", "micromamba"})) {
      prefix = conda_prefix(option_in(words, {"-n", "--name", "-p", "--prefix"}), shell);
    }
    activate(prefix, shell);
    const int calls_before = calls_made_;
    start_wrapped({run + 1, words.end()}, shell);
    if (calls_made_ == calls_before) add_python({"python"}, shell);
  }

  void start_script(const Words& words, const ShellState& shell) {
    const Path program = shell.find_program(words[0]);
    if (!is_known(program.native()) && (!is_known(words[0]) || is_any(words[0], {"torchrun", "pytest"}))) {
      found.unsure = true;
    }
    const auto first_bytes = program.is_absolute() ? head_of(program, 1024) : std::string();
    if (!first_bytes.starts_with("#!")) return;
    const std::vector<std::string_view> lines = split(first_bytes, '\n');
    // Scripts from pip and conda start through sh when Python's path is too long for a #! line.
    const bool is_relayed = lines.size() > 1 && lines[1].starts_with("'''exec' ");
    const auto commands = commands_in(is_relayed ? lines[1].substr(9) : lines[0].substr(2));
    if (commands.empty()) return;
    Words call = shell.expand_all(is_relayed ? Words{commands[0][0]} : commands[0]);
    if (program.parent_path().filename() == "shims" && first_bytes.find("PYENV_ROOT") != std::string::npos) {
      call = {program.parent_path() / "python"};
    }
    call.push_back(program);
    call.insert(call.end(), words.begin() + 1, words.end());
    // A relocatable environment's script finds its Python from $0.
    if (is_relayed && lines[1].find("dirname") != std::string_view::npos) call[0] = program.parent_path() / "python";
    start(call, shell);
  }

  void read_file(const Path& path, ShellState& shell) {
    const auto text = platform::read_input(path, kLongestScript);
    if (!text) return activate({}, shell);
    const std::string caller = std::exchange(shell.variables["BASH_SOURCE"], path);
    shell.unexported.insert("BASH_SOURCE");
    ++depth_;
    read(*text, shell);
    --depth_;
    shell.variables["BASH_SOURCE"] = caller;
  }

  void read(std::string_view text, ShellState& shell) {
    std::vector<bool> blocks;
    std::vector<ShellState> outer;
    bool is_optional = false;  // It follows ||, or is a function's body.
    for (const Words& command : commands_in(text)) {
      if (!take_step()) return;
      if (command[0] == "(" && std::ssize(outer) < kDeepest) outer.push_back(shell);
      if (command[0] == ")" && !outer.empty()) {
        shell = std::move(outer.back());
        outer.pop_back();
      }
      if (is_any(command[0], {"(", ")", "()", "||"})) {
        is_optional = command[0].size() == 2;
        continue;
      }
      const Words words = without_keywords(command, is_optional, blocks, shell);
      const bool may_not_run = std::exchange(is_optional, false) || std::ranges::count(blocks, true) > 0;
      const ShellState before = may_not_run ? shell : ShellState{};
      follow(words, shell);
      if (may_not_run) mark_changes_unknown(before, shell);
    }
  }

  // Follows one simple command, whose words are not yet expanded.
  void follow(const Words& written, ShellState& shell) {
    const std::size_t assignments = std::ranges::find_if_not(written, is_assignment) - written.begin();
    if (assignments == written.size() || is_any(written[0], {"export", "readonly", "local", "declare"})) {
      for (const std::string& word : written) assign(word, written[0] == "export", shell);
      return;
    }
    const Words words = shell.expand_all(from(written, assignments));
    if (words.empty() || follow_builtin(words, shell)) return;
    ShellState own = shell;
    for (std::size_t at = 0; at < assignments; ++at) assign(written[at], true, own);
    start(words, std::move(own));
  }

  // Returns false if the command is a program and not a builtin.
  bool follow_builtin(const Words& words, ShellState& shell) {
    const std::string& name = words[0];
    const std::string operand = words.size() > 1 ? words[1] : "";
    if (name == "cd") {
      shell.variables["PWD"] = shell.path_to(operand.empty() || operand == "-" ? std::string{kUnknown} : words.back());
    } else if (name == "unset") {
      for (const std::string& word : from(words, 1)) shell.variables.erase(word);
    } else if (name == "shift") {
      shell.arguments.resize(std::min<std::size_t>(shell.arguments.size(), 1));
      shell.arguments.resize(10, {kUnknown});
    } else if (name == "source" || name == ".") {
      source(words, shell);
    } else if (is_any(name, {"conda", "mamba", "micromamba"}) && operand == "activate") {
      activate(conda_prefix(words.size() > 2 ? words.back() : "base", shell), shell);
    } else if (is_any(name, {"eval", "module", "ml", "spack", "deactivate", "pushd", "popd"})) {
      activate({}, shell);
      if (name == "pushd" || name == "popd") shell.variables["PWD"] = {kUnknown};
    } else {
      return is_any(name, {"true", "false", ":", "echo", "printf", "exit", "set", "test", "[", "[[", "trap", "wait"});
    }
    return true;
  }

  void source(const Words& words, ShellState& shell) {
    const Path path = shell.path_to(words.size() > 1 ? words[1] : "");
    const Path root = path.parent_path().parent_path();
    if (path.filename() == "conda.sh") {
      shell.variables["CONDA_EXE"] = root.parent_path() / "bin/conda";
    } else if (path.filename() != "activate") {
      read_file(path, shell);
    } else if (words.size() > 2) {
      if (platform::is_present(path)) shell.variables["CONDA_EXE"] = root / "bin/conda";
      activate(conda_prefix(words[2], shell), shell);
    } else {
      activate(platform::is_present(path) ? root : Path(), shell);
      shell.variables["VIRTUAL_ENV"] = root;
    }
  }

  int depth_ = 0;
  int steps_ = 0;
  int calls_made_ = 0;
};

}  // namespace

NamedPythons pythons_named_by(const platform::Command& command) {
  ShellState shell{.variables = command.variables.value_or(Variables{})};
  shell.variables["PWD"] = command.directory;
  ScriptReader reader;
  reader.start(command.argv, std::move(shell));
  return std::move(reader.found);
}

}  // namespace meshci::agent
