// Publishing a local port, or the workspace itself.

#include "services/web/operations/operations.hpp"
#include "services/web/page_listener.hpp"
#include "services/web/tunnel/tunnel_session.hpp"
#include "transports/os/random_secret.hpp"
#include "transports/process/find_program.hpp"

namespace troupe::web {
namespace {

constexpr std::size_t most_tunnels = 16;
constexpr std::chrono::seconds longest_tunnel = std::chrono::days{1};

std::string find_cloudflared(const page_request& asked) {
  return transports::find_program("cloudflared", asked.project.environment, "/");
}

bool is_listed_tunnel(const tunnel_session& tunnel, const page_request& asked) {
  return tunnel.about.is_workspace ? asked.who.rank == role::owner
                                   : tunnel.about.project == asked.project.path;
}

void list_tunnels(web_context& web, const request_ptr& asked) {
  const auto write_tunnel = [&](const auto& each) {
    return is_listed_tunnel(*each.second, *asked) ? each.second->json() : "";
  };
  asked->reply(protocol::object_writer{}
                   .raw("tunnels", protocol::array_of(web.tunnels, write_tunnel))
                   .boolean("hasCloudflared", !find_cloudflared(*asked).empty())
                   .str());
}

void open_tunnel(web_context& web, const request_ptr& asked) {
  if (!web.listener) refuse(errc::usage, "the workspace is not being served");
  const auto& served = web.listener->options();
  const auto own_port = std::stoull(served.address.substr(served.address.rfind(':') + 1));
  const bool is_workspace = asked->flag("isWorkspace");
  const auto port = is_workspace ? own_port : asked->number("port");
  if (port == own_port && asked->who.rank != role::owner)
    refuse(errc::denied, "only the owner can publish the workspace");
  if (port == own_port && !is_workspace) refuse(errc::usage, "that is the workspace's own port");
  if (port == 0 || port > UINT16_MAX) refuse(errc::usage, "a port is from 1 to 65535");
  const auto seconds = asked->number("seconds");
  if (seconds == 0 || std::cmp_greater(seconds, longest_tunnel.count()))
    refuse(errc::usage, "a tunnel lasts for at most one day");
  if (web.tunnels.size() >= most_tunnels)
    refuse(errc::limit, std::to_string(most_tunnels) + " tunnels are listed; close one");
  const bool is_secure = is_workspace && !served.certificate_file.empty();
  const auto target = is_workspace ? served.address : "localhost:" + std::to_string(port);
  // The user's own configuration and variables could publish something else.
  protocol::launch program{.command = find_cloudflared(*asked),
                           .args = {"tunnel", "--no-autoupdate", "--config", "/dev/null", "--url",
                                    (is_secure ? "https://" : "http://") + target},
                           .cwd = "/",
                           .environment = asked->project.environment};
  if (program.command.empty()) refuse(errc::config, "cloudflared is not on the PATH");
  std::erase_if(program.environment,
                [](const auto& each) { return each.first.starts_with("TUNNEL_"); });
  if (is_secure) program.args.emplace_back("--no-tls-verify");
  if (!is_workspace && asked->flag("hidesHost"))
    program.args.insert(program.args.end(), {"--http-host-header", target});
  // The time in front keeps the list in order.
  const auto id = std::to_string(wall_time().count()) + transports::random_secret();
  const auto tunnel = std::make_shared<tunnel_session>(
      web.io,
      tunnel_session::description{id, asked->project.path, asked->who, port, is_workspace,
                                  wall_time() + std::chrono::seconds{seconds}},
      std::move(program), web.announcer("tunnels"));
  web.tunnels.emplace(id, tunnel);
  tunnel->start();
  web.changes.announce("tunnels");
  asked->reply();
}

void close_tunnel(web_context& web, const request_ptr& asked) {
  close_tunnels_if(web, [&](const tunnel_session& each) {
    return each.about.id == asked->text("tunnel") && is_listed_tunnel(each, *asked);
  });
  asked->reply();
}

/// A link that logs one more of the owner's browsers in, through the tunnel.
void make_tunnel_link(web_context& web, const request_ptr& asked) {
  const auto origins = web.tunnel_origins();
  if (origins.empty()) refuse(errc::usage, "the workspace is not published");
  const auto secret = transports::random_secret();
  auto next = web.state.current();
  next.access.add_link(secret, access_list::owner_id, wall_time() + owner_link_lifetime);
  web.state.save(std::move(next)).value();
  asked->reply(protocol::object_writer{}
                   .string("url", login_link(origins.front(), asked->project.path, secret))
                   .str());
}

}  // namespace

void close_tunnels_if(web_context& web, const std::function<bool(const tunnel_session&)>& fits) {
  std::erase_if(web.tunnels, [&](const auto& each) {
    return fits(*each.second) && (each.second->close(), true);
  });
}

void add_tunnel_operations(operation_table& table) {
  using enum operation::subject;
  table["tunnel.list"] = {role::member, project, list_tunnels};
  table["tunnel.open"] = {role::member, project, open_tunnel};
  table["tunnel.close"] = {role::member, project, close_tunnel};
  table["tunnel.link"] = {role::owner, project, make_tunnel_link};
}

}  // namespace troupe::web
