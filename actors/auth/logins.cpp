// Logins and logouts, this process's and others', and the servers that must hear of them.

#include <set>

#include "actors/auth/state.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {
namespace {

/// Each login holds a thread of the OAuth pool while it waits for the browser.
constexpr std::size_t most_logins = 16;

result<transports::credential_key> key_for_login(const protocol::launch& server) {
  if (server.oauth.applies) return oauth::login_key(server);
  return error{
      errc::usage,
      server.url.empty()
          ? R"(has no login: it runs on this machine, and its entry has no "auth")"
          : R"(has no login: its entry has credentials of its own, and no "auth": "oauth")"};
}

}  // namespace

void credentials_state::on(log_in& order, promise<void> done) {
  const auto number = catch_as_error(errc::limit, "the login", [&] { return start_login(order); });
  if (!number) return done.deliver(number.error());
  logins_.at(*number).waiting.emplace(
      order.ticket,
      login_waiter{std::move(done), {}, order.timeout, protocol::expiry(now(), order.timeout)});
}

result<std::uint64_t> credentials_state::start_login(const log_in& order) {
  const auto& server = order.server;
  const auto key = key_for_login(server);
  if (!key) return key.error();
  for (const auto& [number, login] : logins_)
    if (login.key == *key && login.control && !login.waiting.empty() &&
        login.control->confirmed_issuer == order.confirmed_issuer)
      return number;
  if (logins_.size() >= most_logins)
    return error{errc::limit,
                 "over the limit of " + std::to_string(most_logins) + " logins at once"};
  const auto control = std::make_shared<oauth::login_interrupt_handle>(order.confirmed_issuer);
  const auto number = ++last_run_;
  logins_.emplace(number, login_run{*key, control});
  with_token_client(
      server, control->cancellation.get_token(),
      [me = self(), number, control](oauth::oauth_login_client& client) {
        return client.log_in(*control, [&](std::string link) {
          send_anonymously(me, link_ready{number, std::move(link)});
        });
      },
      [number](const result<protocol::bearer>& token) {
        return login_ended{number, token ? result{token->login} : token.error()};
      });
  return number;
}

void credentials_state::on(await_link& request, promise<std::string> link) {
  for (auto& [number, login] : logins_) {
    const auto found = login.waiting.find(request.ticket);
    if (found == login.waiting.end()) continue;
    if (!login.link.empty()) return link.deliver(login.link);
    found->second.link.emplace(std::move(link));
    return;
  }
}

void credentials_state::on(link_ready& ready) {
  auto& login = logins_.at(ready.login);
  login.link = std::move(ready.link);
  for (auto& [ticket, each] : login.waiting)
    if (each.link) each.link->deliver(login.link);
}

void credentials_state::on(paste_redirect& pasted, promise<void> done) {
  for (const auto& [number, login] : logins_)
    if (login.control && !login.waiting.empty() && login.control->paste(pasted.address))
      return done.deliver({});
  done.deliver(error{errc::usage,
                     "no login is waiting for that address; it must be the whole of where the "
                     "browser ended up, with its code and state"});
}

void credentials_state::on(cancel_login& order) {
  leave_login(order.ticket, {errc::cancelled, "the login was cancelled"});
}

void credentials_state::leave_login(std::uint64_t ticket, const error& why) {
  for (auto& [number, login] : logins_) {
    auto leaving = login.waiting.extract(ticket);
    if (leaving.empty()) continue;
    leaving.mapped().done.deliver(why);
    if (login.waiting.empty() && login.control) login.control->cancellation.request_stop();
  }
}

void credentials_state::expire_logins() {
  std::map<std::uint64_t, milliseconds> late;
  for (const auto& [number, login] : logins_)
    for (const auto& [ticket, each] : login.waiting)
      if (each.deadline <= now()) late.emplace(ticket, each.timeout);
  for (const auto& [ticket, timeout] : late)
    leave_login(ticket,
                {errc::timeout, "the login was not finished in " + protocol::describe(timeout)});
}

void credentials_state::on(log_out& order, promise<void> done) {
  const auto key = key_for_login(order.server);
  if (!key) return done.deliver(key.error());
  const auto number = ++last_run_;
  logins_.emplace(number, login_run{*key})
      .first->second.waiting.emplace(0, login_waiter{std::move(done), {}, {}, never});
  with_token_client(
      std::move(order.server), stopping_.get_token(),
      [](oauth::oauth_login_client& client) { return client.log_out(); },
      [number](const result<void>& outcome) {
        return login_ended{number, outcome ? result<std::string>{} : outcome.error()};
      });
}

/// The servers hear of it first, so that a call made after the answer finds them reconnecting.
void credentials_state::on(login_ended& ended) {
  auto login = std::move(logins_.extract(ended.login).mapped());
  ++login_changes_;
  if (ended.outcome) tell_watchers(login.key, *ended.outcome);
  for (auto& [ticket, each] : login.waiting)
    each.done.deliver(ended.outcome ? result<void>{} : ended.outcome.error());
}

void credentials_state::watch(const entry_filled& filled, const std::string& login) {
  const auto& actor = filled.request.watcher;
  if (!actor) return;
  if (watchers_.insert_or_assign(actor.address(), login_watcher{actor, *filled.key, login}).second)
    monitor(actor);
  const bool has_login =
      !login.empty() || filled.request.refused || filled.launch.transport == transport_kind::stdio;
  if (login_watch_ || !has_login || !io_->watch_files || !io_->store) return;
  const auto started = io_->watch_files({tokens_->change_signal_file()},
                                        [me = self()] { send_anonymously(me, logins_changed{}); });
  if (!started) return;
  login_watch_ = *started;
  // Another process may have logged in since the store was read.
  send(self(), logins_changed{});
}

void credentials_state::tell_watchers(const credential_key& key, const std::string& login) {
  for (auto& [address, each] : watchers_)
    if (each.key == key && std::exchange(each.login, login) != login)
      send(each.actor, credentials_changed{});
}

void credentials_state::on(logins_changed& /*notice*/) {
  std::set<credential_key> keys;
  for (const auto& [address, each] : watchers_) keys.insert(each.key);
  io_->with_store([me = self(), tokens = tokens_, keys, changes = login_changes_] {
    logins_read read{changes};
    for (const auto& key : keys)
      if (const auto token = oauth::stored_token(*tokens, key)) read.logins[key] = token->login;
    send_anonymously(me, std::move(read));
  });
}

void credentials_state::on(logins_read& read) {
  if (read.changes != login_changes_) return send(self(), logins_changed{});
  for (const auto& [key, login] : read.logins) tell_watchers(key, login);
}

void credentials_state::on(challenge_seen& seen) {
  const auto found = watchers_.find(sender<caf::actor_addr>());
  if (found == watchers_.end()) return;
  io_->with_store(
      [tokens = tokens_, url = found->second.key.url, header = std::move(seen.www_authenticate)] {
        oauth::oauth_login_client::save_challenge(*tokens, url, header, true);
      });
}

}  // namespace troupe::actors
