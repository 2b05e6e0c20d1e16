#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/changes/changes.h"
#include "common/core/text.h"
#include "tests/scratch.h"

namespace meshci::changes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kLayers = R"("""Layers."""
import os
from typing import TYPE_CHECKING, Optional

import torch
import triton

if TYPE_CHECKING:
    import slow
SCALE = 2


def experts(x: torch.Tensor, k=1):
    """Routes."""
    def mask(i):
        return i > 0
    return max(x, k) + 1


def _spare():
    return 0


def batches():
    yield 1


@triton.jit
def kernel(x):
    return x * 4


if os.name:
    def chosen():
        return 5


class Block(torch.nn.Module):
    WIDTH = 8

    def __init__(self):
        self.size = 3

    @property
    def depth(self):
        return 6

    @depth.setter
    def depth(self, value):
        self.size = 7

    def forward(self, x):
        return x


class Mixin:
    def list(self):
        return 9
)";

// Each job has imported layers.py, but for "elsewhere".
std::map<std::string, CodeRecord> jobs() {
  const auto ran = [](std::set<std::string> functions) {
    return CodeRecord{.imported = {{"layers.py", {.functions = std::move(functions)}}, {"other.py", {}}}};
  };
  std::map<std::string, CodeRecord> records = {
      {"block", ran({"Block.__init__", "Block.depth"})}, {"idle", ran({})}, {"moe", ran({"experts"})}};
  records["moe"].imported["other.py"].functions = {"helper"};
  records["moe"].sought = {"numpy", "other"};
  records["block"].imported["third.py"] = {};
  records["elsewhere"].imported["other.py"] = {};
  return records;
}

std::string reached(const std::vector<Change>& changes, const std::map<std::string, CodeRecord>& records = jobs()) {
  std::string names;
  for (const auto& [name, record] : records) {
    const bool any = std::ranges::any_of(changes, [&](const Change& one) { return reach_of(one, record).has_value(); });
    if (any) names += (names.empty() ? "" : " ") + name;
  }
  return names;
}

constexpr const char* kImporters = "block idle moe";
constexpr const char* kAll = "block elsewhere idle moe";

struct Edit {
  const char* name;
  std::string from;  // Empty to append.
  std::string to;
  const char* reaches;
  std::string third;  // Only "block" imports this file.
  std::string other = "import numpy\n\ndef helper(): pass\n";
};

std::vector<Change> changes_of(const Edit& edit) {
  const std::string text = edit.from.empty() ? kLayers + edit.to : replace_all(kLayers, edit.from, edit.to);
  EXPECT_NE(text, kLayers);
  return read_changes(
      {.files = {{"layers.py", kLayers, text}}, .unchanged = {{"other.py", edit.other}, {"third.py", edit.third}}});
}

void check(const std::vector<Edit>& edits) {
  for (const Edit& edit : edits) EXPECT_EQ(reached(changes_of(edit)), edit.reaches) << edit.name;
}

TEST(Meaning, CommentsAndLayoutAreNoChange) {
  std::string text =
      "\xEF\xBB\xBF# New.\n" + replace_all(kLayers, "max(x, k) + 1", "(max(\n  x,  # Why.\n  k,\n) + 0x1)");
  text = replace_all(replace_all(text, "import slow", "import slower"), "\n", "\r\n");
  EXPECT_THAT(read_changes({.files = {{"layers.py", kLayers, text}}}), IsEmpty());
}

TEST(Meaning, AFunctionReachesTheJobsThatRanIt) {
  check({
      {"a body", "k) + 1", "k) + 2", "moe"},
      {"an equal number of another type", "k) + 1", "k) + 1.0", "moe"},
      {"a closure, which may only be traced", "i > 0", "i > 1", "moe"},
      {"one that nobody ran", "return 0", "return -1", ""},
      {"one under an if", "return 5", "return -5", ""},
      {"a setter, which shares its getter's name", "size = 7", "size = 0", "block"},
      {"a kernel, which never runs as Python", "x * 4", "x * 5", kImporters},
      {"a generator that ceases to be one", "yield 1", "return [1]", kImporters},
      {"a generator's body", "yield 1", "yield 2", ""},
      {"its parameters, which it takes before it is seen to run", "batches()", "batches(size)", kImporters},
      {"a default", "k=1", "k=-2, n: int | None = None, m: Optional[torch.Tensor] = None", "moe"},
      {"a default that runs code", "k=1", "k=load()", kImporters},
      {"an annotation that may fail", "x: torch.Tensor", "x: torch.Tensr", kImporters},
      {"a union that fails", "k=1", "k: 'int' | None = 1", kImporters},
      {"a type that a method hides", "self, x)", "self, x: list[int])", kImporters},
      {"a decorator", "def _spare", "@register\ndef _spare", kImporters},
      {"a method's parameters, which libraries inspect", "forward(self, x)", "forward(self, x, y=0)", "block"},
      {"parameters that the tree inspects", "_spare()", "_spare(y)", "block", "inspect.signature(layers._spare)"},
      {"a docstring", "Routes.", "Chooses.", ""},
      {"a docstring that is read", "Routes.", "Chooses.", "block", "print(layers.experts.__doc__)"},
  });
}

TEST(Meaning, ACoroutinesSignatureReachesImporters) {
  const auto reach = [](const char* text) {
    return reached(read_changes({.files = {{"layers.py", "async def save(): return 1\n", text}}}));
  };
  EXPECT_EQ(reach("async def save(): return 2\n"), "");
  EXPECT_EQ(reach("async def save(path): return 1\n"), kImporters);
}

TEST(Meaning, WhatRunsAtImportReachesImporters) {
  check({
      {"a constant", "SCALE = 2", "SCALE = 3", kImporters},
      {"a class's attribute", "WIDTH = 8", "WIDTH = 9", kImporters},
      {"a base", "class Mixin:", "class Mixin(Block):", kImporters},
      {"a condition", "if os.name", "if not os.name", kImporters},
      {"an order", "import torch\nimport triton", "import triton\nimport torch", kImporters},
      {"an indent", "    def chosen():\n    ", "    pass\ndef chosen():\n", kImporters},
      {"an interpreter", "\"\"\"Layers", "#!/bin/false\n\"\"\"Layers", kImporters},
      {"a lambda", "", "act = lambda x: x\n", kImporters},
  });
}

TEST(Meaning, ANewOrRemovedNameReachesThoseWhoCanSeeIt) {
  const std::string fresh = "def fresh(x: torch.Tensor, y=SCALE): pass\n";
  check({
      {"a function", "", fresh, ""},
      {"one that is asked for", "", fresh, "block", "getattr(module, 'fresh', None)"},
      {"one that is tried", "", fresh, "block", "try:\n from layers import (a,\n fresh)\nexcept ImportError: pass"},
      {"one that a star takes", "", fresh, "block", "from layers import *"},
      {"one that is discovered", "", fresh, "block", "inspect.getmembers(layers)"},
      {"one that hides a built-in", "", "def max(a, b): pass\n", kImporters},
      {"one that replaces another", "", "def experts(): pass\n", kImporters},
      {"one that registers", "", "@register\ndef fresh(): pass\n", kImporters},
      {"one whose default is bound later", "SCALE = 2", "def fresh(x=SCALE): pass\nSCALE = 2", kImporters},
      {"a module's __getattr__", "", "def __getattr__(name): pass\n", kImporters},
      {"an override", "    def forward", "    def train(self): pass\n    def forward", "block"},
      {"a dunder", "    def forward", "    def __init_subclass__(cls): pass\n    def forward", kImporters},
      {"a method that needs no instance", "    def forward", "    @classmethod\n    def load(c): pass\n    def forward",
       kImporters},
      {"a method of a class with no constructor", "", "    def close(self): pass\n", kImporters},
      {"a private function goes", "def _spare():\n    return 0", "", ""},
      {"one that is still imported goes", "def _spare():\n    return 0", "", "block", "from layers import _spare"},
      {"a public function is renamed", "def batches", "def samples", kImporters},
      {"a method goes", "    def forward(self, x):\n        return x", "", kImporters},
  });
}

TEST(Meaning, ANewImportReachesThoseForWhomItIsNotKnownToWork) {
  check({
      {"the standard library", "", "import math\n", ""},
      {"a name that it lacks", "", "from typing import Anny\n", kImporters},
      {"a package that is absent", "", "import absent\n", kImporters},
      {"one that a file which ran begins with", "", "import numpy\n", "block idle"},
      {"one that was only tried", "", "import numpy\n", kImporters, "", "try: import numpy\nexcept: pass\n"},
      {"the tree's own function", "", "from other import helper\n", "block idle"},
      {"a name that its file lacks", "", "from other import absent\n", kImporters},
      {"a cycle", "", "from other import helper\n", kImporters, "import layers", "import third\ndef helper(): pass\n"},
      {"a relative one outside a package", "", "from .other import helper\n", kImporters},
      {"one that hides a name", "", "from math import floor as max\n", kImporters},
      {"a star", "", "from math import *\n", kImporters},
      {"an unused one goes", ", Optional", "", ""},
      {"one that another file takes goes", ", Optional", "", "block", "from layers import Optional"},
      {"a used one goes", "import os\n", "", kImporters},
  });
}

TEST(Meaning, ARemovedReExportReachesImportersSinceARecipeMayNameIt) {
  const auto reach = [](const char* text) {
    const auto changes = read_changes({.files = {{"pkg/__init__.py", "from .optim import Adam, Lion, _own\n", text}},
                                       .unchanged = {{"pkg/optim.py", "Adam = Lion = _own = 1\n"}}});
    return reach_of(changes.at(0), {.imported = {{"pkg/__init__.py", {}}, {"pkg/optim.py", {}}}});
  };
  EXPECT_EQ(reach("from .optim import Adam, _own\n"), Why::imported);
  EXPECT_EQ(reach("from .optim import Adam, Lion\n"), std::nullopt);
}

TEST(Meaning, AFileProvesAnImportOnlyUnderTheNameThatTheJobGaveIt) {
  const auto reach = [](const char* line, const char* sought) {
    const auto changes =
        read_changes({.files = {{"src/pkg/a.py", "", line}},
                      .unchanged = {{"src/pkg/__init__.py", ""}, {"src/pkg/u.py", "def g(): pass\n"}}});
    return reach_of(changes.at(0),
                    {.imported = {{"src/pkg/a.py", {}}, {"src/pkg/u.py", {.functions = {"g"}}}}, .sought = {sought}});
  };
  EXPECT_EQ(reach("from pkg.u import g\n", "pkg"), std::nullopt);
  EXPECT_EQ(reach("from src.pkg.u import g\n", "pkg"), Why::imported);
  EXPECT_EQ(reach("from .u import g\n", "pkg"), std::nullopt);
  EXPECT_EQ(reach("from .u import g\n", "u"), Why::imported);
}

TEST(Meaning, WhatCannotBeReadReachesEveryJob) {
  check({
      {"a stray bracket", "", "    )\n", kAll},
      {"what only the compiler refuses", "return 0", "break", kAll},
      {"a null byte", "", std::string("\0", 1), kAll},
      {"bytes that are no text", "", "# \xFF\nx = '\xFF'", kAll},
      {"an unknown encoding", "\"\"\"Layers", "# coding: nonsense\n\"\"\"Layers", kAll},
      {"endless nesting", "", "x = " + std::string(500'000, '-') + "1", kAll},
      {"too much", "", "#" + std::string(kMaxSourceBytes, ' '), kAll},
  });
  const auto changes = changes_of({"", "return 0", "return +", ""});
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_EQ(changes[0].line, 21);
  EXPECT_THAT(describe(changes[0]), HasSubstr("cannot read it: invalid syntax"));
}

TEST(Meaning, WithoutPythonEveryJobIsReached) {
  const std::string path = std::getenv("PATH");
  ::setenv("PATH", "/absent", 1);
  const auto changes = changes_of({"", "", "# A comment.\n", ""});
  ::setenv("PATH", path.c_str(), 1);
  EXPECT_EQ(reached(changes), kAll);
  EXPECT_THAT(describe(changes.at(0)), HasSubstr("python3 could not compare it"));
}

TEST(Meaning, RunsNoneOfTheTree) {
  const Scratch scratch;
  const std::string code = "open('" + (scratch.path() / "ran").string() + "', 'w')\n";
  for (const char* name : {"json.py", "sitecustomize.py"}) scratch.write(name, code);
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(scratch.path());
  ::setenv("PYTHONPATH", scratch.path().c_str(), 1);
  const auto changes = changes_of({"", "", code + "from json import loads\n", ""});
  ::unsetenv("PYTHONPATH");
  std::filesystem::current_path(before);
  EXPECT_EQ(reached(changes), kImporters);
  EXPECT_FALSE(std::filesystem::exists(scratch.path() / "ran"));
}

TEST(Meaning, ARecordThatKnowsLessIsReachedByMore) {
  const auto changes = changes_of({"", "return 0", "return 1", ""});
  EXPECT_EQ(reach_of(changes.at(0), {.imported = {{"layers.py", {.knows_functions = false}}}}), Why::imported);
  // TorchScript compiles a function from its source.
  EXPECT_EQ(reach_of(changes.at(0), {.imported = {{"layers.py", {}}}, .opened = {"layers.py"}}), Why::opened);
}

TEST(Meaning, AFileThatComesOrGoesReachesThoseWhoWouldFindIt) {
  const std::map<std::string, CodeRecord> records = {
      {"lists", {.listed = {"models"}}},
      {"looks", {.opened = {"models/audio", "sizes.json"}}},
      {"tries", {.imported = {{"tools/train.py", {}}}, .sought = {"regex", "models.text"}}},
      {"vision", {.imported = {{"models/vision.py", {}}}}},
  };
  const auto reach = [&](ChangedFile file) {
    return reached(read_changes({.files = {std::move(file)}, .old_folders = {"docs", "models", "tools"}}), records);
  };
  const std::pair<const char*, const char*> added[] = {
      {"helper.py", ""},
      {"regex.py", "tries"},
      {"tools/regex/__init__.py", "tries"},
      {"docs/regex.py", ""},
      {"models/text.py", "lists tries"},
      {"models/audio/model.py", "lists looks"},
      {"models/vision/__init__.py", "lists vision"},
      {"models/__init__.py", "lists vision"},
      {"tools/conftest.py", "tries"},
      {"docs/sitecustomize.py", "lists looks tries vision"},
  };
  for (const auto& [path, want] : added) EXPECT_EQ(reach({path, std::nullopt, ""}), want) << path;
  EXPECT_EQ(reach({"models/vision.py", "", std::nullopt}), "lists vision");
  EXPECT_EQ(reach({"tools/unused.py", "", std::nullopt}), "");

  const auto data = read_changes({.files = {{"sizes.json", "", ""}}});
  EXPECT_EQ(reach_of(data.at(0), records.at("looks")), Why::opened);
  EXPECT_EQ(reach_of(data.at(0), records.at("lists")), Why::unknown);
}

TEST(Meaning, AFolderThatGoesReachesThoseWhoWouldMissIt) {
  const std::map<std::string, CodeRecord> records = {{"inner", {.listed = {"plugins/audio"}}},
                                                     {"looks", {.opened = {"plugins/audio"}}},
                                                     {"outer", {.listed = {"plugins"}}},
                                                     {"stays", {.opened = {"plugins"}}}};
  const auto reach = [&](std::set<std::string> left) {
    return reached(read_changes({.files = {{"plugins/audio/a.py", "", std::nullopt}},
                                 .old_folders = {"plugins", "plugins/audio"},
                                 .new_folders = std::move(left)}),
                   records);
  };
  EXPECT_EQ(reach({"plugins", "plugins/audio"}), "inner");
  EXPECT_EQ(reach({"plugins"}), "inner looks outer");
}

TEST(Meaning, UntestedFollowsALongChainOfNewFunctions) {
  constexpr int kLength = 100'000;
  std::vector<Change> changes;
  changes.reserve(kLength + 1);
  for (int link = 0; link < kLength; ++link) {
    changes.push_back({.path = "a.py",
                       .kind = Kind::new_function,
                       .name = "f" + std::to_string(link),
                       .now_names = {"f" + std::to_string(link + 1), "f1"}});
  }
  changes.push_back({.path = "a.py", .kind = Kind::new_function, .name = "stray"});
  const CodeRecord record{.imported = {{"a.py", {.functions = {"f0"}}}}};
  EXPECT_THAT(untested(changes, std::vector{&record}), ElementsAre(&changes.back()));
}

TEST(Meaning, UntestedIsWhatNeitherRanNorIsNowCalled) {
  std::string text = replace_all(kLayers, "k) + 1", "k) + first()") + "def first(): Fresh()\ndef lonely(): pass\n";
  text = replace_all(replace_all(text, "return 0", "return lonely()"), "x * 4", "x * 5");
  const auto changes = read_changes(
      {.files = {{"layers.py", kLayers, text},
                 {"new.py", std::nullopt, "class Fresh:\n  def __init__(self): pass\ndef stray(): pass\n"}}});
  const CodeRecord moe = jobs().at("moe");
  std::vector<std::string> names;
  for (const Change* change : untested(changes, std::vector{&moe})) names.push_back(change->name);
  EXPECT_THAT(names, ElementsAre("lonely", "_spare", "stray"));
}

}  // namespace
}  // namespace meshci::changes
