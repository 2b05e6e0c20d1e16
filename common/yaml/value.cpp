#include "common/yaml/value.h"

#include <algorithm>
#include <utility>

#include "common/core/text.h"

namespace meshci::yaml {
namespace {

template <class Number>
std::optional<Number> read_number(std::string text, auto... base) {
  if (text.starts_with('+')) text.erase(0, 1);
  if (!text.starts_with('_')) std::erase(text, '_');  // YAML allows 1_000.
  return parse_number<Number>(text, base...);
}

void forget_lines(Value& value) {
  value.line = value.replaced_line = 0;
  for (Value& child : value.children) forget_lines(child);
}

}  // namespace

Value Value::scalar(std::string text, bool quoted, int line) {
  return {.kind = Kind::scalar, .text = std::move(text), .quoted = quoted, .line = line};
}

const Value* Value::child(std::string_view name) const {
  if (!is(Kind::map)) return nullptr;
  const auto found = std::ranges::find(children, name, &Value::key);
  return found == children.end() ? nullptr : &*found;
}

Value* Value::child(std::string_view name) { return const_cast<Value*>(std::as_const(*this).child(name)); }

const Value* Value::find(std::string_view dotted) const {
  const std::size_t dot = dotted.find('.');
  const Value* next = child(dotted.substr(0, dot));
  return next == nullptr || dot == std::string_view::npos ? next : next->find(dotted.substr(dot + 1));
}

void Value::set(std::string_view dotted, Value value) {
  if (!is(Kind::map)) *this = {.kind = Kind::map, .line = value.line, .key = key, .key_quoted = key_quoted};
  const std::size_t dot = dotted.find('.');
  const std::string_view name = dotted.substr(0, dot);
  Value* next = child(name);
  if (next == nullptr) next = &children.emplace_back(Value{.key = std::string(name)});

  if (dot != std::string_view::npos) return next->set(dotted.substr(dot + 1), std::move(value));
  value.key = next->key;
  value.key_quoted = next->key_quoted;
  *next = std::move(value);
}

void Value::merge(Value other) {
  for (Value& entry : other.children) {
    Value* own = child(entry.key);
    if (own == nullptr) {
      if (!is(Kind::map)) *this = {.kind = Kind::map, .line = other.line, .key = key, .key_quoted = key_quoted};
      children.push_back(std::move(entry));
    } else if (own->is(Kind::map) && entry.is(Kind::map)) {
      own->line = std::max(own->line, entry.line);
      own->merge(std::move(entry));
    } else {
      *own = std::move(entry);
    }
  }
}

void Value::for_each_leaf(const std::function<void(const std::string&, const Value&)>& visit,
                          const std::string& prefix) const {
  for (const Value& entry : children) {
    if (entry.is(Kind::map) && !entry.children.empty()) {
      entry.for_each_leaf(visit, prefix + entry.key + ".");
    } else {
      visit(prefix + entry.key, entry);
    }
  }
}

Value Value::without_lines() const {
  Value copy = *this;
  forget_lines(copy);
  return copy;
}

bool Value::is_none() const { return is(Kind::null) || text == "none" || text == "None"; }

bool Value::means(const Value& other) const {
  if (is_none() || other.is_none()) return is_none() && other.is_none();
  if (!is(Kind::scalar) || !other.is(Kind::scalar)) return false;
  if (as_number() || other.as_number()) return as_number() == other.as_number();
  return text == other.text || (as_flag() && as_flag() == other.as_flag());
}

std::optional<std::int64_t> Value::as_integer() const {
  // To PyYAML, and so to the job, a bare 010 is 8.
  const bool is_hex = text.starts_with("0x");
  if (quoted || !text.starts_with('0')) return read_number<std::int64_t>(text);
  const auto number = read_number<std::int64_t>(text.substr(is_hex ? 2 : 0), is_hex ? 16 : 8);
  return number ? number : read_number<std::int64_t>(text);
}

std::optional<double> Value::as_number() const { return read_number<double>(text); }

std::optional<bool> Value::as_flag() const {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

std::string Value::describe() const {
  if (is(Kind::null)) return "empty";
  if (is(Kind::list)) return "a list";
  if (is(Kind::map)) return "a map";
  constexpr std::size_t kLongest = 60;
  const char* unseen = text.find("\u00A0") == std::string::npos ? "" : ", which holds a no-break space";
  return "'" + (text.size() > kLongest ? text.substr(0, kLongest) + "..." : text) + "'" + unseen;
}

}  // namespace meshci::yaml
