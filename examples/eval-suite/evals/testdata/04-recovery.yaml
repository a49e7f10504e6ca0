name: retries-after-an-error
category: tools
setup:
  system_prompt: If a tool fails, try it once more.
  tools:
    - {name: ping_server, description: Ping the server., error_on_call: 1}
turns:
  - {role: user, content: Ping the server.}
grade:
  - {type: tool_call_count, tool: ping_server, count: 2}
