#pragma once

// For the files that list documents' fields. It brings json.hpp, which is slow to compile, so no other includes it.

#include "common/core/json_agent_fields.h"
#include "common/core/json_history_fields.h"
#include "common/core/json_schema.h"
#include "server/report/documents.h"
#include "server/report/tally.h"

namespace meshci::report {

inline std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

template <class Number>
std::optional<Number> unless_zero(Number number) {
  return number == 0 ? std::nullopt : std::optional(number);
}

// Makes a `To` of each item, as `To{item, more...}`.
template <class To, class Item, class... More>
std::vector<To> each_as(const std::vector<Item>& items, const More&... more) {
  std::vector<To> all;
  all.reserve(items.size());
  for (const Item& item : items) all.push_back({item, more...});
  return all;
}

template <Key kKey, class Item>
void fields(const List<kKey, Item>& it, auto&& field) {
  field(kKey.text, it.items);
}

inline std::optional<std::string> cursor_text(Cursor cursor) {
  return cursor ? std::optional(std::to_string(*cursor)) : std::nullopt;
}

template <class Listed>
void fields(const Page<Listed>& it, auto&& field) {
  fields(it.list, field);
  field("next_cursor", cursor_text(it.next));
}

// A diagnosis as users get it, which has two fields more than the store keeps.
struct DiagnosisDocument {
  Diagnosis diagnosis;
};

void fields(const DiagnosisDocument& it, auto&& field) {
  field("category", it.diagnosis.category);
  field("rank", it.diagnosis.rank());
  fields(it.diagnosis, field);
  field("retryable", it.diagnosis.retryable());
}

void fields(const JobsAlike& it, auto&& field) { MESHCI_FIELDS(it, status, excused, count); }

inline std::optional<std::int64_t> covering_quarantine(const Job& job) {
  return job.cover() == nullptr ? std::nullopt : std::optional(job.cover()->id);
}

template <class Document>
std::string to_json(const Document& document, Layout layout) {
  const Json json = codec::write(document);
  return layout == Layout::indented ? to_text(json, 2) + "\n" : to_text(json);
}

template <class Document>
Json schema_of(Schemas& all) {
  return codec::schema<Document>(all);
}

// It follows the `fields` of a document, in one file. An API route may return only an API_DOCUMENT.
#define MESHCI_DOCUMENT(Type) template std::string to_json(const Type&, Layout)
#define MESHCI_API_DOCUMENT(Type) \
  MESHCI_DOCUMENT(Type);          \
  template Json schema_of<Type>(Schemas&)  // NOLINT(bugprone-macro-parentheses): a type takes none.

}  // namespace meshci::report

namespace meshci {

void fields(const InputError& it, auto&& field) {
  field("message", it.message);
  field("file", report::unless_empty(it.file));
  field("line", report::unless_zero(it.line));
  field("fix", it.fix);
}

}  // namespace meshci
