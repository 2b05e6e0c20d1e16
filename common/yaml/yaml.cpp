#include "common/yaml/yaml.h"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <memory>
#include <new>
#include <utility>

#include <re2/re2.h>

#include "common/core/text.h"
#include "common/platform/encoding.h"

namespace meshci::yaml {
namespace {

using Kind = Value::Kind;

constexpr const char* kUsualFix =
    "check the indentation, quotes and brackets up to this line, and quote any text that holds `: `";

// Thrown inside the builder, and caught in this file.
struct Refusal {
  int line = 0;
  std::string message;
  std::string fix = kUsualFix;
};

std::string text_of(const yaml_char_t* bytes) { return bytes == nullptr ? "" : reinterpret_cast<const char*>(bytes); }

bool is_merge(const Value& entry) { return entry.key == "<<" && !entry.key_quoted && entry.key_tag.empty(); }

bool needs_merging(const Value& map) {
  std::vector<std::string_view> keys;
  keys.reserve(map.children.size());
  for (const Value& entry : map.children) keys.emplace_back(entry.key);
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys) != keys.end() || std::ranges::any_of(map.children, is_merge);
}

// 1 and "1" are two keys.
using KeyIdentity = std::pair<std::string, ScalarType>;
KeyIdentity identity_of(const Value& entry) { return {entry.key, type_of(entry.key, entry.key_quoted, entry.key_tag)}; }

// Replaces each `<<` by the keys that it brings in, and keeps one child for each key.
void merge_keys(Value& map) {
  std::vector<Value> ordered;  // A later one overrides an earlier one.
  std::vector<Value> own;
  std::map<KeyIdentity, int> own_lines;
  for (Value& child : map.children) {
    if (!is_merge(child)) {
      child.replaced_line = std::exchange(own_lines[identity_of(child)], child.line);
      own.push_back(std::move(child));
      continue;
    }
    const std::vector<Value> sources = child.is(Kind::list) ? child.children : std::vector{child};
    for (std::size_t index = sources.size(); index-- > 0;) {
      if (!sources[index].is(Kind::map)) throw Refusal{child.line, "<< takes a map or a list of maps"};
      std::ranges::copy(sources[index].children, std::back_inserter(ordered));
    }
  }
  std::ranges::move(own, std::back_inserter(ordered));

  map.children.clear();
  std::map<KeyIdentity, std::size_t> places;
  for (Value& child : ordered) {
    const auto [place, is_new] = places.emplace(identity_of(child), map.children.size());
    if (is_new) map.children.emplace_back();
    map.children[place->second] = std::move(child);
  }
}

// Builds from the parser's events, which is the only place where depth and the growth of aliases can be bounded.
class Builder {
 public:
  Value document;

  void take(const yaml_event_t& event) {
    const int line = static_cast<int>(event.start_mark.line) + 1;
    const auto& data = event.data;
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        return scalar(event, line);
      case YAML_ALIAS_EVENT:
        return alias(text_of(data.alias.anchor), line);
      case YAML_SEQUENCE_START_EVENT:
        return open({.kind = Kind::list, .tag = text_of(data.sequence_start.tag), .line = line},
                    data.sequence_start.anchor);
      case YAML_MAPPING_START_EVENT:
        return open({.kind = Kind::map, .tag = text_of(data.mapping_start.tag), .line = line},
                    data.mapping_start.anchor);
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        return close();
      default:
        return;
    }
  }

 private:
  struct Part {
    Value value;
    std::string anchor;
    std::size_t weight = 1;
    std::size_t height = 0;
    std::optional<Value> pending_key;
  };

  void scalar(const yaml_event_t& event, int line) {
    const auto& data = event.data.scalar;
    Value value = Value::scalar({reinterpret_cast<const char*>(data.value), data.length},
                                data.style != YAML_PLAIN_SCALAR_STYLE, line);
    value.tag = text_of(data.tag);
    if (value.text.find('\0') != std::string::npos) throw Refusal{line, "a value holds a NUL byte", "remove it"};
    const bool may_be_null = value.text.empty() || value.text == "~" || value.text.size() == 4;
    if (may_be_null && type_of(value.text, value.quoted, value.tag) == ScalarType::null) value = {.line = line};
    // Long text weighs more, so that aliases to it are bounded too.
    add({.value = std::move(value), .anchor = text_of(data.anchor), .weight = 1 + (data.length / 256)});
  }

