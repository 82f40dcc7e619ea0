#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "protocol/oauth/dpop.hpp"
#include "transports/connection.hpp"
#include "transports/http/client/client.hpp"

namespace troupe::transports {

/// Holds the headers that authenticate a remote connection, and the refused requests that wait for
/// new ones. The credentials actor decides what to do about a refusal.
class auth_header_state {
 public:
  /// What a `credentials_response` means for the connection.
  struct renewal_outcome {
    std::vector<std::uint64_t> parked;
    /// The status with which the parked requests were refused: 401 or 403.
    int status = 0;
    bool restarts_session = false;
    std::optional<error> failure;
  };

  explicit auth_header_state(std::function<void(credentials_request)> ask) : ask_(std::move(ask)) {}

  /// Fails if a header cannot be sent.
  result<void> adopt(const protocol::launch& target);

  const protocol::header_list& headers() const { return headers_; }
  /// Changes whenever the headers do.
  std::uint64_t generation() const { return generation_; }

  /// Adds a DPoP proof if the request has a token that needs one.
  void add_proof(http_request& request) const;
  /// Keeps a response's DPoP nonce for later proofs. Returns whether it has one.
  bool take_nonce(const protocol::header_list& response);

  /// Asks for a renewal if one is due. False while requests have to wait for it.
  bool are_usable();
  void restart_session();
  /// Holds a refused request back and asks for new credentials. Equal refusals are asked about
  /// once.
  void park(std::uint64_t request, protocol::challenge refused, bool may_ask);
  renewal_outcome apply(const credentials_response& answer);

 private:
  struct pending_refusal {
    protocol::challenge refused;
    bool may_ask = false;
    std::vector<std::uint64_t> parked;
  };

  std::function<void(credentials_request)> ask_;
  protocol::header_list headers_;
  std::uint64_t generation_ = 0;
  protocol::token_times token_;
  std::optional<oauth::dpop_signer> signer_;
  std::string nonce_;

  std::uint64_t last_ticket_ = 0;
  /// The ticket of the renewal that no refusal caused; 0 if none is under way.
  std::uint64_t routine_ticket_ = 0;
  bool restarting_session_ = false;
  std::map<std::uint64_t, pending_refusal> refusals_;
};

}  // namespace troupe::transports
