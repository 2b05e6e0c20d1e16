#include <random>

#include <gtest/gtest.h>

#include "agent/environment/interpreter.h"
#include "agent/environment/named_pythons.h"
#include "agent/environment/shell_text.h"
#include "agent/environment/software.h"

namespace meshci::agent {
namespace {

TEST(CommandsIn, FindsEachSimpleCommand) {
  struct Case {
    const char* name;
    const char* text;
    std::vector<Words> want;
  };
  const Case cases[] = {
      {"lists and pipes", "a 1 && b | c; d &\ne", {{"a", "1"}, {"b"}, {"c"}, {"d"}, {"e"}}},
      {"marks", "(a) || f()", {{"("}, {"a"}, {")"}, {"||"}, {"f"}, {"()"}}},
      {"quotes hold separators", R"sh(a 'b; c' "it's $(d "e;)")")sh", {{"a", "'b; c'", R"sh("it's $(d "e;)")")sh"}}},
      {"a comment", "a # it's b\nc#d", {{"a"}, {"c#d"}}},
      {"redirections", "a >log 2>&1 b < in", {{"a", "b"}}},
      {"a continued line", "a \\\n  b", {{"a", "b"}}},
      {"a here-document", "a <<-'END' b\npython3 no\n\tEND\nc", {{"a", "b"}, {"c"}}},
      {"a quote left open", "a 'b; c", {{"a", "'b; c"}}},
      {"nothing", " \n;", {}},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(commands_in(c.text), c.want);
  }
}

TEST(ShellState, ExpandsWhatItCanAndMarksTheRest) {
  const ShellState shell{.variables = {{"A", "x y"}, {"HOME", "/h"}, {"PWD", "/w"}}, .arguments = {"s/run.sh", "1 2"}};
  const std::string unknown{kUnknown};
  const std::pair<std::string, Words> cases[] = {
      {"$A", {"x", "y"}},
      {"\"$A\"/b", {"x y/b"}},
      {"'$A'\\$", {"$A$"}},
      {"$UNSET", {}},
      {"${UNSET:-$HOME}${HOME:+:}${UNSET:+no}", {"/h:"}},
      {"~/v", {"/h/v"}},
      {"\"$@\"", {"1 2"}},
      {R"sh("$(cd "$(dirname "$0")/.." && pwd)/v")sh", {"/w/v"}},
      {"`pwd`", {"/w"}},
      {"a$(date)", {"a" + unknown}},
      {"${A%y}", {unknown}},
  };
  for (const auto& [word, want] : cases) EXPECT_EQ(shell.expand_all({word}), want) << word;
}

TEST(ShellState, GivesUpOnAWordWithoutEnd) {
  const ShellState shell{.variables = {{"A", std::string(20'000, 'a')}}};
  std::string nested;
  for (int depth = 0; depth < 100'000; ++depth) nested += "${B:-";
  EXPECT_FALSE(is_known(shell.expand_one(nested)));
  EXPECT_FALSE(is_known(shell.expand_one("$A$A")));
}

// An assertion that failed here would end the agent, and with it the job.
TEST(PythonsNamedBy, TakesAnyText) {
  const Words pieces = commands_in(
                           "cd export . sh -c -o env uv run conda activate -n for if fi { } case shift unset "
                           "/bin/sh python3 -m A= PATH= $A $0 $@ ~/ dirname pwd :- :+")
                           .front();
  const std::string marks = "'\"`\\$(){}<>|&;#= \n";
  std::mt19937 random(7);
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto left = random() % 24; left > 0; --left) {
      text += random() % 2 == 0 ? pieces[random() % pieces.size()] + " " : marks.substr(random() % marks.size(), 1);
    }
    const platform::Command command{
        .argv = {"sh", "-c", text}, .variables = Variables{{"PATH", "/usr/bin"}}, .directory = "/nonexistent"};
    for (const PythonCall& call : pythons_named_by(command).calls) EXPECT_TRUE(call.program.is_absolute()) << text;
  }
}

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
