#include "triage/signature.h"

#include <fmt/core.h>
#include <re2/re2.h>

namespace meshci::triage {

std::string signature_of(const Diagnosis& diagnosis) {
  static const RE2 varying(R"(/[^\s'"]*/|0x[0-9a-fA-F]+|\d+(?:\.\d+)*(?:e[-+]?\d+)?(?: [KMGT]iB)?)", RE2::Latin1);
  // A summary is cut at a fixed length, so its end moves with the width of the numbers before it.
  static const RE2 cut_end(R"(^(.{100}).*\.\.\.)", RE2::Latin1);
  std::string text = diagnosis.summary;
  RE2::GlobalReplace(&text, varying, "#");
  RE2::Replace(&text, cut_end, R"(\1)");

  // FNV-1a: unlike std::hash, it is the same in every build.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : fmt::format("{}:{}", name_of(diagnosis.category), text)) {
    hash = (hash ^ byte) * 0x100000001b3;
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace meshci::triage
