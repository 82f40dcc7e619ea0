#pragma once

// Tools and results in the formats of the model providers. These functions do no I/O, so the host
// sends the requests. An agent's loop, in any of the formats:
//
//     for (;;) {
//       const auto tools = agent.tools();
//       const json response = ask_model(messages, tool_definitions(api, tools));
//       auto turn = read_turn(api, response, tools).value();
//       for (auto& call : turn.calls) call.outcome = agent.call(call.name, call.arguments).get();
//       append_turn(messages, turn);
//       if (turn.calls.empty()) return turn.text;
//     }

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <troupe/result.hpp>
#include <troupe/tool.hpp>

namespace troupe {

/// Anthropic's Messages, OpenAI's Chat Completions and Responses, and Gemini's `generateContent`.
enum class model_api : std::uint8_t { anthropic, openai_chat, openai_responses, gemini };

/// A tool call that a model asks for.
struct model_call {
  /// The provider's id. Gemini may give none.
  std::string id;
  /// These two are ready for `scope::call`: what `tool_definitions` renamed has its own name again.
  std::string name;
  json_text arguments;
  /// Why the call must not run, as when its arguments are not JSON; usually empty. `arguments` is
  /// then a string, which `scope::call` refuses, and the model is told this in place of `outcome`.
  std::string problem;
  /// For the host to set.
  result<tool_result> outcome = error{errc::cancelled, "the host did not make this call", {}, {}};
  /// The name as the model wrote it, which its result must repeat.
  std::string written_name;
};

/// One response of a model.
struct model_turn {
  model_api api = model_api::anthropic;
  /// What the model said or why it refused, without its reasoning.
  std::string text;
  std::vector<model_call> calls;
  /// The provider's own word, such as `end_turn`, `length` or `SAFETY`.
  std::string stop_reason;
  /// The response as the next request must repeat it, reasoning and signatures included.
  std::vector<json_text> messages;
};

/// How much of each call's outcome a model gets. It is told what was left out.
struct result_limits {
  /// Longer text is cut between two characters.
  std::size_t text_bytes = 100'000;
  /// Zero suits a model that takes no images.
  std::size_t images = 8;
  /// For each image, in base64. The default is the most that Anthropic takes.
  std::size_t image_bytes = std::size_t{5} << 20;
};

/// The `tools` of a request. Schemas and names that the provider would refuse are repaired.
json tool_definitions(model_api api, const std::vector<tool>& tools);

/// Reads a whole response, not a stream's event, to a request that offered `tools`. Fails with
/// `server_error` if it is the provider's error, or not a response of that API.
result<model_turn> read_turn(model_api api, const json& response, const std::vector<tool>& tools);

/// Appends the model's messages, and then those with its calls' outcomes, to `messages`: the array
/// that a request has as its `messages`, `input` or `contents`. A failed call's message says
/// whether it may have run.
void append_turn(json& messages, const model_turn& turn, const result_limits& limits = {});

}  // namespace troupe
