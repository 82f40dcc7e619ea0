#include "tests/oauth/mock/issuer.hpp"

#include <httplib.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include <nlohmann/json.hpp>

#include "protocol/oauth/authorization.hpp"
#include "protocol/oauth/crypto.hpp"
#include "protocol/text/base64.hpp"
#include "tests/support/process_watch.hpp"

namespace troupe::test {

using httplib::Request;
using httplib::Response;
using parameters = std::map<std::string, std::string>;

class mock_issuer::impl {
 public:
  impl(const std::string& certificate, const std::string& host)
      : server_(certificate.empty()
                    ? std::make_unique<httplib::Server>()
                    : std::make_unique<httplib::SSLServer>((certificate + ".pem").c_str(),
                                                           (certificate + ".key").c_str())) {
    server_->set_keep_alive_max_count(1);
    server_->set_socket_options([](socket_t /*socket*/) {});
    server_->new_task_queue = [] { return new httplib::ThreadPool(16); };
    server_->Get("/.well-known/oauth-authorization-server",
                 route("metadata", &impl::describe_issuer));
    server_->Get("/about mcp", route("resource", &impl::describe_resource));
    server_->Post("/register", route("register", &impl::register_client));
    server_->Post("/token", route("", &impl::issue));
    server_->Post("/revoke", route("revoke", &impl::revoke));
    server_->Post("/mcp", route("mcp", &impl::serve_mcp));
    url = (certificate.empty() ? "http://" : "https://") + host + ':' +
          std::to_string(server_->bind_to_any_port("127.0.0.1"));
    thread_ = std::thread{[this] { server_->listen_after_bind(); }};
    // Stopping a server that has not begun is forgotten.
    while (!server_->is_running()) std::this_thread::yield();
  }

  ~impl() {
    server_->stop();
    thread_.join();
  }

  std::string authorize(parameters given) {
    ++counts["authorize"];
    latest["authorize"] = given;
    const auto& client = given["client_id"];
    if (client != "app" && redirects_[client] != given["redirect_uri"]) return {};
    const auto code = oauth::random_token();
    codes_[code] = given;
    return given["redirect_uri"] + '?' +
           oauth::encode_form({{"code", code}, {"state", given["state"]}, {"iss", url}});
  }

  std::string url;
  std::mutex mutex;
  std::condition_variable changed;
  conduct rules;
  std::map<std::string, int> counts;
  std::map<std::string, parameters> latest;
  std::string held;
  int drops = 0;
  /// Each with its scope.
  parameters access_tokens;
  parameters refresh_tokens;

 private:
  using handler = json (impl::*)(const Request&, parameters&, Response&);

  httplib::Server::Handler route(const std::string& named, handler serve) {
    return [=, this](const Request& request, Response& response) {
      parameters given{request.params.begin(), request.params.end()};
      given["Authorization"] = request.get_header_value("Authorization");
      const auto kind = named.empty() ? given["grant_type"] : named;
      std::unique_lock lock{mutex};
      ++counts[kind];
      latest[kind] = given;
      changed.notify_all();
      const int drops_before = drops;
      changed.wait(lock, [&] { return held != kind || drops != drops_before; });
      response.status = drops != drops_before ? 503 : 200;
      if (response.status != 200) return;
      if (const auto body = (this->*serve)(request, given, response); !body.is_null())
        response.set_content(body.dump(), "application/json");
    };
  }

  static json patched(json document, const std::string& patch) {
    document.merge_patch(json::parse(patch));
    return document;
  }

  static json refuse(Response& response, int status, const std::string& code,
                     const std::string& detail = {}) {
    response.status = status;
    return code.empty() ? json{} : json{{"error", code}, {"error_description", detail}};
  }

  json describe_issuer(const Request& /*request*/, parameters& /*given*/, Response& /*response*/) {
    return patched({{"issuer", url},
                    {"authorization_endpoint", url + "/authorize"},
                    {"token_endpoint", url + "/token"},
                    {"registration_endpoint", url + "/register"},
                    {"revocation_endpoint", url + "/revoke"},
                    {"authorization_response_iss_parameter_supported", true},
                    {"code_challenge_methods_supported", {"S256"}}},
                   rules.issuer_patch);
  }

  json describe_resource(const Request& /*request*/, parameters& /*given*/,
                         Response& /*response*/) {
    return patched({{"resource", url + "/mcp"}, {"authorization_servers", {url}}},
                   rules.resource_patch);
  }

  json register_client(const Request& request, parameters& /*given*/, Response& /*response*/) {
    const auto id = oauth::random_token();
    redirects_[id] = json::parse(request.body).at("redirect_uris").at(0);
    return {{"client_id", id}};
  }

  json revoke(const Request& /*request*/, parameters& given, Response& /*response*/) {
    refresh_tokens.erase(given["token"]);
    return {};
  }

