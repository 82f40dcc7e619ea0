#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/commands/serving/serve_log_writer.hpp"
#include "apps/troupe/commands/serving/token_file.hpp"
#include "apps/troupe/output/failure.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "config/secrets/secret_file.hpp"
#include "protocol/gateway/tracing_options.hpp"
#include "protocol/text/text.hpp"
#include "services/daemon/runtime_access.hpp"
#include "services/daemon/service/exit_deadline.hpp"
#include "services/gateway/access.hpp"

namespace troupe::cli::commands {
namespace {

constexpr std::array access_file_options{"--token-file", "--cert-file", "--key-file"};

result<void> check_serve_options(const invocation& line) {
  if (line.has("--stdio") && line.has("--http"))
    return usage_error("serve takes either --stdio or --http HOST:PORT");
  if (!line.has("--stdio") && !line.has("--http") && !line.has("--cluster-listen"))
    return usage_error("serve takes either --stdio or --http HOST:PORT, or else --cluster-listen");
  if (!line.has("--stdio") && line.has("--server"))
    return usage_error("--server goes with --stdio; over HTTP, each server is at /mcp/SERVER");
  for (const std::string option : access_file_options) {
    if (line.has(option) && !line.has("--http")) return usage_error(option + " goes with --http");
    if (line.has(option) && line.value(option).empty())
      return usage_error(option + " needs a file");
  }
  if (line.has("--cert-file") != line.has("--key-file"))
    return usage_error("HTTPS needs both --cert-file and --key-file");
  if (line.has("--plain-http") && (!line.has("--http") || line.has("--cert-file")))
    return usage_error("--plain-http goes with --http, in place of --cert-file");
  return {};
}

/// Sets handlers, so that legacy servers are offered elicitation and sampling. A question that
/// belongs to a client's call goes to that client; these handlers refuse the rest.
void refuse_unattributed_questions(host_options& options) {
  options.on_elicit = options.on_sample = [](const question&, const responder<json_text>& respond) {
    respond(error{errc::denied, "the gateway cannot tell which client this request is for"});
  };
}

/// One run of `troupe serve`: its host, gateway and chats. For the main thread.
class serve_command {
 public:
  serve_command(command_context& current, const invocation& line)
      : current_(current), line_(line) {}

  ~serve_command() {
    daemon::set_exit_deadline(current_.shutdown_grace, EXIT_FAILURE);
    gateway_.reset();
    chats_.reset();
    host_.reset();
    current_.loop.run_posted();
  }

  result<void> start() {
    auto loaded = current_.read_configuration();
    if (!loaded) return loaded.error();
    if (const auto keys =
            configuration::read_store_keys(loaded->environment.value_or(string_map{}));
        !keys)
      return keys.error();
    auto options = host_options_for(*loaded);
    if (line_.has("--audit-log"))
      if (auto opened = log_.open_audit(line_.value("--audit-log")); !opened) return opened;
    current_.warn_about(loaded->warnings);
    if (loaded->servers.empty() && !current_.joins)
      current_.screen.warn("no servers are configured; see `troupe add`");

    read_traces_endpoint();
    const auto rules = loaded->settings;
    auto made = current_.make_host(with_access_files(std::move(*loaded)), std::move(options));
    if (!made) return made.error();
    auto& servers = host_.emplace(std::move(*made));
    if (current_.logs_from)
      statuses_ = servers.on_status([this](const server_info& info) { report(info); });
    gateway_.emplace(servers.main_scope(), gateway_options{with_traces_endpoint(rules.gateway),
                                                           rules.limits,
                                                           {},
                                                           [this](const request_record& request) {
                                                             log_.audit(request);
                                                           }});
    gateway_access::serve_as_host(*gateway_);
    gateway_access::audit_in_batches(
        *gateway_, [this](std::span<const call_record> calls) { log_.audit(calls); },
        log_.lost_audit_lines);
    reloads_ = servers.on_reload([this](const result<void>& outcome) {
      if (!outcome)
        current_.loop.post([this] { count_failure(serving::reload_subject::configuration); });
    });
    current_.loop.catch_hangups();
    if (line_.has("--cluster-listen"))
      current_.screen.note("Coordinating the cluster at " + cluster{servers}.address() + '\n');
    return start_serving(rules.gateway);
  }

