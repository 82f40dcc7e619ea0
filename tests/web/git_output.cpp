#include "protocol/web/git_output.hpp"

#include <rapidcheck.h>

#include "protocol/text/utf8.hpp"
#include "protocol/web/path_text.hpp"
#include "tests/support/test.hpp"

CAF_TEST(any_file_name_travels_as_text_and_comes_back) {
  CAF_CHECK(rc::check([](const std::string& before, const std::string& after) {
    const auto name = before + "\U000F0080é" + after;
    const auto text = troupe::web::path_as_text(name);
    RC_ASSERT(troupe::protocol::is_valid_utf8(text));
    RC_ASSERT(troupe::web::path_from_text(text) == name);
  }));
}

CAF_TEST(a_hunk_alone_is_placed_in_the_text_that_it_is_applied_to) {
  const troupe::web::git_patch patch{
      "diff --git a/f b/f\nold mode 100644\nnew mode 100755\n--- a/f\n+++ b/f\n"
      "@@ -1 +1,3 @@\n a\n+b\n+c\n@@ -20,2 +22 @@ name\n x\n-y\n\\ No newline at end of file\n"};
  const std::string header = "diff --git a/f b/f\n--- a/f\n+++ b/f\n";
  const std::string body = "\n x\n-y\n\\ No newline at end of file\n";
  CAF_REQUIRE_EQUAL(patch.hunks.size(), 2U);
  CAF_CHECK_EQUAL(patch.with_only(patch.hunks[1], false), header + "@@ -20,2 +20,1 @@" + body);
  CAF_CHECK_EQUAL(patch.with_only(patch.hunks[1], true), header + "@@ -22,2 +22,1 @@" + body);
}

CAF_TEST(only_listed_git_settings_are_harmless) {
  for (const auto* key : {"core.bare", "branch.a.b/c.remote", "remote.origin.url"})
    CAF_CHECK(troupe::web::is_harmless_git_setting(key));
  for (const auto* key :
       {"core.fsmonitor", "core.worktree", "include.path", "filter.core.bare.clean",
        "remote.url.uploadpack", "user.name user.email", "ore.bare"})
    CAF_CHECK(!troupe::web::is_harmless_git_setting(key));
}
