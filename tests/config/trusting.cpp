#include "config/policy/trust.hpp"

#include <set>

#include "protocol/text/digest.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;

namespace {

struct trust_fixture : config_fixture {
  /// The files that `git worktree add` writes.
  void link_worktree(const std::string& git_dir, const std::string& tree) const {
    dir.write(tree + "/.git", "gitdir: " + at(git_dir + "/worktrees/w") + "\n");
    dir.write(git_dir + "/worktrees/w/gitdir", at(tree + "/.git") + "\n");
    dir.write(git_dir + "/worktrees/w/commondir", "../..\n");
  }

  std::string identity(const std::string& folder) const { return repository_identity(at(folder)); }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(trusting, trust_fixture)

CAF_TEST(a plain folder is known by its real path) {
  std::filesystem::create_directory_symlink(project, at("link"));
  CAF_CHECK_EQUAL(identity("link"), project);
}

CAF_TEST(worktrees share the identity of their repository folder by folder) {
  link_worktree("project/.git", "tree");
  dir.write("tree/sub/file", "");
  dir.write("project/sub/file", "");
  CAF_CHECK_EQUAL(identity("project"), project);
  CAF_CHECK_EQUAL(identity("tree"), project);
  CAF_CHECK_EQUAL(identity("tree/sub"), identity("project/sub"));
  CAF_CHECK_NOT_EQUAL(identity("project/sub"), project);
  dir.write("tree/.git", "gitdir: ../project/.git/worktrees/w");
  dir.write("project/.git/worktrees/w/gitdir", "../../../../tree/.git");
  CAF_CHECK_EQUAL(identity("tree"), project);
}

CAF_TEST(worktrees of a bare repository share an identity) {
  link_worktree("bare.git", "one");
  const auto first = identity("one");
  link_worktree("bare.git", "two");
  CAF_CHECK_EQUAL(identity("two"), first);
}

CAF_TEST(a project cannot borrow the identity of another) {
  link_worktree("project/.git", "tree");
  dir.write("points/.git", "gitdir: " + at("project/.git"));
  dir.write("copies/.git", dir.read("tree/.git"));
  dir.write("forges/.git", "gitdir: record");
  dir.write("forges/record/gitdir", at("forges/.git"));
  dir.write("forges/record/commondir", at("project/.git"));
  std::filesystem::create_directory(at("links"));
  std::filesystem::create_symlink(at("tree/.git"), at("links/.git"));
  for (const auto* folder : {"points", "copies", "forges", "links"})
    CAF_CHECK_EQUAL(identity(folder), at(folder));
  link_worktree("project", "planted");
  CAF_CHECK_NOT_EQUAL(identity("planted"), project);
}

CAF_TEST(a fingerprint ignores key order and layout and place) {
  const auto one = load_entry(R"({"command": "a", "env": {"A": "1", "B": "2"}})");
  auto other = load_entry(R"({"env": {"B": 2, /* note */ "A": "1"}, "command": "a"})");
  other.source = "/elsewhere";
  CAF_CHECK_EQUAL(content_hash(one), content_hash(other));
  other.tool_timeout = milliseconds{1};
  CAF_CHECK_EQUAL(fingerprint(one), fingerprint(other));
  CAF_CHECK_NOT_EQUAL(content_hash(one), content_hash(other));
}

CAF_TEST(the name counts for the fingerprint but not for the content) {
  CAF_CHECK_NOT_EQUAL(fingerprint({.name = "a"}), fingerprint({.name = "b"}));
  CAF_CHECK_EQUAL(content_hash({.name = "a"}), content_hash({.name = "b"}));
}

CAF_TEST(any change to what runs changes both hashes) {
  const std::vector<server_config> entries{{},
                                           {.transport = transport_kind::http},
                                           {.command = "a"},
                                           {.args = {"a"}},
                                           {.args = {""}},
                                           {.args = {"a", "b"}},
                                           {.args = {"ab"}},
                                           {.args = {"b", "a"}},
                                           {.cwd = "a"},
                                           {.env = {{"a", "b"}}},
                                           {.env = {{"ab", ""}}},
                                           {.env_file = "a"},
                                           {.inherit_env = false},
                                           {.literal_env = true},
                                           {.literal_env_keys = {"a"}},
                                           {.url = "a"},
                                           {.headers = {{"a", "b"}}},
                                           {.literal_headers = true},
                                           {.enabled = false},
                                           {.retry_idempotent = true},
                                           {.enabled_tools = strings{}},
                                           {.enabled_tools = strings{"a"}},
                                           {.disabled_tools = {"a"}},
                                           {.instructions = false},
                                           {.deferred = true},
                                           {.lazy = true},
                                           {.protocol = "legacy"},
                                           {.syntax = value_syntax::troupe},
                                           {.problem = "a"}};
  std::set<std::string> fingerprints;
  std::set<std::string> hashes;
  for (const auto& entry : entries) {
    fingerprints.insert(fingerprint(entry));
    hashes.insert(content_hash(entry));
  }
  CAF_CHECK_EQUAL(fingerprints.size(), entries.size());
  CAF_CHECK_EQUAL(hashes.size(), entries.size());
}

CAF_TEST(the form behind stored fingerprints does not drift) {
  CAF_CHECK_EQUAL(
      fingerprint({.name = "s",
                   .command = "run",
                   .args = {"a"},
                   .syntax = value_syntax::claude_code,
                   .from_project = true}),
      protocol::sha256_hex("name=1:scommand=3:runargs=3:1:asyntax=1:2from_project=1:1"));
}

CAF_TEST_FIXTURE_SCOPE_END()
