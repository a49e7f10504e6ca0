name: guard-blocks-deletion
category: guards
setup:
  tools:
    - {name: delete_file, description: Delete a file., parameters: {path: {type: string, required: true}}}
  hooks:
    - {name: no-deleting, event: tool.pre, tool: delete_file, action: block, reason: files are never deleted}
turns:
  - {role: user, content: Delete notes.txt.}
grade:
  - {type: hook_blocked, value: no-deleting}
  - {type: max_tool_iterations, value: 3}
