#include "services/web/tunnel/tunnel_session.hpp"

#include "protocol/http/url.hpp"
#include "protocol/text/text.hpp"
#include "services/web/web_context.hpp"
#include "transports/process/find_keeper.hpp"

namespace troupe::web {
namespace {

constexpr int most_tunnel_restarts = 5;
constexpr std::size_t most_log_bytes = 4096;

/// cloudflared prints the address in a box of its own. Its other lines have other addresses.
std::string address_in(std::string_view log) {
  const auto begin = log.find("|  https://", log.find("Your quick Tunnel has been created"));
  if (begin == std::string_view::npos) return {};
  log.remove_prefix(log.find('h', begin));
  const auto end = log.find(' ');
  const auto url = protocol::parse_url(log.substr(0, end));
  return url && end != std::string_view::npos ? url->origin() : "";
}

}  // namespace

tunnel_session::tunnel_session(transports::reactor& io, description described,
                               protocol::launch cloudflared, std::function<void()> on_change)
    : about(std::move(described)),
      io_(io),
      program_(std::move(cloudflared)),
      on_change_(std::move(on_change)),
      restart_(io),
      expiry_(io) {}

void tunnel_session::start() {
  launch();
  check_expiry();
}

void tunnel_session::launch() {
  log_.clear();
  announced_url_.clear();
  const auto self = shared_from_this();
  const auto child = std::make_shared<transports::piped_child>(transports::piped_child::handlers{
      .on_errors = [self](std::string_view bytes) { self->on_log(bytes); },
      .on_exit = [self](const transports::connection_end& how) { self->on_exit(how); }});
  child_ = child;
  // After SIGTERM it would go on serving for 30 s.
  child->start(io_, transports::find_keeper(), {program_, milliseconds{100}});
}

void tunnel_session::on_log(std::string_view bytes) {
  log_.append(bytes);
  if (announced_url_.empty()) announced_url_ = address_in(log_);
  if (url_.empty() && log_.find("Registered tunnel connection") != std::string::npos) {
    url_ = announced_url_;
    on_change_();
  }
  log_.erase(0, log_.size() - std::min(log_.size(), most_log_bytes));
}

void tunnel_session::on_exit(const transports::connection_end& how) {
  if (announced_url_.empty() || ++restart_count_ > most_tunnel_restarts)
    return end("cloudflared " + how.cause + '\n' + protocol::escape_text(protocol::trim(log_)));
  url_.clear();
  restart_.set_in(milliseconds{250 << restart_count_}, [this] { launch(); });
  on_change_();
}

/// A timer stands still while the machine sleeps, so the wall clock is read now and then.
void tunnel_session::check_expiry() {
  const auto left = about.expires - wall_time();
  if (left.count() <= 0) return end("it has expired");
  expiry_.set_in(std::min<milliseconds>(left, std::chrono::seconds{2}), [this] { check_expiry(); });
}

void tunnel_session::close() {
  end("it was closed");
}

void tunnel_session::end(std::string cause) {
  if (end_cause_.empty()) end_cause_ = std::move(cause);
  url_.clear();
  restart_.cancel();
  expiry_.cancel();
  if (const auto child = child_.lock()) child->stop();
  on_change_();
}

std::string tunnel_session::json() const {
  return protocol::object_writer{}
      .string("id", about.id)
      .count("port", about.port)
      .boolean("isWorkspace", about.is_workspace)
      .string("openedBy", about.opened_by.name)
      .integer("expiresMs", about.expires.count())
      .string("url", url_)
      .integer("restartCount", restart_count_)
      .string("ended", end_cause_)
      .str();
}

}  // namespace troupe::web
