"""Talk to variants, judges and generators, each of which is a shell command or a chat endpoint.

`send` gives either kind a prompt, and returns a `FinishedProcess` for both. `chat` is the HTTP
client. `json_reply` asks for a JSON object and finds it in the reply.
"""
