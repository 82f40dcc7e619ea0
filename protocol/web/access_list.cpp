#include "protocol/web/access_list.hpp"

#include <algorithm>
#include <array>

#include "protocol/json/array.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"

namespace troupe::web {
namespace {

constexpr std::array role_names{"viewer", "member", "owner"};
constexpr std::size_t most_people = 200;
constexpr std::size_t most_name_bytes = 64;
/// Of links, and of browsers.
constexpr std::ptrdiff_t most_grants_each = 32;

}  // namespace

std::string_view name_of(role rank) {
  return role_names.at(static_cast<std::size_t>(rank));
}

result<role> role_named(std::string_view name) {
  if (const auto* found = std::ranges::find(role_names, name); found != role_names.end())
    return static_cast<role>(found - role_names.begin());
  return error{errc::usage, "a role is viewer or member"};
}

access_list::access_list(protocol::json_view saved) {
  const auto text = [](protocol::json_view value) { return value.string().value_or(""); };
  for (const auto& [index, each] : saved["people"].elements()) {
    if (each["id"].is(owner_id))
      people_.front().name = text(each["name"]);
    else
      people_.push_back({text(each["id"]), text(each["name"]),
                         each["role"].is("member") ? role::member : role::viewer,
                         text(each["project"])});
  }
  for (const auto& [name, grants] : {std::pair{"links", &links_}, {"browsers", &browsers_}})
    for (const auto& [index, each] : saved[name].elements())
      if (find(text(each["person"])) != nullptr)
        grants->push_back({text(each["key"]), text(each["person"]),
                           milliseconds{each["expiresMs"].integer().value_or(0)}});
}

std::string access_list::json() const {
  using protocol::object_writer;
  const auto write_person = [](const person& each) {
    return object_writer{}
        .string("id", each.id)
        .string("name", each.name)
        .string("role", name_of(each.rank))
        .string("project", each.project)
        .str();
  };
  const auto write_grant = [](const grant& each) {
    return object_writer{}
        .string("key", each.key)
        .string("person", each.person_id)
        .integer("expiresMs", each.expires.count())
        .str();
  };
  return object_writer{}
      .raw("people", protocol::array_of(people_, write_person))
      .raw("links", protocol::array_of(links_, write_grant))
      .raw("browsers", protocol::array_of(browsers_, write_grant))
      .str();
}

const person* access_list::find(std::string_view id) const {
  const auto found = std::ranges::find(people_, id, &person::id);
  return found != people_.end() ? &*found : nullptr;
}

void access_list::name_owner(const std::string& name) {
  const auto has_name = [&](const person& each) {
    return protocol::equals_ignoring_case(each.name, name);
  };
  if (!name.empty() && std::ranges::none_of(people_, has_name)) people_.front().name = name;
}

result<std::string> access_list::admit(person wanted) {
  wanted.name = protocol::trim(wanted.name);
  if (wanted.name.empty() || wanted.name.size() > most_name_bytes ||
      protocol::escape_line(wanted.name) != wanted.name)
    return error{errc::usage, "a name is one line, of 1 to 64 bytes"};
  for (const auto& known : people_) {
    if (!protocol::equals_ignoring_case(known.name, wanted.name)) continue;
    if (known.rank == wanted.rank && known.project == wanted.project) return known.id;
    return error{errc::usage, known.name + " is here already, with other rights; choose another " +
                                  "name, or remove that person first"};
  }
  if (wanted.rank == role::owner) return error{errc::usage, "a workspace has one owner"};
  if (people_.size() >= most_people)
    return error{errc::limit, "a workspace has at most " + std::to_string(most_people) + " people"};
  return people_.emplace_back(std::move(wanted)).id;
}

result<void> access_list::remove(std::string_view id) {
  if (id == owner_id) return error{errc::usage, "the owner cannot be removed"};
  log_out_others(id, {});
  std::erase_if(people_, [&](const person& each) { return each.id == id; });
  return {};
}

void access_list::add_grant(std::vector<grant>& grants, grant added) {
  std::erase_if(grants, [&](const grant& each) { return each.key == added.key; });
  if (std::ranges::count(grants, added.person_id, &grant::person_id) >= most_grants_each)
    grants.erase(std::ranges::find(grants, added.person_id, &grant::person_id));
  grants.push_back(std::move(added));
}

void access_list::add_link(std::string_view secret, const std::string& person_id,
                           milliseconds expires) {
  add_grant(links_, {protocol::sha256_hex(secret), person_id, expires});
}

const person* access_list::holder_of_link(std::string_view secret, milliseconds now) const {
  const auto found = std::ranges::find(links_, protocol::sha256_hex(secret), &grant::key);
  return found != links_.end() && found->expires > now ? find(found->person_id) : nullptr;
}

milliseconds access_list::invited_until(std::string_view person_id, milliseconds now) const {
  milliseconds last{0};
  for (const auto& each : links_)
    if (each.person_id == person_id && each.expires > now) last = std::max(last, each.expires);
  return last;
}

auto access_list::log_in(const std::string& key, std::string_view link, milliseconds now)
    -> result<login> {
  for (auto* grants : {&links_, &browsers_})
    std::erase_if(*grants, [&](const grant& each) { return each.expires <= now; });
  const auto browser = std::ranges::find(browsers_, key, &grant::key);
  const auto* known = browser != browsers_.end() ? find(browser->person_id) : nullptr;
  const auto* invited = holder_of_link(link, now);
  // An owner who tries an invitation must neither spend it nor lose their own login.
  const bool takes_link =
      invited != nullptr && (known == nullptr || known == invited || invited->rank > known->rank ||
                             (invited->rank == known->rank && !known->project.empty()));
  if (!takes_link && known == nullptr)
    return error{errc::needs_auth, link.empty() ? "this browser is not logged in"
                                                : "this link has been used or has expired"};
  const auto expires = now + login_lifetime;
  login made{takes_link ? *invited : *known};
  if (!takes_link && invited != nullptr) made.link_left_for = invited->name;
  made.is_change = takes_link || expires - browser->expires > std::chrono::days{1};
  if (takes_link) links_.erase(std::ranges::find(links_, protocol::sha256_hex(link), &grant::key));
  if (made.is_change) add_grant(browsers_, {key, made.who.id, expires});
  return made;
}

bool access_list::has_browser(std::string_view key, std::string_view person_id) const {
  const auto found = std::ranges::find(browsers_, key, &grant::key);
  return found != browsers_.end() && found->person_id == person_id;
}

std::size_t access_list::count_browsers(std::string_view person_id) const {
  return static_cast<std::size_t>(std::ranges::count(browsers_, person_id, &grant::person_id));
}

void access_list::log_out(std::string_view key) {
  std::erase_if(browsers_, [&](const grant& each) { return each.key == key; });
}

void access_list::log_out_others(std::string_view person_id, std::string_view key) {
  for (auto* grants : {&links_, &browsers_})
    std::erase_if(
        *grants, [&](const grant& each) { return each.person_id == person_id && each.key != key; });
}

}  // namespace troupe::web
