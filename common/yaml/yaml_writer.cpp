#include <yaml.h>

#include <new>

#include "common/yaml/yaml.h"

namespace meshci::yaml {
namespace {

using Kind = Value::Kind;

// libyaml copies what it is given, though its older headers do not say const.
yaml_char_t* bytes_of(const std::string& text) {
  return reinterpret_cast<yaml_char_t*>(const_cast<char*>(text.c_str()));
}

yaml_char_t* tag_of(const std::string& tag) { return tag.empty() ? nullptr : bytes_of(tag); }

class Writer {
 public:
  explicit Writer(std::string& out) {
    if (yaml_emitter_initialize(&emitter_) == 0) throw std::bad_alloc();
    const auto append = [](void* text, unsigned char* bytes, std::size_t size) {
      static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
      return 1;
    };
    yaml_emitter_set_output(&emitter_, append, &out);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { yaml_emitter_delete(&emitter_); }

  void document(const Value& root) {
    emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    write(root);
    emit(yaml_document_end_event_initialize, 1);
    emit(yaml_stream_end_event_initialize);
  }

 private:
  void emit(auto initialize, auto... arguments) {
    yaml_event_t event;
    if (initialize(&event, arguments...) == 0 || yaml_emitter_emit(&emitter_, &event) == 0) {
      throw EnvironmentError("a configuration cannot be written as YAML: it holds text that is not UTF-8");
    }
  }

  // libyaml adds quotes where a plain scalar needs them, which only text ever does.
  void scalar(const std::string& text, bool quoted, const std::string& tag) {
    const int implicit = tag.empty() ? 1 : 0;
    emit(yaml_scalar_event_initialize, nullptr, tag_of(tag), bytes_of(text), static_cast<int>(text.size()), implicit,
         implicit, quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE);
  }

  void write(const Value& value) {
    const int implicit = value.tag.empty() ? 1 : 0;
    if (value.is(Kind::null)) return scalar("null", false, "");
    if (value.is(Kind::scalar)) return scalar(value.text, value.quoted, value.tag);
    if (value.is(Kind::list)) {
      emit(yaml_sequence_start_event_initialize, nullptr, tag_of(value.tag), implicit, YAML_BLOCK_SEQUENCE_STYLE);
      for (const Value& item : value.children) write(item);
      return emit(yaml_sequence_end_event_initialize);
    }
    emit(yaml_mapping_start_event_initialize, nullptr, tag_of(value.tag), implicit, YAML_BLOCK_MAPPING_STYLE);
    for (const Value& entry : value.children) {
      scalar(entry.key, entry.key_quoted, entry.key_tag);
      write(entry);
    }
    emit(yaml_mapping_end_event_initialize);
  }

  yaml_emitter_t emitter_{};
};

}  // namespace

std::string emit(const Value& value) {
  std::string text;
  Writer(text).document(value);
  return text;
}

}  // namespace meshci::yaml
