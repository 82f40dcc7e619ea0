#pragma once

#include <functional>
#include <memory>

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

  static credential_key registration_key(const std::string& issuer) { return {issuer, "client"}; }

  const protocol::launch& server_;
  const oauth_config& config_;
  credential_store& tokens_;
  const wall_clock now_;
  const std::stop_token cancelled_;
  const credential_key key_;
  guarded_http_client http_;
};

}  // namespace troupe::oauth
