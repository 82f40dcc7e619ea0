#pragma once

#include <memory>

#include <troupe/chat_engine.hpp>

#include "services/web/web_service.hpp"

namespace troupe::cli {

/// Makes the demo's project and home beside the store, unless they are there, and points `asked` at
/// them.
result<void> prepare_demo(troupe::web::open_request& asked);

/// Whether those variables are the demo's, and `project` is its project.
bool is_demo_project(const std::string& project, const string_map& environment);

/// The line of the demo's `cart.js` that its engine corrects, and what it makes of it.
constexpr std::string_view demo_bug = "  return items.reduce((sum, item) => sum + item.price, 0);";
constexpr std::string_view demo_fix =
    "  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);";

/// An engine with no model, which follows a script and says so. It works only in the demo's
/// project.
std::shared_ptr<chat_engine> make_demo_engine();

}  // namespace troupe::cli
