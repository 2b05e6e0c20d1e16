#include "recipes/python_tree.h"

#include <algorithm>

#include <re2/re2.h>

#include "common/core/text.h"
#include "common/platform/encoding.h"
#include "common/platform/tree.h"
#include "recipes/fields.h"

namespace meshci::recipes {
namespace {

namespace fs = std::filesystem;

constexpr int kMostHops = 6;  // Re-exports can form a loop.
constexpr std::size_t kMostOrigins = 3;

std::set<std::string> top_level_names(std::string_view text) {
  static const RE2 definition(R"((?:(?:async +)?def|class) +(\w+)|(\w+) *(?:=|: *\S.*=))", RE2::Latin1);
  std::set<std::string> names;
  for (const std::string_view line : split(text, '\n')) {
    re2::StringPiece rest(line.data(), line.size());
    std::string defined;
    std::string assigned;
    if (!line.empty() && line[0] > '#' && RE2::Consume(&rest, definition, &defined, &assigned))
      names.insert(defined + assigned);
  }
  return names;
}

// Whether a module can have names that its text does not show.
bool is_dynamic(std::string_view text) {
  static const RE2 signs(
      R"((?m)^\s*def __getattr__\(\s*(\w+)\s*[:)]|^__getattr__\b|^\s*__getattr__\s*=|import.*\b__getattr__\b|)"
      R"(import \*|globals\(\)|sys\.modules|__path__|\bexec\()",
      RE2::Latin1);
  return RE2::PartialMatch({text.data(), text.size()}, signs);
}

// ".b" in the file "a/x.py" is "a.b".
std::string absolute_name(const std::string& module, const std::string& path) {
  const std::size_t dots = std::min(module.find_first_not_of('.'), module.size());
  if (dots == 0) return module;
  fs::path package = path.starts_with("src/") ? path.substr(4) : path;
  for (std::size_t up = 0; up < dots; ++up) package = package.parent_path();
  std::string name = dots == module.size() ? package : package / module.substr(dots);
  std::ranges::replace(name, '/', '.');
  return name;
}

// The modules that `name` may come from: by `from m import name`, or by a lazy table's `"name": "m"`.
std::vector<std::string> origins_of(const std::string& name, const std::string& text) {
  const std::string word = RE2::QuoteMeta(name);
  const RE2 origin(R"((?m)^[ \t]*from +([\w.]+) +import +(?:\([^)]*|[^\n(]*)\b)" + word + R"(\b|["'])" + word +
                       R"(["']: *\(?\s*["']([\w.]+)["'])",
                   RE2::Latin1);
  std::vector<std::string> origins;
  re2::StringPiece rest(text);
  for (std::string imported, listed;
       origins.size() < kMostOrigins && RE2::FindAndConsume(&rest, origin, &imported, &listed);)
    origins.push_back(imported + listed);
  return origins;
}

}  // namespace

Result<std::string> read_python_source(const platform::Path& path) {
  constexpr std::size_t kMaxSourceBytes = 8 << 20;
  return platform::read_input(path, kMaxSourceBytes).and_then([&](std::string bytes) {
    return platform::decode_output(std::move(bytes), path);
  });
}

const PythonTree::Answer& PythonTree::look_up(const std::string& target) {
  static const RE2 dotted(R"(\w+(\.\w+)*)");
  static const RE2 in_file(R"(([^/$][^$]*\.py):(\w+))");
  const auto [entry, is_new] = answers_.try_emplace(target);
  Answer& answer = entry->second;
  if (!is_new) return answer;
  if (std::string path, name; RE2::FullMatch(target, in_file, &path, &name)) {
    path = fs::path(path).lexically_normal();
    look_in_module(path, name, kMostHops, answer);
    if (module_at(path, answer) == nullptr) answer.presence = Presence::doubtful;  // The job may write it first.
  } else if (RE2::FullMatch(target, dotted) && root_of(words_in(target, ".").front(), answer)) {
    look_in_tree(target, kMostHops, answer);
  }
  return answer;
}

const PythonTree::Module* PythonTree::module_at(const std::string& path, Answer& answer) {
  answer.consulted.insert(path);
  const auto [entry, is_new] = modules_.try_emplace(path);
  if (is_new) {
    if (const auto text = read_python_source(tree_ / path)) entry->second = {*text, top_level_names(*text)};
  }
  return entry->second ? &*entry->second : nullptr;
}

// The folder, with its slash, that holds a top-level package or module.
std::optional<std::string> PythonTree::root_of(const std::string& package, Answer& answer) {
  for (std::string root : {"", "src/"}) {
    if (platform::is_folder(tree_ / root / package) ? module_at(root + package + "/__init__.py", answer) != nullptr ||
                                                          !platform::glob(tree_, root + package + "/*.py").empty()
                                                    : module_at(root + package + ".py", answer) != nullptr) {
      return root;
    }
  }
  return std::nullopt;
}

void PythonTree::look_in_tree(const std::string& dotted, int hops_left, Answer& answer) {
  const std::vector<std::string> parts = words_in(dotted, ".");
  const auto root = parts.empty() ? std::nullopt : root_of(parts.front(), answer);
  answer.presence = Presence::doubtful;
  if (!root) return;
  // A folder with no __init__.py gives way to an installed package of its name.
  const bool may_be_elsewhere = platform::is_folder(tree_ / *root / parts.front()) &&
                                module_at(*root + parts.front() + "/__init__.py", answer) == nullptr;
  std::string folder = *root;
  std::string hooks;  // An import hook can bring back a module that has moved, if it knows the name.
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    const Module* package = module_at(folder + *part + "/__init__.py", answer);
    const bool is_module = package == nullptr && module_at(folder + *part + ".py", answer) != nullptr;
    if (!is_module && platform::is_folder(tree_ / folder / *part)) {
      if (package != nullptr && has(package->text, "meta_path")) hooks += package->text;
      folder += *part + "/";
      continue;
    }
    if (is_module && part + 1 == parts.end()) break;
    if (!is_module && !platform::glob(tree_, folder + *part + ".*").empty()) break;  // An extension, or its source.
    is_module ? look_in_module(folder + *part + ".py", *(part + 1), hops_left, answer)
              : look_in_module(folder + "__init__.py", *part, hops_left, answer);
    // As in torch._C, that is how extensions are named, and one may be built where the job runs.
    const bool may_be_built = !is_module && part->starts_with('_');
    if ((may_be_elsewhere || may_be_built || has(hooks, answer.name)) && answer.presence == Presence::missing)
      answer.presence = Presence::doubtful;
    return;
  }
  answer.presence = Presence::found;
}

void PythonTree::look_in_module(const std::string& path, const std::string& name, int hops_left, Answer& answer) {
  static const Module empty;
  const Module* read = module_at(path, answer);
  const Module& module = read == nullptr ? empty : *read;
  answer.presence = Presence::found;
  if (module.defined.contains(name)) return;

  const bool is_mentioned = RE2::PartialMatch(module.text, RE2(R"(\b)" + name + R"(\b)", RE2::Latin1));
  if (is_mentioned && hops_left > 0) {
    for (const std::string& origin : origins_of(name, module.text)) {
      look_in_tree(absolute_name(origin, path).append(".").append(name), hops_left - 1, answer);
      if (answer.presence == Presence::found) return;
    }
  }
  const fs::path file = path;
  const bool is_package = file.filename() == "__init__.py";
  std::set<std::string> known = module.defined;
  if (is_package) {
    for (const fs::path& sibling : platform::entries_of(tree_ / file.parent_path())) known.insert(sibling.stem());
  }
  answer.presence = is_mentioned || is_dynamic(module.text) ? Presence::doubtful : Presence::missing;
  answer.place = is_package ? file.parent_path() : file;
  answer.name = name;
  answer.nearest = nearest(name, known);
}

}  // namespace meshci::recipes
