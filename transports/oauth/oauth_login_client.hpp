#pragma once

#include <functional>
#include <memory>

#include "protocol/oauth/crypto.hpp"
#include "protocol/oauth/token.hpp"
#include "transports/oauth/credential_store.hpp"
#include "transports/oauth/discovery.hpp"

namespace troupe::oauth {

class login_interrupt_handle;

/// Where a server's login is kept. Fails with `config` if there is no URL to keep it under.
result<credential_key> login_key(const protocol::launch& server);

/// The token under that key, however old.
result<protocol::bearer> stored_token(credential_store& tokens, const credential_key& key,
                                      bool renews_itself = false);

/// A login whose redirect comes to a gateway, perhaps to another process than the one that began
/// it. It holds secrets.
struct web_login {
  std::string redirect_uri;
  std::string state = random_token();
  std::string verifier = random_token();
  /// `begin_login` sets these.
  std::string issuer;
  oauth::client client;

  std::string text() const;
  static web_login from_text(protocol::json_view object);
};

/// Logs in to one server, renews its token or logs out. It lives for one such operation. Every
/// member blocks.
class oauth_login_client {
 public:
  using wall_clock = std::function<std::chrono::milliseconds()>;

  /// Requires that `login_key` succeeds. The references must outlive this object.
  oauth_login_client(const protocol::launch& server, credential_store& tokens, wall_clock now,
                     const std::stop_token& cancelled);

  /// Saves what a challenge asks for, for the next login by any process.
  static void save_challenge(credential_store& tokens, const std::string& url,
                             std::string_view www_authenticate, bool for_one_call);

  /// Gives a token to replace the one of that `version`. It is either one that another process got
  /// meanwhile, or a new one, which is stored first. It is empty if only a login can get one.
  result<protocol::bearer> renew(const std::string& version);

  /// `show` gets the link, unless no person is needed. In `login.cpp`.
  result<protocol::bearer> log_in(login_interrupt_handle& control,
                                  const std::function<void(std::string)>& show);

  /// These three are in `web_login.cpp`. The first gives the address for the browser, and the
  /// others take the fields of its redirect.
  result<std::string> begin_login(web_login& flow);
  result<void> finish_login(const web_login& flow, const form& redirect);
  /// For an identity provider: gives the claims of its ID token, and stores nothing.
  result<json_text> finish_sign_in(const web_login& flow, const form& redirect);

  result<void> log_out();

 private:
  /// A record that lacks only its tokens, and perhaps its client.
  struct login_plan {
    discovery_result found;
    token_record record;
  };

  result<token_record> load();
  result<login_plan> plan_login(std::string_view confirmed_issuer);
  result<token_record> refresh(token_record record);
  void save_renewed(const token_record& record);
  bool has_moved_inside();
  result<token_record> obtain_unattended(std::string_view confirmed_issuer);
  result<std::string> exchange_identity(const token_record& record);
  result<token_record> obtain(token_record record, const form& grant);
  result<protocol::bearer> save_login(result<token_record> record);
  result<client> register_client(const login_plan& plan, const std::string& redirect_uri);

  error explain(error refusal) const;

  /// A failure of these two names the endpoint.
  issuer_answer post(const std::string& endpoint, http_request request, sensitivity risk,
                     std::vector<std::string> secrets);
  issuer_answer post_form(const std::string& endpoint, const result<signed_form>& signed_fields,
                          sensitivity risk, const client& who, std::string proof = {});
  /// Posts a grant to the record's token endpoint, with a DPoP proof if the record has a key.
  issuer_answer request_token(const token_record& record, const form& grant, sensitivity risk);

  result<protocol::url> authorization_endpoint(const issuer_metadata& issuer) const;
  result<client> web_client(const login_plan& plan, const std::string& redirect_uri);
  result<std::pair<login_plan, form>> plan_exchange(const web_login& flow, const form& redirect);

  /// A gateway has a client for each server, since each has a redirect URI of its own.
  credential_key registration_key(const std::string& issuer) const {
    const bool is_gateway = server_.oauth.owner != 0 || server_.oauth.is_identity_provider;
    return {issuer, is_gateway ? "gateway client for " + key_.url : "client"};
  }

  const protocol::launch& server_;
  const oauth_config& config_;
  credential_store& tokens_;
  const wall_clock now_;
  const std::stop_token cancelled_;
  const credential_key key_;
  guarded_http_client http_;
};

}  // namespace troupe::oauth
