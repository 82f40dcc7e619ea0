/** The variables of tests/engines/offline_engines.cpp. */
export function offlineEngines(modelUrl) {
  const provider = {
    npm: "@ai-sdk/anthropic",
    options: { baseURL: `${modelUrl}/v1`, apiKey: "made-up" },
    models: { m1: { name: "Mock", tool_call: true, limit: { context: 200000, output: 8000 } } },
  };
  const switches = `CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC CLAUDE_CODE_NO_MODEL_FALLBACK
    DISABLE_AUTOUPDATER DISABLE_TELEMETRY DISABLE_ERROR_REPORTING OPENCODE_PURE
    OPENCODE_DISABLE_AUTOUPDATE OPENCODE_DISABLE_MODELS_FETCH OPENCODE_DISABLE_DEFAULT_PLUGINS
    OPENCODE_DISABLE_LSP_DOWNLOAD OPENCODE_DISABLE_CLAUDE_CODE OPENCODE_DISABLE_EXTERNAL_SKILLS`;
  return {
    ...Object.fromEntries(switches.split(/\s+/).map((name) => [name, "1"])),
    npm_config_offline: "true",
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: "made-up",
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      autoupdate: false,
      share: "disabled",
      snapshot: false,
      lsp: false,
      formatter: false,
      enabled_providers: ["mock"],
      model: "mock/m1",
      small_model: "mock/m1",
      provider: { mock: provider },
    }),
  };
}
