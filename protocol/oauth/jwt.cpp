#include "protocol/oauth/jwt.hpp"

#include <cjose/header.h>
#include <cjose/jws.h>
#include <openssl/err.h>

#include <algorithm>
#include <array>

#include "protocol/json/writer.hpp"
#include "protocol/oauth/form.hpp"
#include "protocol/oauth/metadata.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::oauth {
namespace {

using std::chrono::milliseconds;

constexpr std::array<std::string_view, 9> jwt_algorithms{
    "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"};
constexpr std::size_t least_rsa_bits = 2048;
constexpr std::size_t most_keys = 64;
/// The issuer's clock may be this far ahead. An expired token gets no such grace.
constexpr std::chrono::seconds clock_skew{60};

/// cjose before 0.6.2.2 aborts the process on some malformed base64, so it must get none.
bool is_base64url(std::string_view text) {
  return text.size() % 4 != 1 && std::ranges::all_of(text, [](char c) {
           return protocol::is_alphanumeric(c) || c == '-' || c == '_';
         });
}

bool is_compact_jws(std::string_view token) {
  const auto first = token.find('.');
  const auto last = token.rfind('.');
  return first != last && is_base64url(token.substr(0, first)) &&
         is_base64url(token.substr(first + 1, last - first - 1)) &&
         is_base64url(token.substr(last + 1));
}

/// Only the public members. Empty if one of them is malformed.
std::string public_part_of(protocol::json_view jwk) {
  protocol::object_writer part;
  part.raw("kty", jwk["kty"].text()).raw("crv", jwk["crv"].text());
  for (const auto* name : {"n", "e", "x", "y"}) {
    auto number = text_in(jwk, name);
    number.erase(number.find_last_not_of('=') + 1);
    if (!is_base64url(number)) return {};
    if (!number.empty()) part.string(name, number);
  }
  return part.str();
}

error bad_token(const char* why) {
  return {errc::denied, why};
}

std::optional<milliseconds> time_claim(protocol::json_view claim) {
  constexpr double latest_seconds = 1e11;
  const auto seconds = claim.number();
  if (!seconds) return {};
  return milliseconds{static_cast<std::int64_t>(std::clamp(*seconds, 0.0, latest_seconds) * 1000)};
}

}  // namespace

key_set::key_set(protocol::json_view document) {
  for (const auto& [index, jwk] : document["keys"].elements()) {
    auto type = text_in(jwk, "kty");
    if ((type != "RSA" && type != "EC") || (!jwk["use"].empty() && !jwk["use"].is("sig")) ||
        keys_.size() == most_keys)
      continue;
    const auto part = public_part_of(jwk);
    auto* const imported = cjose_jwk_import(part.data(), part.size(), nullptr);
    if (imported == nullptr) continue;
    std::shared_ptr<cjose_jwk_t> parsed{imported, cjose_jwk_release};
    if (type == "RSA" && cjose_jwk_get_keysize(imported, nullptr) < least_rsa_bits) continue;
    keys_.push_back({text_in(jwk, "kid"), text_in(jwk, "alg"), std::move(type), std::move(parsed)});
    text_ += jwk.text();
  }
  ERR_clear_error();
}

result<json_text> key_set::verify(std::string_view token) const {
  const auto import = [&] {
    return std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)>{
        cjose_jws_import(token.data(), token.size(), nullptr), cjose_jws_release};
  };
  const auto read =
      is_compact_jws(token) ? import() : decltype(import()){nullptr, cjose_jws_release};
  if (!read) return bad_token("is not a JWT that is signed with RSA or ECDSA");
  auto* const header = cjose_jws_get_protected(read.get());
  const auto in_header = [&](const char* name) {
    const auto* value = cjose_header_get(header, name, nullptr);
    return std::string_view{value != nullptr ? value : ""};
  };
  const auto algorithm = in_header("alg");
  if (std::ranges::count(jwt_algorithms, algorithm) == 0)
    return bad_token("is not a JWT that is signed with RSA or ECDSA");
  const std::unique_ptr<char, decltype(&free)> critical{
      cjose_header_get_raw(header, "crit", nullptr), free};
  if (critical) return bad_token("needs an extension that the gateway does not know");

  const auto id = in_header("kid");
  for (const auto& each : keys_) {
    if ((!id.empty() && each.id != id) ||
        (!each.algorithm.empty() && each.algorithm != algorithm) ||
        (each.type == "EC") != algorithm.starts_with("ES"))
      continue;
    // A failed verification leaves state behind in the library's object, and errors on the thread,
    // where they would be taken for those of the next TLS call.
    const auto attempt = import();
    std::uint8_t* claims = nullptr;
    std::size_t size = 0;
    const bool is_signed = cjose_jws_verify(attempt.get(), each.parsed.get(), nullptr) &&
                           cjose_jws_get_plaintext(attempt.get(), &claims, &size, nullptr);
    ERR_clear_error();
    if (is_signed) return read_object({reinterpret_cast<const char*>(claims), size});
  }
  return error{errc::needs_auth, "is not signed with a key of the issuer"};
}

result<milliseconds> check_claims(protocol::json_view claims, std::string_view issuer,
                                  std::string_view audience, milliseconds now) {
  if (!same_issuer(text_in(claims, "iss"), issuer)) return bad_token("is from another issuer");
  if (!claims["aud"].is(audience) && !lists(list_in(claims, "aud"), audience))
    return bad_token("is for another audience");
  const auto expires_at = time_claim(claims["exp"]);
  if (!expires_at) return bad_token("has no time of expiry");
  if (*expires_at <= now) return bad_token("has expired");
  for (const auto* name : {"nbf", "iat"})
    if (!claims[name].empty() &&
        time_claim(claims[name]).value_or(milliseconds::max()) > now + clock_skew)
      return bad_token("is not valid yet");
  // Whoever had it bound to a key counts on a stolen copy being useless.
  if (!claims["cnf"].empty()) return bad_token("is bound to a key, which the gateway cannot check");
  return *expires_at;
}

protocol::json_view claim_at(protocol::json_view claims, std::string_view name) {
  const auto dot = name.find('.');
  if (const auto found = claims[name]; !found.empty() || dot == std::string_view::npos)
    return found;
  return claim_at(claims[name.substr(0, dot)], name.substr(dot + 1));
}

}  // namespace troupe::oauth
