// The tools with which an agent uses the preview. Each runs on a thread of its own, and waits there
// for each step on the workspace's reactor.

#include <future>

#include "protocol/text/base64.hpp"
#include "services/web/preview/page_scripts.hpp"
#include "services/web/preview/preview_browser.hpp"
#include "services/web/web_context.hpp"

namespace troupe::web {
namespace {

using protocol::object_writer;
using step_handler = preview_tab::reply_handler;

/// One call of a tool. Its functions throw `bad_result`.
struct preview_tool_call {
  protocol::json_view operator[](std::string_view key) const {
    return protocol::json_view{arguments}[key];
  }
  std::string text(std::string_view key) const { return (*this)[key].string().value_or(""); }

  json_text in_browser(std::function<void(preview_browser&, const step_handler&)> step) const {
    const auto outcome = std::make_shared<std::promise<result<json_text>>>();
    auto awaited = outcome->get_future();
    const bool is_posted = gate->post([outcome, step = std::move(step), own = browser] {
      try {
        step(*own, [outcome](const result<json_text>& answer) { outcome->set_value(answer); });
      } catch (const bad_result& refusal) {
        outcome->set_value(refusal.error());
      }
    });
    if (!is_posted) refuse(errc::cancelled, "the daemon is stopping");
    if (awaited.wait_for(std::chrono::seconds{30}) == std::future_status::timeout)
      refuse(errc::timeout, "the page has not answered for 30 s");
    return awaited.get().value();
  }

  json_text in_tab(std::function<void(preview_tab&, const step_handler&)> step) const {
    return in_browser(
        [id = tab, step = std::move(step)](preview_browser& own, const step_handler& done) {
          own.make_current(own.tab(id));
          step(own.tab(id), done);
        });
  }

  json_text send(const char* method, std::string params) const {
    return in_tab([method, params = std::move(params)](preview_tab& own, const step_handler& done) {
      own.call(method, params, done);
    });
  }

  json_text evaluate(std::string expression) const {
    return in_tab([expression = std::move(expression)](preview_tab& own, const step_handler& done) {
      own.evaluate(expression, done);
    });
  }

  /// Waits for what an action has set off, and describes the tab.
  reply settled() const {
    // A navigation or a dialog ends the wait with a failure.
    in_tab([](preview_tab& own, const step_handler& done) {
      own.evaluate(std::string{page_scripts::await_load},
                   [done](const auto&) { done(json_text{}); });
    });
    return std::string{in_tab([](preview_tab& own, const step_handler& done) {
                         done(protocol::unchecked_json(own.json()));
                       }).text()};
  }

  void click(const std::string& selector) const {
    const auto centre = selector.empty()
                            ? arguments
                            : evaluate(javascript_call(page_scripts::locate_element,
                                                       {protocol::json_string(selector)}));
    const protocol::json_view point{centre};
    if (point["x"].empty() || point["y"].empty())
      refuse(errc::usage, "give a selector, or x and y");
    for (const std::string_view type : {"mouseMoved", "mousePressed", "mouseReleased"})
      send("Input.dispatchMouseEvent", object_writer{}
                                           .string("type", type)
                                           .raw("x", point["x"].text())
                                           .raw("y", point["y"].text())
                                           .string("button", type == "mouseMoved" ? "none" : "left")
                                           .count("clickCount", 1)
                                           .str());
  }