  void alias(const std::string& anchor, int line) {
    if (std::ranges::count(open_, anchor, &Part::anchor) > 0)
      throw Refusal{line, "an alias refers to a value that contains it"};
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw Refusal{line, "there is no anchor &" + anchor + " above this alias",
                    "add it, or quote text that starts with *"};
    }
    Part copy = found->second;
    copy.value.line = line;
    copy.anchor.clear();
    add(std::move(copy));
  }

  void open(Value value, const yaml_char_t* anchor) {
    open_.push_back({.value = std::move(value), .anchor = text_of(anchor)});
    check_depth(0, open_.back().value.line);
  }

  void close() {
    Part part = std::move(open_.back());
    open_.pop_back();
    if (part.value.is(Kind::map) && needs_merging(part.value)) merge_keys(part.value);
    total_ -= part.weight - 1;  // add() counts it whole.
    add(std::move(part));
  }

  void check_depth(std::size_t height, int line) const {
    if (open_.size() + height > kMaxDepth)
      throw Refusal{line, "values nest over " + std::to_string(kMaxDepth) + " deep", "nest them less"};
  }

  void add(Part part) {
    total_ += part.weight;
    if (total_ > kMaxValues) {
      throw Refusal{part.value.line, "it expands to over " + std::to_string(kMaxValues) + " values",
                    "use fewer aliases, or move data to a file of its own"};
    }
    check_depth(part.height, part.value.line);
    if (!part.anchor.empty()) anchors_[part.anchor] = part;
    if (open_.empty()) return finish(std::move(part.value));

    Part& parent = open_.back();
    parent.weight += part.weight;
    parent.height = std::max(parent.height, part.height + 1);
    if (parent.value.is(Kind::map) && !parent.pending_key) {
      if (part.value.is(Kind::map) || part.value.is(Kind::list)) {
        throw Refusal{part.value.line, "a key is a list or a map", "quote text that has { or ["};
      }
      parent.pending_key = std::move(part.value);
      return;
    }
    if (parent.pending_key) {
      Value& key = *parent.pending_key;
      part.value.key = key.is(Kind::null) ? "null" : std::move(key.text);
      part.value.key_quoted = key.quoted;
      part.value.key_tag = std::move(key.tag);
      part.value.line = key.line;
      parent.pending_key.reset();
    }
    parent.value.children.push_back(std::move(part.value));
  }

  void finish(Value value) {
    if (value.is(Kind::null)) return;  // As after a closing `---`.
    if (!document.is(Kind::null)) throw Refusal{value.line, "a second document starts here", "remove the --- above it"};
    document = std::move(value);
  }

  std::vector<Part> open_;
  std::map<std::string, Part> anchors_;
  std::size_t total_ = 0;
};

int line_at(std::string_view text, std::size_t offset) {
  return 1 + static_cast<int>(std::ranges::count(text.substr(0, offset), '\n'));
}

Refusal refusal_of(const yaml_parser_t& parser, const std::string& text) {
  if (parser.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
  const std::string problem = parser.problem;
  if (parser.error == YAML_READER_ERROR)
    return {line_at(text, parser.problem_offset), problem, "save the file as plain UTF-8 text"};

  const std::string_view context = parser.context == nullptr ? "" : parser.context;
  const int began = static_cast<int>(parser.context_mark.line) + 1;
  if (context.ends_with("a quoted scalar") && problem.starts_with("found unexpected"))
    return {began, "this quote is never closed", "close it"};
  const int found = static_cast<int>(parser.problem_mark.line) + 1;
  const std::vector<std::string_view> lines = split(text, '\n');
  const std::string_view line = parser.problem_mark.line < lines.size() ? lines[parser.problem_mark.line] : "";
  if (line.find('\t') < line.find_first_not_of(" \t")) return {found, "a tab indents this line", "indent with spaces"};
  if (line.starts_with("```")) return {found, "this line is a Markdown fence", "remove it"};
  if (const std::size_t at = text.find(":\u00A0"); at != std::string::npos && line_at(text, at) <= found) {
    return {line_at(text, at), "a no-break space follows the colon", "type an ordinary space in its place"};
  }
  if (context.ends_with("a simple key")) return {began, problem};
  return {text.ends_with('\n') ? std::min(found, line_at(text, text.size() - 1)) : found, problem};
}

tl::expected<Value, Refusal> build(const std::string& text) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> parser_owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  Builder builder;
  try {
    while (true) {
      yaml_event_t event;
      if (yaml_parser_parse(&parser, &event) == 0) return tl::make_unexpected(refusal_of(parser, text));
      const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> event_owner(&event, yaml_event_delete);
      if (event.type == YAML_STREAM_END_EVENT) return std::move(builder.document);
      builder.take(event);
    }
  } catch (const Refusal& refusal) {
    return tl::make_unexpected(refusal);
  }
}

}  // namespace

Result<Value> parse(const std::string& bytes, const std::string& name) {
  auto text = platform::decode_text(bytes, name);
  if (!text) return fail(text.error());
  auto value = build(*text);
  // libyaml refuses a tab even on a line that is empty or a comment, where it can change no meaning.
  static const RE2 harmless_tab(R"((?m)^ *\t[ \t]*(#|$))");
  if (!value && RE2::GlobalReplace(&*text, harmless_tab, R"(\1)") > 0) value = build(*text);
  return std::move(value).map_error([&](const Refusal& refusal) {
    const char* language = name.ends_with(".json") ? "JSON" : "YAML";
    return InputError{name, refusal.line, "not valid " + std::string(language) + ": " + refusal.message, refusal.fix};
  });
}

Result<Value> read_file(const platform::Path& path, const std::string& name) {
  const auto text = platform::read_input(path, kMaxBytes);
  if (!text) return fail({.file = name, .message = text.error().message, .fix = text.error().fix});
  auto value = parse(*text, name);
  if (value && !value->is(Kind::map) && !value->is(Kind::null)) {
    return fail({name, value->line, "the file must hold a map, but holds " + value->describe(),
                 "write it as `key: value` lines"});
  }
  return value;
}

}  // namespace meshci::yaml
