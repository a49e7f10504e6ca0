name: calls-the-tool
category: tools
setup:
  system_prompt: Answer in one sentence.
  tools:
    - name: weather
      description: Get the weather in a city.
      parameters: {city: {type: string, required: true}}
      script: |
        def run(args):
            return "It is snowing in %s." % args["city"]
turns:
  - {role: user, content: "What is the weather in Oslo?"}
grade:
  - {type: tool_called, tool: weather, args_contain: {city: oslo}}
  - {type: response_matches, value: (?i)snow}
  - {type: no_errors}