  json issue(const Request& /*request*/, parameters& given, Response& response) {
    if (rules.token_status != 0)
      return refuse(response, rules.token_status, rules.token_error,
                    "for " + given["refresh_token"]);
    const bool is_app =
        given["Authorization"] == "Basic " + protocol::base64("app:" + rules.app_secret);
    if (!is_app && !redirects_.contains(given["client_id"]))
      return refuse(response, 401, "invalid_client");
    const auto& grant = given["grant_type"];
    auto scope = given["scope"];
    if (grant == "authorization_code") {
      auto asked = codes_.extract(given["code"]);
      if (!asked || asked.mapped()["redirect_uri"] != given["redirect_uri"] ||
          asked.mapped()["code_challenge"] != oauth::pkce_challenge(given["code_verifier"]))
        return refuse(response, 400, "invalid_grant");
      scope = asked.mapped()["scope"];
    } else if (grant == "refresh_token") {
      const auto used = refresh_tokens.extract(given["refresh_token"]);
      if (!used) return refuse(response, 400, "invalid_grant");
      scope = used.mapped();
    }
    json answer{{"access_token", oauth::random_token()}, {"expires_in", rules.lifetime}};
    access_tokens["Bearer " + answer["access_token"].get<std::string>()] = scope;
    if (rules.gives_refresh_tokens && grant != "client_credentials")
      refresh_tokens[answer["refresh_token"] = oauth::random_token()] = scope;
    return answer;
  }

  std::string challenge(const std::string& scope) const {
    return "Bearer resource_metadata=\"" + url + "/about%20mcp\", scope=\"" + scope + '"';
  }

  /// Its one tool, `whoami`, gives the `Authorization` that it was called with.
  json serve_mcp(const Request& request, parameters& given, Response& response) {
    const auto token = access_tokens.find(given["Authorization"]);
    if (token == access_tokens.end()) {
      response.set_header("WWW-Authenticate", challenge("read"));
      return refuse(response, 401, "invalid_token");
    }
    const auto message = json::parse(request.body);
    const std::string method = message.at("method");
    const auto wider = challenge(rules.call_scope) + ", error=\"insufficient_scope\"";
    json result{{"resultType", "complete"}, {"ttlMs", 3'600'000}, {"cacheScope", "private"}};
    if (method == "server/discover") {
      result["supportedVersions"] = {"2026-07-28"};
      result["capabilities"]["tools"] = json::object();
    } else if (method == "tools/list") {
      result["tools"][0] = {{"name", "whoami"}, {"inputSchema", {{"type", "object"}}}};
    } else if (rules.forbids_calls) {
      return refuse(response, 403, "");
    } else if (oauth::covers_scopes(token->second, rules.call_scope)) {
      result["content"][0] = {{"type", "text"}, {"text", token->first}};
    } else if (rules.challenges_in_result) {
      result["content"] = json::array();
      result["isError"] = true;
      result["_meta"]["mcp/www_authenticate"] = {wider};
    } else {
      response.set_header("WWW-Authenticate", wider);
      return refuse(response, 403, "insufficient_scope");
    }
    return {{"jsonrpc", "2.0"}, {"id", message.at("id")}, {"result", result}};
  }

  std::unique_ptr<httplib::Server> server_;
  std::thread thread_;
  parameters redirects_;
  std::map<std::string, parameters> codes_;
};

mock_issuer::mock_issuer(const std::string& certificate, const std::string& host)
    : impl_(std::make_unique<impl>(certificate, host)) {}

mock_issuer::~mock_issuer() {
  release(true);
}

std::string mock_issuer::url() const {
  return impl_->url;
}

void mock_issuer::change(const std::function<void(conduct&)>& edit) {
  const std::lock_guard lock{impl_->mutex};
  edit(impl_->rules);
  impl_->changed.notify_all();
}

void mock_issuer::drop_access_tokens() {
  change([this](conduct&) { impl_->access_tokens.clear(); });
}

void mock_issuer::drop_refresh_tokens() {
  change([this](conduct&) { impl_->refresh_tokens.clear(); });
}

int mock_issuer::count(const std::string& kind) const {
  const std::lock_guard lock{impl_->mutex};
  return impl_->counts[kind];
}

bool mock_issuer::sees(const std::string& kind, int total) const {
  std::unique_lock lock{impl_->mutex};
  return impl_->changed.wait_for(lock, patience, [&] { return impl_->counts[kind] >= total; });
}

parameters mock_issuer::last(const std::string& kind) const {
  const std::lock_guard lock{impl_->mutex};
  return impl_->latest[kind];
}

void mock_issuer::hold(const std::string& kind) {
  change([&](conduct&) { impl_->held = kind; });
}

void mock_issuer::release(bool drop) {
  change([&](conduct&) {
    impl_->held.clear();
    if (drop) ++impl_->drops;
  });
}

std::string mock_issuer::approve(const std::string& link) const {
  if (!link.starts_with(url() + "/authorize?")) return {};
  const auto fields = oauth::redirect_fields(link);
  const std::lock_guard lock{impl_->mutex};
  return impl_->authorize({fields.begin(), fields.end()});
}

int mock_issuer::visit(const std::string& address) {
  const auto target = protocol::parse_url(address);
  if (!target) return 0;
  httplib::Client browser{target->origin()};
  browser.set_url_encode(false);
  browser.set_read_timeout(patience);
  const auto page = browser.Get(target->target);
  return page ? page->status : 0;
}

}  // namespace troupe::test
