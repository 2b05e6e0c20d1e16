#include "recipes/yaml.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>
#include <re2/re2.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

namespace meshci::recipes {
namespace {

using Kind = Value::Kind;

// yaml-cpp's marks for a plain and for a quoted value without a tag.
bool is_explicit(const std::string& tag) { return !tag.empty() && tag != "?" && tag != "!"; }

[[noreturn]] void refuse(int line, const std::string& message) {
  YAML::Mark mark;
  mark.line = line - 1;
  throw YAML::ParserException(mark, message);
}

bool is_utf8(const std::string& text) {
  static const RE2 characters(R"([^\x00]*)");
  return RE2::FullMatch(text, characters);
}

// Replaces each `<<` by the keys that it brings in, and keeps one child for each key.
void merge_keys(Value& map) {
  std::vector<Value> ordered;  // From weakest to strongest.
  std::vector<Value> own;
  std::unordered_map<std::string, int> own_lines;
  for (Value& child : map.children) {
    if (child.key != "<<" || child.key_quoted) {
      child.replaced_line = std::exchange(own_lines[child.key], child.line);
      own.push_back(std::move(child));
      continue;
    }
    const std::vector<Value> sources = child.is(Kind::list) ? child.children : std::vector{child};
    for (std::size_t index = sources.size(); index-- > 0;) {
      if (!sources[index].is(Kind::map)) refuse(child.line, "<< takes a map or a list of maps");
      std::ranges::copy(sources[index].children, std::back_inserter(ordered));
    }
  }
  std::ranges::move(own, std::back_inserter(ordered));

  map.children.clear();
  std::unordered_map<std::string, std::size_t> places;
  for (Value& child : ordered) {
    const auto [place, is_new] = places.emplace(child.key, map.children.size());
    if (is_new) map.children.emplace_back();
    map.children[place->second] = std::move(child);
  }
}

// Builds from the parser's events: YAML::Node forgets quoting, and lets aliases form cycles and expand without bound.
class Builder final : public YAML::EventHandler {
 public:
  Value document;

  void OnDocumentStart(const YAML::Mark& /*mark*/) override { anchors_.clear(); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({.value = {.line = mark.line + 1}, .anchor = anchor});
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (!is_utf8(text)) refuse(mark.line + 1, "a value is not UTF-8 text, or holds a NUL byte");
    Value value = Value::scalar(text, tag == "!", mark.line + 1);
    if (is_explicit(tag)) value.tag = tag;
    // Long text weighs more, so that aliases to it are bounded too.
    add({.value = std::move(value), .anchor = anchor, .weight = 1 + (text.size() / 256)});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(mark.line + 1, "an alias refers to a value that contains it");
    Part copy = found->second;
    copy.value.line = mark.line + 1;
    copy.anchor = YAML::NullAnchor;
    add(std::move(copy));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::list, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::map, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Part {
    Value value;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t weight = 1;
    std::size_t height = 0;
    std::optional<Value> pending_key;
  };

  void open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    open_.push_back(
        {.value = {.kind = kind, .tag = is_explicit(tag) ? tag : "", .line = mark.line + 1}, .anchor = anchor});
    check_depth(0, mark.line + 1);
  }

  void close() {
    Part part = std::move(open_.back());
    open_.pop_back();
    if (part.value.is(Kind::map)) merge_keys(part.value);
    total_ -= part.weight - 1;  // add() counts it whole.
    add(std::move(part));
  }

  void check_depth(std::size_t height, int line) const {
    if (open_.size() + height > kMaxYamlDepth) refuse(line, fmt::format("values nest over {} deep", kMaxYamlDepth));
  }

  void add(Part part) {
    total_ += part.weight;
    if (total_ > kMaxYamlValues) refuse(part.value.line, fmt::format("it expands to over {} values", kMaxYamlValues));
    check_depth(part.height, part.value.line);
    if (part.anchor != YAML::NullAnchor) anchors_[part.anchor] = part;
    if (open_.empty()) return finish(std::move(part.value));

    Part& parent = open_.back();
    parent.weight += part.weight;
    parent.height = std::max(parent.height, part.height + 1);
    if (parent.value.is(Kind::map) && !parent.pending_key) {
      if (!part.value.children.empty()) refuse(part.value.line, "a key is a list or a map; quote text that has { or [");
      parent.pending_key = std::move(part.value);
      return;
    }
    if (const auto key = std::exchange(parent.pending_key, std::nullopt)) {
      part.value.key = key->is(Kind::null) ? "null" : key->text;
      part.value.key_quoted = key->quoted;
      part.value.line = key->line;
    }
    parent.value.children.push_back(std::move(part.value));
  }