  std::shared_ptr<transports::closable_executor> gate;
  preview_browser* browser;
  json_text arguments;
  /// Empty for the current one.
  std::string tab = text("tab");
};

reply open_address(preview_tool_call& call) {
  if (call.tab.empty())
    call.tab =
        protocol::json_view{call.in_browser([is_new = call["newTab"].is_true()](
                                                preview_browser& own, const step_handler& done) {
          const auto give_id = [done](const result<preview_tab*>& opened) {
            opened ? done(protocol::unchecked_json(protocol::json_string((*opened)->id)))
                   : done(opened.error());
          };
          is_new || !own.has_tabs() ? own.open_tab(give_id) : give_id(&own.tab({}));
        })}.string()
            .value_or("");
  call.in_tab([url = call.text("url")](preview_tab& own, const step_handler& done) {
    own.navigate(url, done);
  });
  return call.settled();
}

reply type_text(preview_tool_call& call) {
  static const std::map<std::string, int> key_codes{
      {"Backspace", 8}, {"Tab", 9},        {"Enter", 13},   {"Escape", 27},     {"PageUp", 33},
      {"PageDown", 34}, {"ArrowLeft", 37}, {"ArrowUp", 38}, {"ArrowRight", 39}, {"ArrowDown", 40}};
  if (!call.text("selector").empty()) call.click(call.text("selector"));
  if (!call.text("text").empty())
    call.send("Input.insertText", object_writer{}.string("text", call.text("text")).str());
  if (const auto key = call.text("key"); !key.empty())
    for (const auto* type : {"keyDown", "keyUp"})
      call.send("Input.dispatchKeyEvent", object_writer{}
                                              .string("type", type)
                                              .string("key", key)
                                              .string("code", key)
                                              .string("text", key == "Enter" ? "\r" : "")
                                              .integer("windowsVirtualKeyCode", key_codes.at(key))
                                              .str());
  return call.settled();
}

struct preview_tool {
  const char* name;
  const char* description;
  /// The schema's properties besides `tab`, each with a comma after it.
  std::string properties;
  const char* required;
  bool is_read_only;
  reply (*run)(preview_tool_call&);
};

std::vector<preview_tool> preview_tools() {
  using call = preview_tool_call&;
  using then = const step_handler&;
  return {
      {"open", "Opens an HTTP address in the browser that the user watches.",
       R"("url":{"type":"string"},"newTab":{"type":"boolean"},)", R"("url")", false, open_address},
      {"tabs", "Lists the tabs. The other tools use the current one unless they get a `tab`.", "",
       "", true,
       [](call asked) -> reply {
         return std::string{
             asked
                 .in_browser([](preview_browser& own, then done) { done(own.describe().finish()); })
                 .text()};
       }},
      {"close", "Closes a tab.", "", "", false,
       [](call asked) -> reply {
         asked.in_browser([id = asked.tab](preview_browser& own, then done) {
           own.close_tab(own.tab(id).id);
           done(json_text{});
         });
         return "Closed.";
       }},
      {"read", "Gives the page's text, and its controls with their CSS selectors.", "", "", true,
       [](call asked) -> reply {
         return protocol::json_view{
             asked.evaluate(javascript_call(page_scripts::outline_page,
                                            {std::string{page_scripts::selector_of}}))}
             .string()
             .value_or("");
       }},
      {"screenshot", "Gives a picture of the viewport.", "", "", true,
       [](call asked) -> reply {
         const auto taken = asked.send("Page.captureScreenshot", R"({"format":"jpeg"})");
         return reply::binary(
             protocol::from_base64(protocol::json_view{taken}["data"].string().value_or(""))
                 .value_or(""),
             "image/jpeg");
       }},
      {"click",
       "Scrolls to the one element that a CSS selector finds and clicks it, or clicks a point.",
       R"("selector":{"type":"string"},"x":{"type":"number"},"y":{"type":"number"},)", "", false,
       [](call asked) {
         asked.click(asked.text("selector"));
         return asked.settled();
       }},
      {"type", "Clicks `selector`, types `text` and presses `key`. Each is optional.",
       R"("selector":{"type":"string"},"text":{"type":"string"},"key":{"enum":["Enter","Tab","Escape","Backspace","PageUp","PageDown","ArrowLeft","ArrowUp","ArrowRight","ArrowDown"]},)",
       "", false, type_text},
      {"evaluate", "Runs a JavaScript expression in the page, and gives its value.",
       R"("expression":{"type":"string"},)", R"("expression")", false,
       [](call asked) -> reply {
         return std::string{asked.evaluate(asked.text("expression")).text()};
       }},
      {"console", "Gives the page's last console messages and errors.", "", "", true,
       [](call asked) -> reply {
         return std::string{asked
                                .in_tab([](preview_tab& own, then done) {
                                  done(protocol::unchecked_json(own.console_json()));
                                })
                                .text()};
       }},
      {"resize", "Sets the viewport.",
       R"("width":{"type":"integer"},"height":{"type":"integer"},"mobile":{"type":"boolean"},)",
       R"("width","height")", false,
       [](call asked) {
         const auto side = [&](const char* key) {
           return static_cast<std::uint64_t>(asked[key].integer().value_or(0));
         };
         asked.in_tab([size = preview_tab::viewport{side("width"), side("height"),
                                                    asked["mobile"].is_true()}](preview_tab& own,
                                                                                then done) {
           own.resize(size);
           done(json_text{});
         });
         return asked.settled();
       }},
      {"dialog", "Answers the page's dialog. For a select list, `text` is the option's label.",
       R"("accept":{"type":"boolean"},"text":{"type":"string"},)", R"("accept")", false,
       [](call asked) {
         asked.in_tab([accepts = asked["accept"].is_true(), text = asked.text("text")](
                          preview_tab& own, then done) { own.answer_dialog(accepts, text, done); });
         return asked.settled();
       }}};
}

}  // namespace

local_server make_preview_server(web_context& web, preview_browser& browser) {
  local_server server{{.name = "preview"}};
  for (const auto& tool : preview_tools())
    server.add_tool(
        {.name = tool.name,
         .description = tool.description,
         .input_schema = R"({"type":"object","properties":{)" + tool.properties +
                         R"("tab":{"type":"string"}},"required":[)" + tool.required + "]}",
         .read_only = tool.is_read_only},
        [gate = web.gate, &browser, run = tool.run](const request& asked) {
          try {
            preview_tool_call call{gate, &browser, asked.raw_arguments()};
            return run(call);
          } catch (const bad_result& refusal) {
            return reply::failure(refusal.error().message);
          }
        });
  return server;
}

}  // namespace troupe::web
