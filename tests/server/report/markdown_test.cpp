#include <gtest/gtest.h>

#include "common/core/text.h"
#include "server/report/outline.h"

namespace meshci::report {
namespace {

TEST(Markdown, BreaksWhatAProviderWouldTakeForAReference) {
  const std::pair<const char*, const char*> cases[] = {
      {"ask @all or a@b.org", "ask @^all or a@^b.org"},
      {"frame #3, fixes acme/train#4", "frame #^3, fixes acme/train#^4"},
      {"!5 and %\"v 1\"", "!^5 and %^\"v 1\""},
      {"GH-6, gl-7 and JIRA-8", "GH-^6, gl-^7 and JIRA-^8"},
      {"https://example.com/issues/9 www.example.com", "https:^//example.com/issues/9 www^.example.com"},
      {"train.py:12: rank-3 rose 5% in # of steps!", "train.py:12: rank-3 rose 5% in # of steps!"},
  };
  for (const auto& [text, broken] : cases) {
    EXPECT_EQ(replace_all(title_text(text), "\u2060", "^"), broken);
    EXPECT_EQ(replace_all(markdown_text(text), "&#8288;", "^"), broken);
  }
  EXPECT_EQ(replace_all(title_text("&1 ~bug $2 [issue:3] &#64;all"), "\u2060", "^"),
            "&^1 ~^bug $^2 [issue:^3] &^#^64;all");
}

TEST(Markdown, BeginsNoQuickAction) { EXPECT_EQ(markdown_text("/close\r\n/merge"), "\\/close /merge"); }

TEST(Markdown, NoCodeSpanStaysOpen) {
  EXPECT_EQ(markdown_code("\x1b[0m"), "");
  EXPECT_EQ(markdown_code("a ` @b"), "`` a ` @b ``");
}

TEST(Markdown, LinksOnlyToTheWeb) {
  EXPECT_EQ(markdown_link("https://example.com/a_b#c"), "<https://example.com/a_b#c>");
  EXPECT_EQ(markdown_link("javascript:alert(1)"), "javascript:alert(1)");
  EXPECT_EQ(markdown_link("http://a> @b"), "http:&#8288;//a&gt; @&#8288;b");
}

}  // namespace
}  // namespace meshci::report
