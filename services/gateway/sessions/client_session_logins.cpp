// Gives a person the link to log in to a server, and repeats their call once they have.

#include "protocol/gateway/translate.hpp"
#include "protocol/json/array.hpp"
#include "protocol/serving/results.hpp"
#include "protocol/tools/names.hpp"
#include "services/gateway/sessions/client_session.hpp"
#include "services/gateway/sign_on/personal_logins.hpp"

namespace troupe::serving {
namespace {

/// A server may ask for more scopes after a login, but must not keep a person busy for ever.
constexpr int most_logins_a_call = 3;
/// The store is polled, since the browser may have reached another replica.
constexpr milliseconds login_poll_interval{250};

}  // namespace

/// A call's state from the offer of a link until the person has logged in.
struct awaited_login {
  awaited_login(login_offer offered, protocol::time_point until, transports::reactor& io)
      : offer(std::move(offered)), deadline(until), poll(io) {}

  login_offer offer;
  protocol::time_point deadline;
  transports::timer poll;
};

bool client_session::has_own_logins() const {
  return !client_.who->person.empty() && manager_.context().logins;
}

/// The name of the tool that stands in for those of a server which lists none without a login.
std::string client_session::login_tool_of(const std::string& server) const {
  if (!client_.server.empty()) return "login";
  return protocol::preferred_name({server, "login"}).substr(protocol::catalog_name_of({}).size());
}

std::vector<std::string> client_session::servers_awaiting_login() {
  if (!has_own_logins()) return {};
  auto servers = manager_.directory().servers_without_login();
  std::erase_if(servers, [&](const std::string& server) {
    return (!client_.server.empty() && server != client_.server) ||
           !protocol::allows_some_of(client_.who->allow, server);
  });
  return servers;
}

void client_session::append_login_tools(std::string& tools,
                                        const std::vector<std::string>& servers) const {
  for (const auto& server : servers)
    protocol::append_element(tools,
                             protocol::object_writer{}
                                 .string("name", login_tool_of(server))
                                 .string("description", "Lets the user log in to " + server +
                                                            ". Its tools are listed after that.")
                                 .raw("inputSchema", R"({"type":"object","properties":{}})")
                                 .str());
}

bool client_session::route_login_tool(const gateway_call_ptr& call, const std::string& name) {
  for (const auto& server : servers_awaiting_login()) {
    if (name != login_tool_of(server)) continue;
    call->audit.server = server;
    call->is_login_tool = true;
    return offer_login(
        call, {errc::needs_auth, "the gateway's own account is not logged in to this server"});
  }
  return false;
}

/// Returns whether the failure is one that the person can mend by logging in.
bool client_session::offer_login(const gateway_call_ptr& call, const error& failure) {
  if (failure.code != errc::needs_auth || failure.delivery != delivery::not_sent ||
      !has_own_logins() || call->audit.server.empty() ||
      ++call->logins_offered > most_logins_a_call)
    return false;
  manager_.context().logins->offer(
      actors::login_owner_named(client_.who->person), call->audit.server,
      [weak = weak_from_this(), call, failure](const result<std::optional<login_offer>>& offered) {
        const auto self = weak.lock();
        if (!self || call->has_ended()) return;
        self->step([&] {
          if (offered && *offered) return self->ask_for_login(call, **offered);
          self->session_.fail(*call, protocol::rpc_error_for(offered ? failure : offered.error(),
                                                             call->method, call->modern(), true));
        });
      });
  return true;
}

void client_session::ask_for_login(const gateway_call_ptr& call, const login_offer& offer) {
  call->login = std::make_shared<awaited_login>(
      offer, std::chrono::steady_clock::now() + parked_call_time, manager_.context().io);
  const auto params =
      protocol::object_writer{}
          .string("mode", "url")
          .string("url", offer.link)
          .string("message", "Log in to " + call->audit.server + ", to use it as yourself.")
          .str();
  if (call->method == "completion/complete") return fail_with_link(*call);
  // A client that cannot be asked counts as one that has declined.
  questions_.emplace(session_.ask(*call, "elicitation/create", protocol::json_view{params}),
                     open_question{call, {.method = "login"}});
}

void client_session::on_login_consent(const gateway_call_ptr& call,
                                      const result<json_text>& answer) {
  if (call->has_ended()) return;
  if (!answer || !protocol::json_view{*answer}["action"].is("accept")) return fail_with_link(*call);
  await_login(call);
}

void client_session::await_login(const gateway_call_ptr& call) {
  manager_.context().logins->check(call->login->offer, [weak = weak_from_this(),
                                                        call](bool is_made) {
    const auto self = weak.lock();
    if (!self || call->has_ended()) return;
    self->step([&] {
      if (is_made && call->is_login_tool)
        return self->session_.complete(*call, R"({"content":[)" +
                                                  protocol::text_block("The user is logged in to " +
                                                                       call->audit.server + '.') +
                                                  "]}");
      if (is_made) return self->route(call);
      if (std::chrono::steady_clock::now() >= call->login->deadline)
        return self->fail_with_link(*call);
      call->login->poll.set_in(login_poll_interval, [weak, waiting = std::weak_ptr{call}] {
        const auto session = weak.lock();
        const auto same = waiting.lock();
        if (session && same && !same->has_ended()) session->await_login(same);
      });
    });
  });
}

void client_session::fail_with_link(gateway_call& call) {
  const auto& link = call.login->offer.link;
  session_.fail(call, {protocol::rpc_code::internal_error,
                       "the user must log in to " + call.audit.server +
                           " at this link, which works only for them, and then call again: " + link,
                       protocol::object_writer{}
                           .string("code", to_string(errc::needs_auth))
                           .string("delivery", to_string(delivery::not_sent))
                           .string("url", link)
                           .str()});
}

}  // namespace troupe::serving
