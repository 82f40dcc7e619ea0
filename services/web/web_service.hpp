#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/chat.hpp>
#include <troupe/host.hpp>

#include "services/daemon/activity_log.hpp"
#include "transports/io/unsent_budget.hpp"

namespace troupe::web {

struct operation;
struct web_context;

/// What a page can ask for, by name.
using operation_table = std::map<std::string_view, operation, std::less<>>;

/// One file of the front end.
struct web_asset {
  std::string_view path;
  std::string_view content_type;
  /// Compressed with gzip, except for `/index.html`.
  std::string_view bytes;
};

/// The parts of the workspace that belong to the `troupe` command.
struct front_end {
  /// Empty in a build without the page.
  std::span<const web_asset> assets;
  void (*add_operations)(operation_table& table) = nullptr;
  /// The engine of the demo's project.
  std::shared_ptr<chat_engine> demo_engine;
};

/// What that engine is called.
constexpr auto demo_engine_name = "demo";

/// What the daemon lends the workspace. All of it must outlast the `web_service`.
struct web_setup {
  const host& owner;
  const troupe::chats& chats;
  std::shared_ptr<daemon::activity_log> activity;
  transports::client_budgets budgets;
  string_map environment;
  std::string store;
  std::function<void(log_record)> log;
  /// Has all of the daemon's clients read their configuration and trust again. Thread-safe.
  std::function<void()> reload_clients;
  front_end page;
};

/// Where the page is served. With nothing set, that stays as it is.
struct listen_options {
  /// `HOST:PORT`
  std::string address;
  std::string certificate_file;
  std::string key_file;
  /// The origin that browsers use, if that is not the address.
  std::string public_url;
  /// Whether a proxy ends TLS, so that an address beyond loopback needs no certificate.
  bool is_plain_http = false;

  bool operator==(const listen_options&) const = default;
};

/// What `troupe web` asks of the daemon.
struct open_request {
  listen_options listen;
  std::string project;
  /// The command's own, for that project's chats, servers and terminals.
  string_map environment;
  /// For the demo's project: the folder that stands in for the user's home and configuration.
  std::string demo_home;
};

/// Serves the browser workspace. It has a reactor of its own, so that no page can delay an MCP
/// call. Thread-safe; the callbacks come on that reactor's thread.
class web_service {
 public:
  /// Goes on serving where the last daemon did.
  explicit web_service(web_setup setup);
  /// Drops the pages, and ends the terminals.
  ~web_service();

  /// Whether the workspace has ever been opened with that store. Blocks.
  static bool has_saved_state(const std::string& store);

  /// Gives a link that logs one browser in as the owner, and shows it the project.
  void open(open_request asked, std::function<void(result<std::string>)> done);
  /// Gives whether it was serving. People keep their logins.
  void stop(std::function<void(result<bool>)> done);

  /// Has the pages' hosts read their configuration and trust again.
  void reload();
  /// Those hosts, as items for the `clients` of the daemon's status.
  std::vector<std::string> describe_clients() const;

 private:
  std::unique_ptr<web_context> context_;
};

}  // namespace troupe::web
