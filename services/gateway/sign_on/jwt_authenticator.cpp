#include "services/gateway/sign_on/jwt_authenticator.hpp"

#include <algorithm>

#include "actors/runtime/values.hpp"
#include "protocol/oauth/form.hpp"
#include "protocol/tools/names.hpp"
#include "transports/os/clocks.hpp"

namespace troupe::serving {
namespace {

constexpr std::size_t most_verified_tokens = 65'536;

std::vector<std::string> groups_in(protocol::json_view claim) {
  std::vector<std::string> groups;
  if (auto only = claim.string()) groups.push_back(std::move(*only));
  for (const auto& [index, each] : claim.elements())
    if (auto name = each.string()) groups.push_back(std::move(*name));
  return groups;
}

}  // namespace

jwt_authenticator::jwt_authenticator(gateway_context& context,
                                     protocol::protected_resource described,
                                     std::function<void()> on_rights_ended)
    : resource(std::move(described)),
      keys(context, resource.oidc, [this] { verified_.clear(); }),
      context_(context),
      on_rights_ended_(std::move(on_rights_ended)),
      sweep_(context.io) {}

jwt_authenticator::~jwt_authenticator() {
  for (const auto& [id, known] : people_) known.current->revoked = true;
}

void jwt_authenticator::apply_groups() {
  verified_.clear();
  for (auto& [id, known] : people_) give_rights(known, *known.current, rights_of(known.groups));
  on_rights_ended_();
}

std::optional<oidc_group> jwt_authenticator::rights_of(
    const std::vector<std::string>& groups) const {
  auto rights = protocol::rights_of(groups, context_.settings);
  return rights && !context_.can_limit_tools && protocol::as_limit(rights->allow) ? std::nullopt
                                                                                  : rights;
}

/// Revokes the person's holder and makes another, unless only the rate is new.
void jwt_authenticator::give_rights(person& known, principal who,
                                    std::optional<oidc_group> rights) {
  const auto rate = rights ? std::exchange(rights->calls_per_second, {}) : std::nullopt;
  if (!known.current || known.rights != rights) {
    const auto given = rights.value_or(oidc_group{});
    who.allow = protocol::as_limit(given.allow);
    const auto made = std::make_shared<token_holder>(token_holder{std::move(who)});
    // Where people have no workspaces of their own, a chat would use the gateway's logins.
    made->chat = given.chat && ((given.admin && !made->allow) || context_.logins);
    made->admin = given.admin;
    made->metrics = given.metrics;
    made->valid_until = milliseconds{0};
    known.rights = std::move(rights);
    if (const auto earlier = std::exchange(known.current, made)) earlier->revoked = true;
  }
  known.current->calls_per_second = rate;
}

auto jwt_authenticator::identify(std::string_view token, const std::string& digest)
    -> result<holder> {
  const auto* const current_keys = keys.current();
  if (current_keys == nullptr)
    return error{errc::unreachable,
                 "cannot be checked, since the identity provider's keys are not at hand"};
  auto found = verified_.find(digest);
  if (found == verified_.end()) {
    auto checked = verify(token, *current_keys);
    if (!checked) return checked.error();
    if (verified_.size() >= most_verified_tokens) verified_.clear();
    found = verified_.emplace(digest, std::move(*checked)).first;
  }
  const auto& [who, expires_at, has_group] = found->second;
  if (expires_at <= transports::wall_time()) return error{errc::denied, "has expired"};
  if (who->revoked) return error{errc::denied, "is from before a change of your groups"};
  if (!has_group)
    return error{errc::untrusted,
                 "is of " + who->name + ", who is in no group that may use this gateway"};
  return who;
}

auto jwt_authenticator::verify(std::string_view token, const oauth::key_set& with)
    -> result<verified_token> {
  const auto& oidc = resource.oidc;
  const auto now = transports::wall_time();
  const auto text = with.verify(token);
  if (!text) return text.error();
  const protocol::json_view claims{*text};
  const auto expires_at = oauth::check_claims(claims, oidc.issuer, oidc.audience, now);
  if (!expires_at) return expires_at.error();
  const auto subject = oauth::claim_at(claims, oidc.subject_claim).string().value_or("");
  if (subject.empty()) return error{errc::denied, "lacks the claim of gateway.oidc.subjectClaim"};

  const auto id = actors::signed_in_name(oidc.issuer, subject);
  auto groups = groups_in(oauth::claim_at(claims, oidc.groups_claim));
  auto rights = rights_of(groups);
  const auto issued_at = claims["iat"].number().value_or(claims["exp"].number().value_or(0));
  auto& known = people_[id];
  known.forget_at = std::max(known.forget_at, *expires_at);
  if (!known.current || issued_at > known.issued_at) {
    const auto earlier = known.current;
    known.groups = std::move(groups);
    known.issued_at = issued_at;
    give_rights(
        known,
        {oauth::claim_at(claims, oidc.name_claim).string().value_or(subject), {}, true, true, id},
        rights);
    if (earlier && earlier->revoked) on_rights_ended_();
  } else if (rights != rights_of(known.groups)) {
    return error{errc::denied, "is from before a change of your groups"};
  }
  known.current->valid_until = std::max(known.current->valid_until, *expires_at);
  sweep_by(*expires_at);
  return verified_token{known.current, *expires_at, rights.has_value()};
}

void jwt_authenticator::sweep_by(milliseconds wall_time) {
  if (wall_time >= sweep_at_) return;
  sweep_at_ = wall_time;
  // Many people's tokens expire within one sweep, and a clock that is set cannot delay it for long.
  sweep_.set_in(std::clamp<milliseconds>(wall_time - transports::wall_time(),
                                         std::chrono::seconds{1}, std::chrono::hours{1}),
                [this] { sweep(); });
}

void jwt_authenticator::sweep() {
  sweep_at_ = milliseconds::max();
  const auto now = transports::wall_time();
  std::erase_if(verified_, [&](const auto& each) { return each.second.expires_at <= now; });
  on_rights_ended_();
  // A holder that a session still has must be there for its person's next token.
  std::erase_if(people_, [&](const auto& each) {
    return each.second.forget_at <= now && each.second.current.use_count() == 1;
  });
  for (const auto& [id, known] : people_)
    for (const auto when : {known.current->valid_until, known.forget_at})
      if (when > now) sweep_by(when);
}

}  // namespace troupe::serving
