#include "recipes/declare_nodes.h"

#include <algorithm>
#include <vector>

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/yaml/yaml.h"

namespace meshci::recipes {
namespace {

using yaml::Value;
using Kind = Value::Kind;

// Proposes edits by the look of the text. The parser then says which is right.
class Editor {
 public:
  Editor(const std::string& text, int nodes) : text_(text), nodes_(nodes) {}

  std::vector<std::string> edits(const Value& root) const {
    const Value* ci = root.child("ci");
    if (ci == nullptr) {
      const std::string margin = root.children.empty() ? "" : indent_at(start_of(root.children.front().line));
      const std::string block = fmt::format("{0}ci:{1}{0}  nodes: {2}{1}", margin, newline(), nodes_);
      // At the end, or before the mark that ends a document, or at the top.
      const std::size_t end_mark = text_.rfind("\n...");
      return {with_lines(text_.size(), block), with_lines(end_mark == std::string::npos ? 0 : end_mark + 1, block),
              in_braces(start_of(root.line), fmt::format(R"("ci": {{"nodes": {}}})", nodes_))};
    }
    if (const Value* empty = ci->child("nodes")) return {for_null(empty->line, "nodes", std::to_string(nodes_))};
    const std::size_t next = start_of(ci->line + 1);
    const std::string indent =
        ci->children.empty() ? indent_at(start_of(ci->line)) + "  " : indent_at(first_content(next));
    return {with_lines(next, fmt::format("{}nodes: {}{}", indent, nodes_, newline())),
            in_braces(text_.find(ci->key_quoted ? "ci\"" : "ci:", start_of(ci->line)),
                      fmt::format("{0}nodes{0}: {1}", ci->key_quoted ? "\"" : "", nodes_)),
            for_null(ci->line, "ci", fmt::format("{{nodes: {}}}", nodes_))};
  }

 private:
  std::string newline() const { return text_.find("\r\n") == std::string::npos ? "\n" : "\r\n"; }

  std::size_t after_line_at(std::size_t at) const { return std::min(text_.find('\n', at), text_.size() - 1) + 1; }

  std::size_t start_of(int line) const {
    std::size_t at = 0;
    while (--line > 0) at = after_line_at(at);
    return at;
  }

  std::string indent_at(std::size_t start) const {
    return text_.substr(start, text_.find_first_not_of(' ', start) - start);
  }

  // The first line from `start` on that is neither empty nor a comment.
  std::size_t first_content(std::size_t start) const {
    for (; start < text_.size(); start = after_line_at(start)) {
      const std::size_t first = text_.find_first_not_of(" \t\r", start);
      if (first != std::string::npos && text_[first] != '#' && text_[first] != '\n') break;
    }
    return start;
  }

  std::string with_lines(std::size_t at, const std::string& lines) const {
    return std::string(text_).insert(at, at > 0 && text_[at - 1] != '\n' ? newline() + lines : lines);
  }

  std::string in_braces(std::size_t from, const std::string& entry) const {
    const std::size_t brace = text_.find('{', from);
    if (brace == std::string::npos) return text_;
    const std::size_t next = std::min(text_.find_first_not_of(" \t\r\n", brace + 1), text_.size());
    if (text_[next] == '}') return std::string(text_).insert(brace + 1, entry);
    const std::string gap = text_.substr(brace + 1, next - brace - 1);
    return std::string(text_).insert(next, entry + "," + (gap.empty() ? " " : gap));
  }

  std::string for_null(int line, const char* key, const std::string& value) const {
    const std::size_t start = start_of(line);
    std::string rest = text_.substr(start);
    RE2::Replace(&rest, RE2(fmt::format(R"((\b{}["']? *:)( *(null|Null|NULL|~))?)", key), RE2::Latin1),
                 R"(\1 )" + value);
    return text_.substr(0, start) + rest;
  }

  const std::string& text_;
  int nodes_;
};

// All that a recipe says but its nodes.
std::string the_rest(Value root) {
  if (Value* ci = root.child("ci"))
    std::erase_if(ci->children, [](const Value& entry) { return entry.key == "nodes"; });
  std::erase_if(root.children, [](const Value& entry) { return entry.key == "ci" && entry.children.empty(); });
  root.kind = Kind::map;
  return yaml::emit(root);
}

}  // namespace

std::optional<std::string> with_nodes(const std::string& text, int nodes) {
  const auto before = yaml::parse(text, "");
  if (!before) return std::nullopt;
  for (const std::string& edited : Editor(text, nodes).edits(*before)) {
    const auto after = yaml::parse(edited, "");
    const Value* written = after ? after->find("ci.nodes") : nullptr;
    if (written != nullptr && written->as_integer() == nodes && the_rest(*after) == the_rest(*before)) return edited;
  }
  return std::nullopt;
}

}  // namespace meshci::recipes