  void finish(Value value) {
    if (value.is(Kind::null)) return;  // As after a closing `---`.
    if (!document.is(Kind::null)) refuse(value.line, "a second document starts here; check the indentation");
    document = std::move(value);
  }

  std::vector<Part> open_;
  std::map<YAML::anchor_t, Part> anchors_;
  std::size_t total_ = 0;
};

void emit_text(YAML::Emitter& out, const std::string& text, bool quoted) {
  if (quoted) out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const Value& value) {
  if (!value.tag.empty()) out << YAML::VerbatimTag(value.tag);
  if (value.is(Kind::null)) {
    out << YAML::Null;
  } else if (value.is(Kind::scalar)) {
    emit_text(out, value.text, value.quoted);
  } else {
    const bool is_map = value.is(Kind::map);
    if (value.children.empty()) out << YAML::Flow;
    out << (is_map ? YAML::BeginMap : YAML::BeginSeq);
    for (const Value& child : value.children) {
      if (is_map) emit_text(out, child.key, child.key_quoted);
      emit(out, child);
    }
    out << (is_map ? YAML::EndMap : YAML::EndSeq);
  }
}

// The line of the first tab in an indentation, which the parser reports as something else, or 0.
int first_tab_indent(const std::string& text) {
  std::istringstream lines(text);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::size_t indent = line.find_first_not_of(" \t\r");
    if (indent != std::string::npos && line.find('\t') < indent) return number;
  }
  return 0;
}

tl::expected<Value, YAML::Exception> build(const std::string& text) {
  // yaml-cpp accepts a quote that is never closed if the file ends in a newline, and swallows the rest of the file.
  // It does report one that runs into the end of a document.
  const bool is_utf16 = text.find('\0') != std::string::npos;
  std::istringstream stream(!is_utf16 && text.ends_with('\n') ? text + "...\n" : text);
  Builder builder;
  try {
    YAML::Parser parser(stream);
    // The parser yields empty documents for ever after some faults, such as a leading comma.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents > 8) refuse(1, "it is not one document");
    }
  } catch (const YAML::Exception& error) {
    return tl::make_unexpected(error);
  }
  return std::move(builder.document);
}

bool is_unclosed(const YAML::Exception& error) {
  return error.msg == YAML::ErrorMsg::DOC_IN_SCALAR || error.msg == YAML::ErrorMsg::EOF_IN_SCALAR;
}

int line_at(const std::string& text, std::size_t offset) {
  return 1 + static_cast<int>(std::ranges::count(std::string_view(text).substr(0, offset), '\n'));
}

// The parser reports the end of the file. The quote that is still open there is the last of one of the two kinds.
int line_of_open_quote(const std::string& text) {
  const auto [earlier, later] = std::minmax({text.rfind('"'), text.rfind('\'')});
  const auto start = build(text.substr(0, earlier + 1) + "\n");
  return line_at(text, later == std::string::npos || (!start && is_unclosed(start.error())) ? earlier : later);
}

}  // namespace

Result<Value> parse_yaml(const std::string& text, const std::string& name) {
  return build(text).map_error([&](const YAML::Exception& error) -> InputError {
    if (is_unclosed(error)) {
      return {name, line_of_open_quote(text), "not valid YAML: this quote is never closed", "close it"};
    }
    const int line = std::clamp(error.mark.line + 1, 1, line_at(text, text.size() - 1));
    if (const int tab = first_tab_indent(text); tab != 0 && tab <= line) {
      return {name, tab, "not valid YAML: a tab indents this line", "indent with spaces"};
    }
    return {name, line, "not valid YAML: " + error.msg,
            "check the indentation, quotes and brackets up to this line, and quote any text that holds `: `"};
  });
}

Result<Value> read_yaml(const platform::Path& path, const std::string& name) {
  auto text = platform::read_input(path, kMaxYamlBytes);
  if (!text) return fail({.file = name, .message = text.error().message});
  if (text->find('\n') == std::string::npos) std::ranges::replace(*text, '\r', '\n');  // YAML allows a lone CR.
  auto value = parse_yaml(*text, name);
  if (value && !value->is(Kind::map) && !value->is(Kind::null)) {
    return fail({name, value->line, fmt::format("the file must hold a map, but holds {}", value->describe()),
                 "write it as `key: value` lines"});
  }
  return value;
}

std::string emit_yaml(const Value& value) {
  YAML::Emitter out;
  emit(out, value);
  return std::string(out.c_str()) + "\n";
}

}  // namespace meshci::recipes
