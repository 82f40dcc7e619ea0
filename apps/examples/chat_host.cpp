// Gives a chat a tool of this program's own, and prints what happens.
// usage: example-chat_host claude|opencode PROMPT

#include <future>
#include <iostream>
#include <string>
#include <variant>

#include <troupe/troupe.hpp>

namespace {

void show(const troupe::chat& chat, const troupe::chat_message& message) {
  const auto* indent = message.parent_tool_use_id.empty() ? "" : "  ";
  if (const auto* said = std::get_if<troupe::assistant_message>(&message.body))
    for (const auto& block : said->content) {
      if (const auto* text = std::get_if<troupe::text_block>(&block))
        std::cout << indent << text->text << '\n';
      if (const auto* call = std::get_if<troupe::tool_use_block>(&block))
        std::cout << indent << "calls " << call->name << '\n';
    }
  // Nothing is allowed unless somebody says so.
  if (const auto* asked = std::get_if<troupe::chat_request>(&message.body))
    chat.answer(asked->id, {.allow = asked->tool_name == "mcp__shop__stock"});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return std::cerr << "usage: " << argv[0] << " claude|opencode PROMPT\n", 2;
  troupe::local_server shop{{.name = "shop"}};
  shop.add_tool({.name = "stock", .description = "Says what the shop has."},
                [](const troupe::request&) { return "12 apples"; });

  troupe::host host{troupe::load_config(".").value()};
  host.connect("shop", shop).get().value();
  const troupe::chats chats{host};
  const auto chat = chats.start({.engine = argv[1]}).get().value();

  std::promise<troupe::turn_result> ended;
  auto outcome = ended.get_future();
  const auto watching = chat.watch(
      [&](const troupe::chat_event& event) {
        show(chat, event.message);
        if (const auto* result = std::get_if<troupe::turn_result>(&event.message.body))
          ended.set_value(*result);
      },
      {.on_end = [&](const troupe::error& cause) {
        ended.set_value({.is_error = true, .errors = {cause.message}});
      }});
  chat.send({argv[2]}).get().value();

  const auto result = outcome.get();
  for (const auto& problem : result.errors) std::cerr << problem << '\n';
  std::cout << result.usage.output << " tokens\n";
  return result.is_error ? 1 : 0;
}
