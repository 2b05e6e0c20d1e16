#include "common/platform/encoding.h"

#include <gtest/gtest.h>

namespace meshci::platform {
namespace {

using namespace std::string_literals;

std::string text_or_line(const Result<std::string>& text) {
  return text ? *text : text.error().file + ":" + std::to_string(text.error().line);
}

TEST(Decoding, GivesUtf8OrTheLineThatDoesNotDecode) {
  struct Case {
    const char* name;
    std::string bytes;
    std::string text;
    std::string output;
  };
  const Case cases[] = {
      {"nothing", "", "", ""},
      {"only a mark", "\xFF\xFE", "", ""},
      {"UTF-8", "t\u00E9\U0001F600", "t\u00E9\U0001F600", "t\u00E9\U0001F600"},
      {"UTF-8 with a mark", "\xEF\xBB\xBFt", "t", "t"},
      {"UTF-16LE", "\xFF\xFEt\0\xE9\0"s, "t\u00E9", "t\u00E9"},
      {"UTF-16BE", "\xFE\xFF\0t\x20\xAC"s, "t\u20AC", "t\u20AC"},
      {"UTF-32LE", "\xFF\xFE\0\0t\0\0\0"s, "t", "t"},
      {"ASCII that is the mark of UTF-7", "+/v8 t", "+/v8 t", "+/v8 t"},
      {"each line end", "a\r\nb\rc\n\r", "a\nb\nc\n\n", "a\r\nb\rc\n\r"},
      {"Latin-1", "t\r\nt\rt\xE9t\nt", "f:3", "t\r\nt\rt\xE9t\nt"},
      {"UTF-8 cut inside a character", "t\n\xC3", "f:2", "t\n\xC3"},
      {"UTF-16 cut inside a character", "\xFF\xFE\n\0t"s, "f:2", "f:2"},
      {"half a surrogate pair", "\xFF\xFE\n\0\0\xD8t\0\n\0"s, "f:2", "f:2"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(text_or_line(decode_text(c.bytes, "f")), c.text);
    EXPECT_EQ(text_or_line(decode_output(c.bytes, "f")), c.output);
  }
}

TEST(Decoding, JoinsACharacterThatIsSplitBetweenBlocks) {
  const std::string bytes = "\xFF\xFEt\0\x3D\xD8\x00\xDE\n\0"s;
  for (std::size_t split = 4; split <= bytes.size(); ++split) {
    Decoder decoder("f", Decoder::InvalidUtf8::keep);
    std::string first = bytes.substr(0, split);
    std::string second = bytes.substr(split);
    ASSERT_TRUE(decoder.decode(first, false) && decoder.decode(second, true)) << split;
    EXPECT_EQ(first + second, "t\U0001F600\n") << split;
  }
}

}  // namespace
}  // namespace meshci::platform
