#pragma once

#include <span>

#include <troupe/chat.hpp>

namespace troupe::protocol {

/// The rule that allows this request again. Requires a scope other than `nothing`.
permission_rule rule_for(const chat_request& request, remember_scope scope);

/// Questions and plans always need a person.
bool can_be_remembered(const chat_request& request);

/// Returns null if no rule allows the request.
const permission_rule* find_rule(std::span<const permission_rule> rules,
                                 const chat_request& request);

}  // namespace troupe::protocol
