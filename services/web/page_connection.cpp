#include "services/web/page_connection.hpp"

#include <algorithm>

#include "protocol/oauth/crypto.hpp"
#include "protocol/text/base64.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"
#include "services/web/page_listener.hpp"
#include "services/web/web_context.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::web {
namespace {

constexpr std::chrono::seconds login_timeout{10};
constexpr std::ptrdiff_t most_pages_logging_in = 64;
constexpr std::ptrdiff_t most_pages_each = 64;
constexpr std::size_t most_open_requests = 256;
constexpr std::size_t small_message_bytes = std::size_t{16} << 10;
/// Room for a prompt of 24 MiB in base64.
constexpr std::size_t large_message_bytes = std::size_t{40} << 20;

/// Close codes: the first two are RFC 6455's.
constexpr std::uint16_t going_away = 1001;
constexpr std::uint16_t bad_message = 1008;
constexpr std::uint16_t login_ended = 4001;

}  // namespace

page_connection::page_connection(web_context& web, std::shared_ptr<transports::websocket> socket,
                                 peer from)
    : web_(web),
      socket_(std::move(socket)),
      peer_(std::move(from)),
      challenge_(transports::random_secret()),
      login_deadline_(web.io) {}

void page_connection::start(web_context& web, std::shared_ptr<transports::websocket> socket,
                            peer from) {
  // Connections that never log in cannot keep others out.
  const auto is_logging_in = [](const auto& each) { return !each->who(); };
  if (std::ranges::count_if(web.pages, is_logging_in) >= most_pages_logging_in)
    (*std::ranges::find_if(web.pages, is_logging_in))->close();
  auto* page =
      web.pages
          .emplace_back(std::make_shared<page_connection>(web, std::move(socket), std::move(from)))
          .get();
  page->socket_->limit_messages(small_message_bytes);
  page->socket_->start({[page](std::string message) { page->on_message(std::move(message)); },
                        [page] { page->on_closed(); }});
  page->login_deadline_.set_in(login_timeout, [page] { page->close(); });
  page->send(protocol::object_writer{}.string("challenge", page->challenge_).str());
}

void page_connection::close(bool has_login_ended) {
  socket_->close(has_login_ended ? login_ended : going_away);
  on_closed();
}

void page_connection::on_closed() {
  const auto self = shared_from_this();
  login_deadline_.cancel();
  for (const auto& [id, asked] : std::exchange(open_, {})) asked->cancel(true);
  web_.pages.remove(self);
  if (who_) web_.on_presence_changed();
}

void page_connection::send(const std::string& message, const std::string& bytes) {
  bytes.empty() ? socket_->send_text(message) : socket_->send_binary(message + '\n' + bytes);
}

void page_connection::finish(const page_request& answered, const std::string& message,
                             const std::string& bytes) {
  const auto found = open_.find(answered.id());
  if (found == open_.end() || found->second.get() != &answered) return;
  open_.erase(found);
  send(message, bytes);
}

void page_connection::on_message(std::string message) {
  const auto self = shared_from_this();
  std::string bytes;
  if (const auto end = message.find('\n'); end != std::string::npos) {
    bytes = message.substr(end + 1);
    message.resize(end);
  }
  auto parsed = json_text::parse(std::move(message));
  const auto name = parsed ? protocol::json_view{*parsed}["op"].string() : std::nullopt;
  const auto asked =
      std::make_shared<page_request>(web_.gate, self, parsed.value_or({}), std::move(bytes));
  if (!name || open_.size() > 2 * most_open_requests ||
      (asked->id() != 0 && !open_.emplace(asked->id(), asked).second)) {
    socket_->close(bad_message);
    return on_closed();
  }
  run_guarded(*asked, [&] { dispatch(*name, asked); });
  // A request without an id is not counted, so it may not wait.
  if (asked->id() == 0) asked->cancel(true);
}

void page_connection::dispatch(const std::string& name, const request_ptr& asked) {
  if (!who_ && name != "login") return asked->fail({errc::needs_auth, "log in first"});
  if (!who_ && !web_.listener) return close();
  if (!who_) return log_in(*asked);
  if (name == "cancel") {
    if (const auto cancelled = open_.extract(asked->number("id")))
      cancelled.mapped()->cancel(false);
    return asked->reply();
  }
  if (open_.size() > most_open_requests)
    return asked->fail(
        {errc::limit, "a page can have " + std::to_string(most_open_requests) + " requests open"});
  const auto found = web_.operations.find(name);
  if (found == web_.operations.end())
    return asked->fail({errc::usage, "the daemon does not know \"" + protocol::escape_line(name) +
                                         "\"; reload the page"});
  const auto& [least_role, about, run] = found->second;
  if (who_->rank < least_role)
    return asked->fail({errc::denied, least_role == role::owner ? "only the owner can do that"
                                                                : "a viewer cannot do that"});
  asked->who = *who_;
  if (about == operation::subject::project)
    asked->project = web_.projects.open(asked->text("project"), *who_).value();
  run(web_, asked);
}

void page_connection::log_in(page_request& asked) {
  const auto link = asked.text("link");
  const auto bytes_of = [](const std::string& text) {
    return protocol::from_base64(text).value_or("");
  };
  // With the origin in it, a signature that another server has asked for is of no use here.
  if (!oauth::verify_es256(bytes_of(asked.text("key")),
                           "troupe web\n" + peer_.origin + '\n' + challenge_,
                           bytes_of(asked.text("signature"))))
    return asked.fail({errc::needs_auth, "the login's signature is wrong"});
  // A login holds only at the address where it was made. Whoever takes over an earlier address
  // can have a page that is still open there sign anything.
  const auto& served = web_.listener->options();
  const auto key =
      (served.public_url.empty() ? served.address : served.public_url) + ' ' + asked.text("key");
  auto next = web_.state.current();
  // Other users can read the command line of the browser that was opened with that link.
  if (const auto* holder = next.access.holder_of_link(link, wall_time());
      holder != nullptr && holder->rank == role::owner && peer_.is_other_local_user)
    return asked.fail({errc::needs_auth, "this link is for another user of this machine"});
  const auto login = next.access.log_in(key, link, wall_time()).value();
  const auto is_theirs = [&](const auto& each) {
    return each->who() && each->who()->id == login.who.id;
  };
  if (std::ranges::count_if(web_.pages, is_theirs) >= most_pages_each)
    return asked.fail({errc::limit, "you have too many pages open; close some"});
  if (login.is_change) {
    // A browser that is known stays logged in on a full disk.
    if (const auto saved = web_.state.save(std::move(next));
        !saved && !web_.state.current().access.has_browser(key, login.who.id))
      return asked.fail(saved.error());
    web_.close_logged_out_pages();
  }
  who_ = login.who;
  key_ = key;
  login_deadline_.cancel();
  if (who_->rank > role::viewer) socket_->limit_messages(large_message_bytes);
  web_.on_presence_changed();
  asked.reply(protocol::object_writer{}
                  .string("id", who_->id)
                  .string("name", who_->name)
                  .string("role", name_of(who_->rank))
                  .string("project", who_->project)
                  .string("linkLeftFor", login.link_left_for)
                  .string("build", protocol::sha256_hex(web_.setup.page.assets.front().bytes))
                  .count("revision", web_.changes.revision())
                  .str());
}

}  // namespace troupe::web
