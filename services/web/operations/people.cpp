// Invitations, logins and who is present.

#include "services/web/operations/operations.hpp"
#include "services/web/page_connection.hpp"
#include "services/web/page_listener.hpp"
#include "services/web/tunnel/tunnel_session.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::web {
namespace {

/// What `reader` may know about that person.
std::string write_person(const web_context& web, const person& shown, const person& reader) {
  bool is_present = false;
  std::vector<page_connection::view> views;
  for (const auto& page : web.pages) {
    if (const auto& who = page->who(); !who || who->id != shown.id) continue;
    is_present = true;
    if (reader.may_open(page->shows.project)) views.push_back(page->shows);
  }
  const auto write_view = [](const page_connection::view& each) {
    return protocol::object_writer{}
        .string("project", each.project)
        .string("chat", each.chat)
        .str();
  };
  const auto& access = web.state.current().access;
  return protocol::object_writer{}
      .string("id", shown.id)
      .string("name", shown.name)
      .string("role", name_of(shown.rank))
      .string("project", shown.project)
      .boolean("isPresent", is_present)
      .raw("views", protocol::array_of(views, write_view))
      .count("browsers", access.count_browsers(shown.id))
      .integer("invitedUntilMs", access.invited_until(shown.id, wall_time()).count())
      .str();
}

void list_people(web_context& web, const request_ptr& asked) {
  const auto people =
      protocol::array_of(web.state.current().access.people(), [&](const person& each) {
        const bool shares_project = each.project.empty() || asked->who.may_open(each.project);
        return shares_project ? write_person(web, each, asked->who) : "";
      });
  asked->reply(protocol::object_writer{}.raw("people", people).str());
}

void show_view(web_context& web, const request_ptr& asked) {
  if (const auto page = asked->page()) page->shows = {asked->project.path, asked->text("chat")};
  web.changes.announce("people");
  asked->reply();
}

void invite(web_context& web, const request_ptr& asked) {
  constexpr std::chrono::minutes longest = std::chrono::days{7};
  const auto minutes = asked->number("minutes");
  if (minutes == 0 || minutes > static_cast<std::uint64_t>(longest.count()))
    return asked->fail({errc::usage, "a link lasts from one minute to seven days"});
  const auto only = asked->text("only");
  if (!only.empty()) web.projects.open(only, asked->who).value();
  auto next = web.state.current();
  const auto id = next.access
                      .admit({transports::random_secret(), asked->text("name"),
                              role_named(asked->text("role")).value(), only})
                      .value();
  const auto secret = transports::random_secret();
  const auto expires = wall_time() + std::chrono::minutes{minutes};
  next.access.add_link(secret, id, expires);
  web.state.save(std::move(next)).value();
  web.changes.announce("people");
  const auto origin = web.origin_for_others(*asked->page());
  asked->reply(
      protocol::object_writer{}
          .string("url", login_link(origin, only, secret))
          .integer("expiresMs", expires.count())
          .boolean("isLocal", protocol::is_loopback(protocol::parse_url(origin).value().host))
          .str());
}

/// Makes `next` apply at once, also to the pages that are open.
void withdraw_logins(web_context& web, const request_ptr& asked, const saved_state& next) {
  asked->finish(web.state.enforce(next));
  web.close_logged_out_pages();
  web.changes.announce("people");
}

void revoke_person(web_context& web, const request_ptr& asked) {
  const auto id = asked->text("person");
  auto next = web.state.current();
  if (next.access.find(id) == nullptr) return asked->reply();
  const auto name = next.access.find(id)->name;
  next.access.remove(id).value();
  cancel_queued_prompts_of(web, name);
  close_terminals_of(web, id);
  close_tunnels_if(web, [&](const tunnel_session& each) { return each.about.opened_by.id == id; });
  web.hosts.close(id);
  withdraw_logins(web, asked, next);
}

void log_out(web_context& web, const request_ptr& asked) {
  auto next = web.state.current();
  if (asked->flag("others"))
    next.access.log_out_others(asked->who.id, asked->page()->key());
  else
    next.access.log_out(asked->page()->key());
  withdraw_logins(web, asked, next);
}

}  // namespace

void add_people_operations(operation_table& table) {
  using enum operation::subject;
  table["ping"] = {role::viewer, workspace,
                   [](web_context&, const request_ptr& asked) { asked->reply(); }};
  table["changes"] = {role::viewer, workspace,
                      [](web_context& web, const request_ptr& asked) { web.changes.await(asked); }};
  table["people.list"] = {role::viewer, workspace, list_people};
  table["people.show"] = {role::viewer, project, show_view};
  table["people.logOut"] = {role::viewer, workspace, log_out};
  table["people.invite"] = {role::owner, workspace, invite};
  table["people.revoke"] = {role::owner, workspace, revoke_person};
}

}  // namespace troupe::web
