// The preview. Viewers watch it, and members use it.

#include "services/daemon/runtime_access.hpp"
#include "services/web/operations/operations.hpp"
#include "services/web/preview/page_scripts.hpp"
#include "services/web/preview/preview_browser.hpp"

namespace troupe::web {
namespace {

preview_browser& browser_of(web_context& web, const project_context& project) {
  auto& browser = web.previews[project.path];
  if (!browser) {
    browser = std::make_shared<preview_browser>(web, project.path);
    services::offer_to_chats(web.setup.owner, web.setup.chats, project.path,
                             make_preview_server(web, *browser));
  }
  browser->environment = project.environment;
  return *browser;
}

preview_browser& open_browser_of(web_context& web, const page_request& asked) {
  const auto found = web.previews.find(asked.project.path);
  if (found == web.previews.end()) refuse(errc::usage, "no tab is open");
  return *found->second;
}

preview_tab::reply_handler relay_to(const request_ptr& asked) {
  return [asked](const result<json_text>& answer) {
    answer ? asked->reply(std::string{answer->text()}) : asked->fail(answer.error());
  };
}

/// A row for the function `Run` of the request's tab.
template <class Run>
operation tab_row(role least, Run /*run*/) {
  return {least, operation::subject::project, [](web_context& web, const request_ptr& asked) {
            Run{}(open_browser_of(web, *asked).tab(asked->text("tab")), asked);
          }};
}

void describe_preview(web_context& web, const request_ptr& asked) {
  const auto found = web.previews.find(asked->project.path);
  auto about = found != web.previews.end() ? found->second->describe() : protocol::object_writer{};
  asked->reply(
      about.boolean("hasChromium", !find_chromium(asked->project.environment).empty()).str());
}

void open_preview_tab(web_context& web, const request_ptr& asked) {
  browser_of(web, asked->project).open_tab([asked](const result<preview_tab*>& opened) {
    opened ? asked->reply(protocol::object_writer{}.string("id", (*opened)->id).str())
           : asked->fail(opened.error());
  });
}

void forward_input(preview_tab& tab, const request_ptr& asked) {
  static const std::map<std::string, const char*> methods{{"mouse", "Input.dispatchMouseEvent"},
                                                          {"key", "Input.dispatchKeyEvent"},
                                                          {"text", "Input.insertText"}};
  const auto method = methods.find(asked->text("kind"));
  if (method == methods.end()) refuse(errc::usage, "input is of the kind mouse, key or text");
  tab.call(method->second, std::string{asked->json("event").text()}, {});
  asked->reply();
}

void evaluate_in_console(preview_tab& tab, const request_ptr& asked) {
  const auto expression = asked->text("expression");
  tab.log("input", expression);
  // A tab's calls fail before it ends.
  tab.evaluate(expression, [&tab, asked](const result<json_text>& value) {
    tab.log(value ? "result" : "error", value ? value->text() : value.error().message);
    asked->reply();
  });
}

}  // namespace

void offer_preview_to_chats(web_context& web, const project_context& project) {
  if (!project.is_demo && !find_chromium(project.environment).empty()) browser_of(web, project);
}

void add_preview_operations(operation_table& table) {
  using enum operation::subject;
  using request = const request_ptr&;
  table["preview.tabs"] = {role::viewer, project, describe_preview};
  table["preview.frame"] =
      tab_row(role::viewer, [](preview_tab& tab, request asked) { tab.frames.read(asked); });
  table["preview.open"] = {role::member, project, open_preview_tab};
  table["preview.choose"] = {role::member, project, [](web_context& web, request asked) {
                               auto& browser = open_browser_of(web, *asked);
                               browser.make_current(browser.tab(asked->text("tab")));
                               asked->reply();
                             }};
  table["preview.close"] = {role::member, project, [](web_context& web, request asked) {
                              auto& browser = open_browser_of(web, *asked);
                              browser.close_tab(browser.tab(asked->text("tab")).id);
                              asked->reply();
                            }};
  table["preview.navigate"] = tab_row(role::member, [](preview_tab& tab, request asked) {
    tab.navigate(asked->text("url"), relay_to(asked));
  });
  table["preview.go"] = tab_row(role::member, [](preview_tab& tab, request asked) {
    const auto where = asked->text("where");
    if (where == "reload") return tab.call("Page.reload", "{}", relay_to(asked));
    tab.evaluate(where == "back" ? "history.back()" : "history.forward()", relay_to(asked));
  });
  table["preview.resize"] = tab_row(role::member, [](preview_tab& tab, request asked) {
    tab.resize({asked->number("width"), asked->number("height"), asked->flag("isMobile")});
    asked->reply();
  });
  table["preview.input"] =
      tab_row(role::member, [](preview_tab& tab, request asked) { forward_input(tab, asked); });
  table["preview.answer"] = tab_row(role::member, [](preview_tab& tab, request asked) {
    tab.answer_dialog(asked->flag("accepts"), asked->text("text"), relay_to(asked));
  });
  table["preview.pick"] = tab_row(role::member, [](preview_tab& tab, request asked) {
    tab.evaluate(
        javascript_call(page_scripts::describe_element_at,
                        {std::string{page_scripts::selector_of}, std::to_string(asked->number("x")),
                         std::to_string(asked->number("y"))}),
        relay_to(asked));
  });
  table["preview.console"] = tab_row(
      role::member, [](preview_tab& tab, request asked) { asked->reply(tab.console_json()); });
  table["preview.evaluate"] = tab_row(
      role::member, [](preview_tab& tab, request asked) { evaluate_in_console(tab, asked); });
  table["preview.clearConsole"] = tab_row(role::member, [](preview_tab& tab, request asked) {
    tab.clear_console();
    asked->reply();
  });
}

}  // namespace troupe::web
