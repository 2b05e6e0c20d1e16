#include "analysis/triage/flight/document.h"

#include "common/core/text.h"

namespace meshci::triage::flight {

Document::Id Document::add(Kind kind, std::int64_t number) {
  nodes_.push_back({.kind = kind, .number = number});
  return static_cast<Id>(nodes_.size() - 1);
}

Document::Id Document::add_text(std::string_view text) {
  const Id id = add(Kind::text, static_cast<std::int64_t>(texts_.size()));
  nodes_[id].length = static_cast<std::uint32_t>(text.size());
  texts_ += text;
  return id;
}

std::string_view Document::text_of(const Node& node) const { return {texts_.data() + node.number, node.length}; }

std::string_view Value::text() const { return is(Document::Kind::text) ? document_->text_of(*node_) : ""; }

std::optional<std::int64_t> Value::integer() const {
  return is(Document::Kind::integer) ? node_->number : parse_number<std::int64_t>(text());
}

Value Value::operator[](std::string_view key) const {
  if (!is(Document::Kind::map)) return {};
  // The search goes from the end, since Python keeps the last of two equal keys.
  for (std::size_t end = node_->items.size(); end >= 2; end -= 2) {
    if (Value(*document_, node_->items[end - 2]).text() == key) return {*document_, node_->items[end - 1]};
  }
  return {};
}

Value Value::at(std::size_t index) const {
  if (!is(Document::Kind::list) || index >= node_->items.size()) return {};
  return {*document_, node_->items[index]};
}

std::vector<Value> Value::items() const {
  std::vector<Value> items;
  if (!is(Document::Kind::list)) return items;
  items.reserve(node_->items.size());
  for (const Document::Id id : node_->items) items.push_back({*document_, id});
  return items;
}

std::vector<std::pair<std::string_view, Value>> Value::fields() const {
  std::vector<std::pair<std::string_view, Value>> fields;
  if (!is(Document::Kind::map)) return fields;
  for (std::size_t at = 0; at + 1 < node_->items.size(); at += 2) {
    fields.emplace_back(Value(*document_, node_->items[at]).text(), Value(*document_, node_->items[at + 1]));
  }
  return fields;
}

}  // namespace meshci::triage::flight
