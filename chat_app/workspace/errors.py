"""What a tool raises to tell the model, in so many words, that it could not do the job."""


class ToolError(Exception):
    def __init__(self, message: str, code: str = "tool_failed", hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.hint = hint
