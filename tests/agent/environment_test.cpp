#include <gtest/gtest.h>

#include "agent/environment/interpreter.h"
#include "agent/environment/software.h"

namespace meshci::agent {
namespace {

using Words = std::vector<std::string>;

TEST(PythonArguments, EndAtTheScript) {
  const std::pair<Words, Words> cases[] = {
      {{"-u", "train.py", "-I"}, {"", "", "train.py"}},
      {{"-sE", "-W", "ignore", "-XImporttime", "a.py"}, {"sE", "", "a.py"}},
      {{"-Im", "pip", "-S"}, {"I", "pip", ""}},
      {{"-c", "pass", "a.py"}, {"", "", ""}},
      {{"-m"}, {"", "", ""}},
  };
  for (const auto& [arguments, want] : cases) {
    const PythonArguments parsed = parse_python_arguments(arguments);
    EXPECT_EQ((Words{parsed.flags, parsed.module, parsed.script}), want) << arguments[0];
  }
}

TEST(PackageMetadata, ReadsOnlyTheHeader) {
  EXPECT_EQ(header_in("Metadata-Version: 2.4\r\nVersions: 0\r\nVersion: 1.0+cu128\r\n", "Version"), "1.0+cu128");
  EXPECT_EQ(header_in("Name: a\n\nVersion: 9\n", "Version"), "");
  EXPECT_EQ(normalised_name("Ruamel._-YAML_clib"), "ruamel-yaml-clib");
  EXPECT_EQ(plain_version("1.0\x1b[2J"), "");
  EXPECT_EQ(plain_version(std::string(101, '1')), "");
}

TEST(PackageMetadata, KeepsACommitAndNoPath) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"url": "https://x/y.git", "vcs_info": {"vcs": "git", "commit_id": "0123456789abcdef"}})",
       "1.0 @ 0123456789ab"},
      {R"({"url": "file:///src", "dir_info": {"editable": true}})", "editable"},
      {R"({"url": "file:///the%20tree/sub", "dir_info": {}})", "checkout"},
      {R"({"url": "file:///the%20tree2", "dir_info": {"editable": false}})", "1.0"},
      {R"({"url": "file:///the%20tree/a.whl", "archive_info": {}})", "1.0"},
      {R"({"url": 3, "vcs_info": [], "dir_info": "x"})", "1.0"},
      {R"({"url": )", "1.0"},
  };
  for (const auto& [json, want] : cases) EXPECT_EQ(version_with_origin("1.0", json, "/the tree"), want) << json;
}

TEST(PackageMetadata, ReadsCudasVersion) {
  EXPECT_EQ(cuda_of_torch("__all__ = ['cuda']\ncuda: Optional[str] = '12.8'\n"), "12.8");
  EXPECT_EQ(cuda_of_torch("cuda = '11.7'\n"), "11.7");
  EXPECT_EQ(cuda_of_torch("cuda: Optional[str] = None\nhip: Optional[str] = '6.2'\n"), "");
  EXPECT_EQ(cuda_of_toolkit(R"({"cuda_cccl": {"version": "11.8.89"}, "cuda": {"version": "11.8.0"}})"), "11.8.0");
}

}  // namespace
}  // namespace meshci::agent