  /// Serves until a signal, or until the client on stdio has left.
  result<void> run() {
    auto& loop = current_.loop;
    for (loop.run_posted(); !loop.interrupted() && !(client_ && client_->ready());
         loop.run_posted()) {
      if (loop.take_hangup()) on_hangup();
      loop.wait({});
    }
    if (client_ && client_->ready()) {
      // This sends the last spans.
      static_cast<void>(gateway_->drain().get());
      return client_->get();
    }
    loop.release_signals();
    // Chats drain before the gateway, because a turn may need an answer from one of its clients.
    if (chats_) drain_chats(*chats_, drain_timeout_);
    return gateway_->drain().get();
  }

 private:
  host_options host_options_for(const troupe::config& first) {
    auto options = log_.for_host(current_.logs_from);
    options.autostart = false;
    options.connect_before_replacing = line_.has("--http");
    refuse_unattributed_questions(options);
    // Runs on each reload. A configuration from a pipe cannot be read again, but the tokens can.
    options.load = [this, first]() -> result<troupe::config> {
      auto loaded = first.origin ? load_config(*first.origin) : first;
      current_.loop.post(
          [this, rules = loaded ? std::optional{loaded->settings.gateway} : std::nullopt] {
            if (!gateway_) return;
            if (rules) gateway_->set_settings(with_traces_endpoint(*rules));
            if (line_.has("--http")) reload_access();
          });
      if (!loaded) return loaded;
      return with_access_files(std::move(*loaded));
    };
    return options;
  }

  /// The variables may be meant for another program, so a wrong one does not stop the gateway.
  void read_traces_endpoint() {
    auto endpoint = protocol::traces_endpoint_in(protocol::variables_in(current_.environment));
    if (endpoint)
      traces_endpoint_ = std::move(*endpoint);
    else
      current_.warn_about({endpoint.error().message + "; ignoring the endpoint for traces"});
  }

  gateway_settings with_traces_endpoint(gateway_settings rules) const {
    if (rules.traces_endpoint.empty()) rules.traces_endpoint = traces_endpoint_;
    return rules;
  }

  void count_failure(serving::reload_subject subject) {
    if (gateway_) gateway_access::count_failed_reload(*gateway_, subject);
  }

  /// Adds the token, certificate and key files to those that the host watches.
  troupe::config with_access_files(troupe::config configuration) const {
    for (const auto* option : access_file_options)
      if (line_.has(option))
        configuration.files.push_back(std::filesystem::absolute(line_.value(option)));
    return configuration;
  }

  /// The servers start before a client can ask, since a first list waits for no idle server.
  result<void> start_serving(const gateway_settings& rules) {
    // A replica that answered sooner would tell its first clients that there are no tools.
    if (current_.joins)
      if (const auto joined = host_->servers().get(); !joined)
        log_.note(joined.error().message + "; trying again");
    if (line_.has("--http")) return listen(rules);
    if (!line_.has("--server")) host_->start();
    if (line_.has("--stdio")) return serve_stdio();
    // Count as an attached client, so that failed servers are tried again without a `reconnect`.
    client_registration_ = services::register_client(*host_);
    return {};
  }

  result<void> serve_stdio() {
    const auto only = line_.value("--server");
    if (line_.has("--server")) {
      // The server starts once its client has said what it can do.
      if (const auto known = host_->describe(only).get(); !known) return known.error();
    }
    client_ = gateway_->serve(STDIN_FILENO, STDOUT_FILENO, {.server = only});
    client_->then([&loop = current_.loop](const result<void>&) { loop.wake(); });
    return {};
  }

  /// Adds what is wrong with the token file to `problems`.
  result<http_access> read_access(std::vector<std::string>& problems) const {
    http_access access{
        {}, line_.value("--cert-file"), line_.value("--key-file"), line_.has("--plain-http")};
    if (!line_.has("--token-file")) return access;
    auto file = read_token_file(line_.value("--token-file"));
    if (!file) return file.error();
    problems = std::move(file->problems);
    if (problems.empty() && file->tokens.empty())
      problems.push_back(protocol::escape_line(line_.value("--token-file")) +
                         ": there is no token in it");
    access.tokens = std::move(file->tokens);
    return access;
  }

