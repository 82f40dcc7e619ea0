#include "protocol/web/access_list.hpp"

#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::web;
using namespace std::chrono_literals;

namespace {

struct access_fixture {
  access_fixture() {
    list.add_link("first", access_list::owner_id, 100ms);
    list.log_in("owner's key", "first", 0ms).value();
    list.admit({"ada", "Ada", role::viewer, "/project"}).value();
    list.add_link("invitation", "ada", 100ms);
  }

  std::string name_at(const std::string& key, std::string_view link, milliseconds now = 1ms) {
    const auto login = list.log_in(key, link, now);
    return login ? login->who.name : login.error().message;
  }

  access_list list;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(access_lists, access_fixture)

CAF_TEST(a_link_logs_one_browser_in) {
  CAF_CHECK_EQUAL(name_at("one", "invitation"), "Ada");
  CAF_CHECK_EQUAL(name_at("two", "invitation"), "this link has been used or has expired");
  // The answer to the first login may have been lost.
  CAF_CHECK_EQUAL(name_at("one", "invitation"), "Ada");
  CAF_CHECK_EQUAL(name_at("one", ""), "Ada");
  CAF_CHECK_EQUAL(name_at("two", ""), "this browser is not logged in");
}

CAF_TEST(a_link_expires) {
  CAF_CHECK(list.invited_until("ada", 99ms) == 100ms);
  CAF_CHECK_EQUAL(name_at("one", "invitation", 100ms), "this link has been used or has expired");
}

CAF_TEST(a_login_expires_only_if_it_is_not_used) {
  const milliseconds nearly = access_list::login_lifetime - 1h;
  CAF_CHECK_EQUAL(name_at("owner's key", "", nearly), "Owner");
  CAF_CHECK_EQUAL(name_at("owner's key", "", 2 * nearly), "Owner");
  CAF_CHECK_EQUAL(name_at("owner's key", "", 4 * nearly), "this browser is not logged in");
}

CAF_TEST(an_owner_who_tries_an_invitation_does_not_spend_it) {
  const auto login = list.log_in("owner's key", "invitation", 1ms).value();
  CAF_CHECK(login.who.rank == role::owner);
  CAF_CHECK_EQUAL(login.link_left_for, "Ada");
  CAF_CHECK_EQUAL(name_at("one", "invitation"), "Ada");
}

CAF_TEST(removing_a_person_ends_their_links_and_logins) {
  list.add_link("second", "ada", 100ms);
  CAF_CHECK_EQUAL(name_at("one", "invitation"), "Ada");
  CAF_CHECK(list.remove("ada").has_value());
  CAF_CHECK_EQUAL(name_at("one", "second"), "this link has been used or has expired");
  CAF_CHECK(!list.remove(access_list::owner_id).has_value());
}

CAF_TEST(nobody_takes_anothers_name_or_becomes_an_owner) {
  CAF_CHECK_EQUAL(list.admit({"new", "ada ", role::viewer, "/project"}).value(), "ada");
  for (const auto& refused :
       {person{"new", "ADA", role::member, "/project"}, person{"new", "owner", role::viewer},
        person{"new", "Eve", role::owner}, person{"new", "Eve\nAda", role::viewer},
        person{"new", " ", role::viewer}})
    CAF_CHECK(!list.admit(refused).has_value());
}

CAF_TEST(what_is_saved_has_no_links_secret) {
  const auto saved = list.json();
  CAF_CHECK_EQUAL(saved.find("invitation"), std::string::npos);
  list = access_list{protocol::json_view{saved}};
  CAF_CHECK_EQUAL(list.json(), saved);
  CAF_CHECK_EQUAL(name_at("owner's key", ""), "Owner");
  CAF_CHECK_EQUAL(list.log_in("one", "invitation", 1ms).value().who.project, "/project");
}

CAF_TEST_FIXTURE_SCOPE_END()
