#include "tests/chat_protocol/opencode_events.hpp"

#include <algorithm>

#include "protocol/chat/opencode/turn.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::test {
namespace {

using protocol::json_view;
using protocol::string_of;

/// Objects by id, in the order of their first appearance.
struct latest_objects {
  std::vector<std::pair<std::string, json_view>> items;

  void put(json_view object) {
    auto id = string_of(object["id"]);
    const auto known = std::ranges::find(items, id, &decltype(items)::value_type::first);
    if (known != items.end())
      known->second = object;
    else
      items.emplace_back(std::move(id), object);
  }

  std::string array() const {
    std::string out;
    for (const auto& item : items) out.append(out.empty() ? "" : ",").append(item.second.text());
    return '[' + out + ']';
  }
};

}  // namespace

json_text loose(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return json_text::parse(std::move(text)).value();
}

json_text session_events::event(const std::string& type, const std::string& fields) const {
  return loose("{'type':'" + type + "','properties':{'sessionID':'" + id + "'," + fields + "}}");
}

json_text session_events::created(const std::string& parent) const {
  return event("session.created", "'info':{'id':'" + id + "','parentID':'" + parent + "'}");
}

json_text session_events::status(const std::string& type) const {
  return event("session.status", "'status':{'type':'" + type + "'}");
}

json_text session_events::error(const std::string& message) const {
  return event("session.error", "'error':{'name':'APIError','data':{'message':'" + message + "'}}");
}

json_text session_events::prompt(const std::string& message, int time) const {
  return event("message.updated", "'info':{'id':'" + message +
                                      "','role':'user','time':{'created':" + std::to_string(time) +
                                      "}}");
}

json_text session_events::reply_begins(const std::string& message, int time) const {
  return event("message.updated",
               "'info':{'id':'" + message + "','role':'assistant','providerID':'p'," +
                   "'modelID':'maker/m','time':{'created':" + std::to_string(time) + "}}");
}

json_text session_events::reply_ends(const std::string& message, int time,
                                     const std::string& finish) const {
  return event("message.updated",
               "'info':{'id':'" + message + "','role':'assistant','finish':'" + finish +
                   "','cost':0.5,'tokens':{'input':10,'output':1},'time':{'created':" +
                   std::to_string(time) + ",'completed':" + std::to_string(time + 1) + "}}");
}

json_text session_events::part(const std::string& message, const std::string& part,
                               const std::string& fields) const {
  return event("message.part.updated",
               "'part':{'id':'" + part + "','messageID':'" + message + "'," + fields + '}');
}

event_list session_events::prose(const std::string& message, const std::string& part_id,
                                 const std::string& type, const std::string& text) const {
  const auto delta = [&](const std::string& piece) {
    return event("message.part.delta", "'messageID':'" + message + "','partID':'" + part_id +
                                           "','field':'text','delta':'" + piece + "'");
  };
  const auto head = "'type':'" + type + "','text':'";
  return {part(message, part_id, head + "','time':{'start':1}"), delta(text.substr(0, 2)),
          delta(text.substr(2)),
          part(message, part_id, head + text + "','time':{'start':1,'end':2}")};
}

json_text session_events::tool(const std::string& message, const std::string& call,
                               const std::string& name, const std::string& state_fields) const {
  return part(
      message, message + call,
      "'type':'tool','tool':'" + name + "','callID':'" + call + "','state':{" + state_fields + '}');
}

json_text session_events::permission(const std::string& message, const std::string& call) const {
  return event("permission.asked", "'id':'per_" + call + "','permission':'bash','tool':{" +
                                       "'messageID':'" + message + "','callID':'" + call + "'}");
}

protocol::opencode_snapshot snapshot_after(const event_list& events,
                                           const protocol::opencode_normaliser& asker) {
  std::map<std::string, latest_objects> messages;
  std::map<std::string, latest_objects> parts;
  std::map<std::string, latest_objects> requests;
  std::map<std::string, json_view> statuses;
  for (const json_view event : events) {
    const auto type = string_of(event["type"]);
    const auto properties = event["properties"];
    const auto session = protocol::opencode::session_of(properties);
    auto& alike = requests[type.substr(0, type.find('.'))];
    if (type == "message.updated") messages[session].put(properties["info"]);
    if (type == "message.part.updated")
      parts[string_of(properties["part"]["messageID"])].put(properties["part"]);
    if (type == "session.status") statuses[session] = properties["status"];
    if (type.ends_with(".asked")) alike.put(properties);
    if (type.ends_with(".replied"))
      std::erase_if(alike.items,
                    [&](auto& item) { return properties["requestID"].is(item.first); });
  }
  protocol::object_writer at_work;
  for (const auto& [session, status] : statuses)
    if (!status["type"].is("idle")) at_work.raw(session, status.text());
  protocol::opencode_snapshot snapshot{
      .status = at_work.finish(),
      .permissions = protocol::unchecked_json(requests["permission"].array()),
      .questions = protocol::unchecked_json(requests["question"].array())};
  for (auto due = asker.missing_from(snapshot); !due.empty(); due = asker.missing_from(snapshot)) {
    std::string list;
    for (const auto& [id, info] : messages[due.front()].items)
      list.append(list.empty() ? "" : ",")
          .append(protocol::object_writer{}
                      .raw("info", info.text())
                      .raw("parts", parts[id].array())
                      .str());
    snapshot.messages[due.front()] = protocol::unchecked_json('[' + list + ']');
  }
  return snapshot;
}

chat_messages feed(protocol::opencode_normaliser& normaliser, const event_list& events) {
  chat_messages out;
  for (const auto& event : events) out += normaliser.on(event);
  return out;
}

}  // namespace troupe::test