  result<void> listen(const gateway_settings& rules) {
    std::vector<std::string> problems;
    const auto access = read_access(problems);
    if (!access) return access.error();
    if (!problems.empty()) return error{errc::config, join(problems, "\n")};
    drain_timeout_ = rules.drain_timeout;
    chats_.emplace(*host_, chats_options{.on_call = [this](const auto& call) { log_.audit(call); }})
        .offer_on(*gateway_);
    const auto url = gateway_access::listen(*gateway_, line_.value("--http"), *access,
                                            [this] { host_->start(); });
    if (!url && url.error().code == errc::denied)
      return usage_error(
          url.error().message +
          (access->tokens || rules.oidc
               ? "; give --cert-file and --key-file, or --plain-http behind a proxy that ends TLS"
               : "; see --token-file"));
    if (!url) return url.error();
    current_.screen.note("Serving MCP at " + *url + '\n');
    return {};
  }

  /// A line that is wrong is left out, so that a typing error never keeps a revoked token alive.
  void reload_access() {
    std::vector<std::string> problems;
    auto access = read_access(problems);
    for (const auto& problem : problems) log_.note(problem);
    const auto applied = access ? gateway_->set_access(*access) : access.error();
    if (!access || !problems.empty()) count_failure(serving::reload_subject::tokens);
    if (access && !applied) count_failure(serving::reload_subject::certificate);
    if (!applied)
      log_.note(applied.error().message + "; keeping the old one");
    else if (access->tokens)
      log_.note("reloaded, with " + counted(access->tokens->size(), "token"));
  }

  void on_hangup() {
    if (line_.has("--audit-log"))
      if (const auto opened = log_.open_audit(line_.value("--audit-log")); !opened)
        log_.note(opened.error().message);
    host_->reload().then([this](const result<void>& done) {
      log_.note(done ? "reloaded the configuration"
                     : done.error().message + "; keeping the old configuration");
    });
  }

  void report(const server_info& info) {
    if (info.status == server_status::connecting || info.status == server_status::disabled) return;
    log_.note(protocol::escape_line(info.name) + ": " + std::string{to_string(info.status)} +
              (info.node.empty() ? "" : " on " + info.node) +
              (info.error ? ": " + without_subject(*info.error, info.name) : ""));
  }

  command_context& current_;
  const invocation& line_;
  serve_log_writer log_;
  /// What the `OTEL_` variables name.
  std::string traces_endpoint_;
  std::optional<host> host_;
  subscription statuses_;
  subscription reloads_;
  std::optional<chats> chats_;
  milliseconds drain_timeout_{0};
  subscription client_registration_;
  std::optional<gateway> gateway_;
  std::optional<pending<void>> client_;
};

result<int> run_serve(command_context& current, const invocation& line) {
  if (const auto checked = check_serve_options(line); !checked) return checked.error();
  serve_command serving{current, line};
  auto outcome = serving.start();
  if (outcome) outcome = serving.run();
  if (!outcome) return outcome.error();
  return 0;
}

}  // namespace

command serve() {
  auto server = server_operand("With --stdio: serve this server alone, with its names unchanged",
                               arity::optional);
  server.name = "--server";
  server.placeholder = "NAME";
  return {
      .name = "serve",
      .summary = "Offer the servers to MCP clients, as one server",
      .details =
          "Tools and prompts are named server__name. Over HTTP, /mcp has all servers and "
          "/mcp/SERVER\n"
          "has one; /healthz, /readyz, /metrics and /admin are for operators. SIGHUP reloads and\n"
          "SIGTERM drains.",
      .parameters = {{"--stdio", {}, "Serve one client on stdin and stdout"},
                     {"--http", "HOST:PORT",
                      "Serve any number of clients; port 0 picks a free one"},
                     {"--cluster-listen", "HOST:PORT",
                      "Be the coordinator of a cluster, with or without clients"},
                     std::move(server),
                     {"--token-file", "FILE", "Admit only these tokens; needed beyond loopback"},
                     {"--cert-file", "FILE", "Use HTTPS, with this certificate chain in PEM"},
                     {"--key-file", "FILE", "The certificate's key"},
                     {"--plain-http", {}, "Go without HTTPS beyond loopback, as behind a proxy"},
                     {"--audit-log", "FILE", "Append the line for each call here, not to stderr"}},
      .only_in = command_source::command_line,
      .needs = needs::nothing,
      .run = run_serve};
}

}  // namespace troupe::cli::commands
