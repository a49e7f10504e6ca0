name: answers-without-tools
category: basics
setup:
  system_prompt: Answer in one sentence.
  tools:
    - {name: weather, description: Get the weather in a city., parameters: {city: {type: string, required: true}}}
turns:
  - {role: user, content: "What is the capital of France?"}
grade:
  - {type: response_contains, value: Paris}
  - {type: tool_not_called, tool: weather}
  - {type: tokens_under, value: 2000}
