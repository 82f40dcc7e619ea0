#include "services/web/preview/preview_tab.hpp"

#include "protocol/http/url.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"
#include "services/web/preview/page_scripts.hpp"

namespace troupe::web {
namespace {

constexpr std::size_t most_console_messages = 200;
constexpr std::size_t most_shown_text_bytes = 4000;

std::string short_text(protocol::json_view value) {
  return value.string().value_or(std::string{value.text()}).substr(0, most_shown_text_bytes);
}

/// A `Runtime.RemoteObject`, roughly as a browser's console prints it.
std::string console_text_of(protocol::json_view value) {
  const auto properties = value["preview"]["properties"];
  if (!properties.empty() && !value["subtype"].is("error")) {
    const bool is_list = value["subtype"].is("array");
    std::string inner;
    for (const auto& [index, each] : properties.elements())
      inner += (inner.empty() ? "" : ", ") + (is_list ? "" : short_text(each["name"]) + ": ") +
               short_text(each["value"]);
    return is_list ? '[' + inner + ']' : '{' + inner + '}';
  }
  for (const auto* key : {"value", "description"})
    if (!value[key].empty()) return short_text(value[key]);
  return short_text(value["type"]);
}

}  // namespace

preview_tab::preview_tab(transports::reactor& io, devtools_connection& devtools,
                         std::string target_id, std::string session_id, const std::string& encoder,
                         std::function<void()> on_change)
    : id(std::move(target_id)),
      session(std::move(session_id)),
      frames(io, devtools, session, encoder),
      devtools_(devtools),
      on_change_(std::move(on_change)) {
  for (const auto* method : {"Page.enable", "Runtime.enable", "Log.enable", "Inspector.enable"})
    devtools_.call(session, method);
  devtools_.call(session, "Emulation.setFocusEmulationEnabled", R"({"enabled":true})");
  // These run in a world of their own, which the page's scripts cannot see.
  for (const auto& [binding, script] : {std::pair{"troupeSelect", page_scripts::relay_select_lists},
                                        {"troupeTitle", page_scripts::report_title}}) {
    devtools_.call(session, "Runtime.addBinding",
                   protocol::object_writer{}
                       .string("name", binding)
                       .string("executionContextName", "troupe")
                       .str());
    devtools_.call(
        session, "Page.addScriptToEvaluateOnNewDocument",
        protocol::object_writer{}.string("source", script).string("worldName", "troupe").str());
  }
  resize(size_);
  devtools_.call(session, "Runtime.runIfWaitingForDebugger");
}

void preview_tab::on_target_info(protocol::json_view info) {
  url_ = short_text(info["url"]);
  on_change_();
}

void preview_tab::on_event(const std::string& method, protocol::json_view params) {
  if (method == "Page.screencastFrame") return frames.on_frame(params);
  if (method == "Runtime.consoleAPICalled") {
    std::string text;
    for (const auto& [index, each] : params["args"].elements())
      text += (text.empty() ? "" : " ") + console_text_of(each);
    log(short_text(params["type"]), text);
  } else if (method == "Runtime.exceptionThrown") {
    log("error", "Uncaught " + console_text_of(params["exceptionDetails"]["exception"]));
  } else if (method == "Log.entryAdded") {
    const auto entry = params["entry"];
    log(short_text(entry["level"]), short_text(entry["text"]) + ' ' + short_text(entry["url"]));
  } else if (method == "Inspector.targetCrashed") {
    const error crash{errc::connection_lost, "the page has crashed; reload it",
                      delivery::may_have_run};
    log("error", crash.message);
    devtools_.fail_calls(session, crash);
  } else if (method == "Page.javascriptDialogOpening") {
    open_dialog(protocol::object_writer{}
                    .string("type", short_text(params["type"]))
                    .string("message", short_text(params["message"]))
                    .string("text", short_text(params["defaultPrompt"]))
                    .str(),
                true);
  } else if (method == "Runtime.bindingCalled" && params["name"].is("troupeTitle")) {
    title_ = short_text(params["payload"]);
    on_change_();
  } else if (method == "Runtime.bindingCalled") {
    if (const auto options = json_text::parse(params["payload"].string().value_or("")))
      open_dialog(
          protocol::object_writer{}.string("type", "select").raw("options", options->text()).str(),
          false);
  } else if (method == "Page.frameNavigated" && params["frame"]["id"].is(id)) {
    if (params["type"].is("Navigation")) title_.clear();
  } else if (method == "Page.javascriptDialogClosed") {
    open_dialog({}, false);
  } else if (method.ends_with("Loading") && params["frameId"].is(id)) {
    is_loading_ = method == "Page.frameStartedLoading";
    on_change_();
    if (is_loading_) return;
    frames.refresh();
    // A tab's calls fail before it ends.
    devtools_.call(session, "Target.getTargetInfo", "{}", [this](const result<json_text>& found) {
      if (!found) return;
      const auto info = protocol::json_view{*found}["targetInfo"];
      if (title_.empty() && !info["url"].is("about:blank")) title_ = short_text(info["title"]);
      on_target_info(info);
    });
  }
}

void preview_tab::open_dialog(std::string json, bool blocks) {
  dialog_ = std::move(json);
  is_blocked_ = blocks;
  if (blocks) devtools_.fail_calls(session, dialog_error());
  on_change_();
}

error preview_tab::dialog_error() const {
  return {errc::usage, "the page waits for an answer to its dialog: " + dialog_};
}

void preview_tab::answer_dialog(bool accepts, const std::string& text, reply_handler done) {
  if (dialog_.empty()) return done(error{errc::usage, "no dialog is open"});
  const bool was_blocked = is_blocked_;
  open_dialog({}, false);
  if (was_blocked)
    return call(
        "Page.handleJavaScriptDialog",
        protocol::object_writer{}.boolean("accept", accepts).string("promptText", text).str(),
        std::move(done));
  evaluate(accepts ? javascript_call(page_scripts::choose_option, {protocol::json_string(text)})
                   : "null",
           std::move(done));
}

void preview_tab::call(std::string_view method, const std::string& params, reply_handler done) {
  if (!is_blocked_) return devtools_.call(session, method, params, std::move(done));
  if (done) done(dialog_error());
}

void preview_tab::evaluate(const std::string& expression, reply_handler done) {
  if (is_blocked_) return done(dialog_error());
  devtools_.evaluate(session, expression, std::move(done));
}

void preview_tab::navigate(std::string address, const reply_handler& done) {
  address = protocol::trim(address);
  if (address.find("://") == std::string::npos) {
    const auto host = address.substr(0, address.find('/'));
    address.insert(0, host.find(':') != std::string::npos || protocol::is_loopback(host)
                          ? "http://"
                          : "https://");
  }
  if (const auto lower = protocol::lower_case(address);
      !lower.starts_with("http://") && !lower.starts_with("https://"))
    return done(error{errc::usage, "the preview opens only HTTP and HTTPS addresses"});
  call("Page.navigate", protocol::object_writer{}.string("url", address).str(),
       [done, address](const result<json_text>& answer) {
         const auto failure = answer ? short_text(protocol::json_view{*answer}["errorText"]) : "";
         if (failure.empty()) return done(answer);
         done(error{errc::server_error,
                    protocol::escape_line(address) + " cannot be opened: " + failure});
       });
}

void preview_tab::resize(viewport size) {
  if (std::min(size.width, size.height) < 200 || std::max(size.width, size.height) > 2560)
    refuse(errc::usage, "each side of the viewport is from 200 to 2560 pixels");
  size_ = size;
  devtools_.call(session, "Emulation.setDeviceMetricsOverride",
                 protocol::object_writer{}
                     .count("width", size.width)
                     .count("height", size.height)
                     .count("deviceScaleFactor", 1)
                     .boolean("mobile", size.is_mobile)
                     .str());
  frames.refresh();
  on_change_();
}

void preview_tab::log(std::string_view level, std::string_view text) {
  console_.push_back(protocol::object_writer{}
                         .string("level", level)
                         .string("text", text.substr(0, most_shown_text_bytes))
                         .str());
  if (console_.size() > most_console_messages) console_.pop_front();
  on_change_();
}

void preview_tab::clear_console() {
  console_.clear();
  on_change_();
}

std::string preview_tab::console_json() const {
  return protocol::array_of(console_, std::identity{});
}

std::string preview_tab::json() const {
  return protocol::object_writer{}
      .string("id", id)
      .string("url", url_)
      .string("title", title_.empty() && url_ != "about:blank" ? url_ : title_)
      .boolean("isLoading", is_loading_)
      .count("width", size_.width)
      .count("height", size_.height)
      .boolean("isMobile", size_.is_mobile)
      .raw("dialog", dialog_)
      .str();
}

}  // namespace troupe::web
