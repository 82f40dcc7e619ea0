// Diffs and ignore rules, with Git as the judge.

#include <random>

#include "protocol/chat/checkpoints/ignore_rules.hpp"
#include "protocol/chat/checkpoints/text_diff.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

outcome git_in(const temp_dir& folder, std::vector<std::string> words,
               const std::string& input = {}) {
  words.insert(words.begin(), "git");
  return run({std::move(words), {{"HOME", folder.path()}}, input, folder.path(), false});
}

}  // namespace

CAF_TEST(random diffs apply) {
  const temp_dir folder;
  std::mt19937 random{1};
  const auto text = [&](std::size_t most_lines) {
    std::string lines;
    for (auto count = random() % most_lines; count > 0; --count)
      lines += random() % 8 != 0 ? "same\n" : std::to_string(random() % 3) + '\n';
    return lines + (random() % 4 == 0 ? "no line feed" : "");
  };
  std::string patch;
  std::map<std::string, std::string> wanted;
  for (int count = 0; count < 300; ++count) {
    const auto name = std::to_string(count);
    const auto before = text(count == 0 ? 60'000 : 60);
    folder.write(name, before);
    wanted[name] = text(count == 0 ? 60'000 : 60);
    if (before == wanted[name]) continue;
    patch.append("--- a/").append(name).append("\n+++ b/").append(name) += '\n';
    patch += protocol::unified_diff(before, wanted[name]);
  }
  CAF_CHECK_EQUAL(git_in(folder, {"apply"}, patch).err, "");
  for (const auto& [name, content] : wanted) CAF_CHECK(folder.read(name) == content);
}

CAF_TEST(a diff has only the lines that differ and three around them) {
  CAF_CHECK_EQUAL(
      protocol::unified_diff("1\n2\n3\n4\n5\n6\n7\n8\n9\n", "1\n2\n3\n4\nx\n6\n7\n8\n9\n"),
      "@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-5\n+x\n 6\n 7\n 8\n");
}

CAF_TEST(random ignore rules agree with git) {
  const temp_dir folder;
  git_in(folder, {"init", "-q"});
  const std::vector<std::string> paths{"a", "a/a",   "a/a/b.c", "a/b", "a/b/a",
                                       "b", "b/b.c", "b.c",     "#a"};
  for (const auto* file : {"a/a/b.c", "a/b/a", "b/b.c", "b.c", "#a"}) folder.write(file, "");
  const std::vector<std::string> parts{"a", "b", "*", "**", "*.c", "?", "[!a]", "\\#a"};
  std::mt19937 random{1};
  for (int round = 0; round < 150; ++round) {
    std::string content;
    for (auto lines = 1 + random() % 3; lines > 0; --lines) {
      content.append(random() % 4 == 0 ? "!" : "").append(random() % 4 == 0 ? "/" : "");
      for (auto count = 1 + random() % 3; count > 0; --count)
        content.append(parts[random() % parts.size()])
            .append(count > 1 || random() % 4 == 0 ? "/" : "");
      content += random() % 2 == 0 ? "\n" : " \r\n";
    }
    folder.write(".gitignore", content);
    protocol::ignore_rules rules;
    rules.add(content, 0);
    std::string all;
    std::string ignored;
    for (const auto& path : paths) {
      all.append(path) += '\n';
      bool is_ignored = false;
      for (std::string_view at = path; !at.empty(); at = protocol::parent_of(at))
        is_ignored = is_ignored || rules.ignores(at, is_directory(folder.path() / at));
      if (is_ignored) ignored.append(path) += '\n';
    }
    CAF_CHECK_EQUAL(content + ignored,
                    content + git_in(folder, {"check-ignore", "--stdin"}, all).out);
  }
}
