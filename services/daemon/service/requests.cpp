// Answers the clients' control records: see services/daemon/socket/control_protocol.hpp.

#include "protocol/json/array.hpp"
#include "services/daemon/service/daemon_client_manager.hpp"
#include "services/daemon/service/handshake.hpp"

namespace troupe::daemon {
namespace {

using protocol::array_of;
using protocol::object_writer;

std::string reply_timeout_ms() {
  return std::to_string(control::reply_timeout_seconds * 1000);
}

}  // namespace

auto daemon_client_manager::answer() -> control_record {
  return record_header().add("pid", std::to_string(getpid()));
}

void daemon_client_manager::refuse(client_state& to, const error& failure) {
  const bool users_fault = failure.code == errc::config || failure.code == errc::usage ||
                           failure.code == errc::unknown_server;
  to.connection->write(
      answer().add("error", failure.message).add("status", users_fault ? "2" : "4").bytes());
}

void daemon_client_manager::on_record(client_state& from, const control_record& fields) {
  if (!std::exchange(from.has_sent_hello, true)) return on_hello(from, fields);
  // The pong waits for a reply from the actors, so that it proves that their thread is alive.
  if (fields.has("ping"))
    after(owner_->servers(), from.id,
          [](client_state& to, const result<std::vector<server_info>>&) {
            to.connection->write(control_record{}.add("pong", "1").bytes());
          });
  if (from.attached && fields.has("roots"))
    after(services::set_roots(from.attached->host, roots_in(fields)), from.id,
          [](client_state& to, const result<void>&) {
            to.connection->write(control_record{}.add("ready", "1").bytes());
          });
  if (!from.bridge || !fields.has("busy")) return;
  from.busy = fields["busy"] == "1";
  if (draining_ && !from.busy) drop(from.id);
}

void daemon_client_manager::on_hello(client_state& from, const control_record& hello) {
  if (auto problem = incompatibility(hello, store_, setup_.environment); !problem.empty())
    return refuse(from, {errc::unreachable, std::move(problem)});
  const auto ask = hello["ask"];
  if (ask == "attach") return attach(from, hello);
  if (ask == "link") return open_server_bridge(from, hello);
  if (ask == "chats") return open_chat_bridge(from);
  if (ask == "web") return open_workspace(from, hello);
  if (ask == "reload") return reload_for(from.id, hello["project"]);
  if (ask == "stop") {
    from.connection->write(answer().bytes());
    return drain(hello.has("restart"));
  }
  if (ask == "status")
    return after(services::list_copies(*owner_, hello.number("client"), hello["project"]), from.id,
                 [this](client_state& to, const result<std::vector<running_copy>>& copies) {
                   if (!copies) return refuse(to, copies.error());
                   to.connection->write(answer().add("json", status_json(*copies)).bytes());
                 });
  if (serve_copy_request(from, hello)) return;
  refuse(from, {errc::unreachable, "the daemon is Troupe " + std::string{version()} +
                                       ", which cannot do that; run `troupe daemon restart`"});
}

void daemon_client_manager::attach(client_state& from, const control_record& hello) {
  from.server = hello["server"];
  blocking_.post([this, id = from.id, hello] {
    io_.post([this, id,
              opened = relay_tenant::open(*owner_, id, hello, setup_.log, setup_.audit, budgets_,
                                          activity_)]() mutable {
      const auto found = clients_.find(id);
      if (found == clients_.end()) return opened ? destroy_tenant(std::move(*opened)) : void();
      if (!opened) return refuse(found->second, opened.error());
      finish_attach(found->second, *opened);
    });
  });
}

void daemon_client_manager::finish_attach(client_state& to,
                                          const std::shared_ptr<relay_tenant>& opened) {
  to.attached = opened;
  log("client-" + std::to_string(to.id) + " attached: process " + std::to_string(to.pid) + " in " +
      opened->project + (to.server.empty() ? "" : ", for " + to.server));
  to.connection->write(answer().add(control::heartbeat_field, reply_timeout_ms()).bytes(),
                       std::move(opened->socket));
  after(*opened->served, to.id, [this](client_state& done, const result<void>& outcome) {
    if (!outcome && outcome.error().code == errc::limit) {
      log("client-" + std::to_string(done.id) + ": " + outcome.error().message, log_level::warning);
      done.connection->write(control_record{}.add("dropped", outcome.error().message).bytes());
    }
    drop(done.id);
  });
}

void daemon_client_manager::open_server_bridge(client_state& from, const control_record& hello) {
  auto sockets = socket_pair();
  if (!sockets) return refuse(from, sockets.error());
  from.bridge = services::export_supervisor(*owner_, std::move(sockets->first));
  from.busy = hello["busy"] == "1";
  from.connection->write(answer()
                             .add("client", std::to_string(from.id))
                             .add(control::heartbeat_field, reply_timeout_ms())
                             .bytes(),
                         std::move(sockets->second));
}

/// Reloads the relays of `project`, or all. A broken file leaves its relays' servers as they are.
void daemon_client_manager::reload_for(std::uint64_t asker, const std::string& project) {
  log("reloading");
  if (web_ && !finished_) web_->reload();
  const auto missing = std::make_shared<std::size_t>(1);
  const auto count_down = [this, asker, missing] {
    if (const auto found = clients_.find(asker); --*missing == 0 && found != clients_.end())
      found->second.connection->write(answer().bytes());
  };
  for (const auto& [id, each] : clients_) {
    const auto& relay = each.attached;
    if (!relay || !relay->has_files || (!project.empty() && relay->project != project)) continue;
    ++*missing;
    relay->host.reload().then([this, count_down, client_id = id](const result<void>& done) {
      if (!done && done.error().code != errc::cancelled)
        log("client-" + std::to_string(client_id) +
                ": keeping the old configuration: " + done.error().message,
            log_level::warning);
      io_.post(count_down);
    });
  }
  // Reloading the daemon's own host clears the cached output of each `!command`, even with no
  // relay.
  owner_->reload().then([this, count_down](const result<void>&) { io_.post(count_down); });
}

std::string daemon_client_manager::status_json(std::vector<running_copy> copies) const {
  for (auto& copy : copies) copy.add_activity(*activity_);
  const auto client_json = [](const auto& item) {
    const client_state& each = item.second;
    if (!each.attached && !each.bridge) return std::string{};
    object_writer out;
    out.integer("id", static_cast<std::int64_t>(each.id))
        .integer("pid", each.pid)
        .string("kind", each.attached ? "relay" : "command");
    if (each.attached) out.string("project", each.attached->project);
    if (const auto name = each.attached ? each.attached->host_name() : ""; !name.empty())
      out.string("host", name);
    if (!each.server.empty()) out.string("server", each.server);
    return out.str();
  };
  auto clients = web_ && !finished_ ? web_->describe_clients() : std::vector<std::string>{};
  for (const auto& each : clients_) clients.push_back(client_json(each));
  return object_writer{}
      .raw("running", "true")
      .integer("pid", getpid())
      .string("version", version())
      .string("socket", setup_.socket_path)
      .string("log", setup_.log_path)
      .raw("clients", array_of(clients, std::identity{}))
      .raw("servers", array_of(copies, [](const auto& copy) { return copy_json(copy).str(); }))
      .str();
}

}  // namespace troupe::daemon
