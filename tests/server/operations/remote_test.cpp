#include "server/operations/remote.h"

#include <gtest/gtest.h>

namespace meshci::operations {
namespace {

TEST(OriginOfUrl, IsTheServerThatWouldBeCalled) {
  const std::pair<const char*, const char*> cases[] = {
      {"https://GitHub.com/acme/train.git", "https://github.com"},
      {"https://github.com:443/acme", "https://github.com"},
      {"http://github.com:443", "http://github.com:443"},
      {"https://github.com:8443?page=2", "https://github.com:8443"},
      {"https://github.com@example.com/acme", "https://example.com"},
      {"https://example.com/@github.com", "https://example.com"},
      {"https://example.com\\@github.com/", ""},
      {"git@github.com:acme/train.git", ""},
  };
  for (const auto& [url, origin] : cases) EXPECT_EQ(origin_of_url(url), origin) << url;
}

TEST(ResolvedUrl, TakesTheParentForAFolderAsGitDoes) {
  struct Case {
    const char* parent;
    const char* url;
    const char* want;
  };
  const Case cases[] = {
      {"https://host/acme/train.git", "../lib.git", "https://host/acme/lib.git"},
      {"https://host/acme/train/", "../../other/lib", "https://host/other/lib"},
      {"https://host/acme/train", "./lib", "https://host/acme/train/lib"},
      {"git@host:acme/train.git", "../../other/lib.git", "git@host:other/lib.git"},
      {"/home/ana/train", "../lib", "/home/ana/lib"},
      {"/home/ana/train", "https://host/lib", "https://host/lib"},
  };
  for (const Case& c : cases) EXPECT_EQ(resolved_url(c.parent, c.url), c.want) << c.parent << " " << c.url;
}

}  // namespace
}  // namespace meshci::operations
