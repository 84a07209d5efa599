"""A turn as an OpenTelemetry trace: one span a step, named by the GenAI conventions."""

import json
import os
import ssl
from typing import Any

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from chat_app.engine.steps import GuardrailStep, ModelStep, Step, walk
from chat_app.engine.turn import Turn
from chat_app.models.money import plain

_PROVIDERS = {"openai-chat": "openai", "google": "gcp.gemini", "mistral": "mistral_ai", "xai": "x_ai"}
_WITH_TEXT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_OWN_CERTIFICATES = ("OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE", "OTEL_EXPORTER_OTLP_CERTIFICATE")


class Traces:
    def __init__(self) -> None:
        resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME") or "frontdesk"})
        self._provider = TracerProvider(resource=resource)
        self._provider.add_span_processor(
            BatchSpanProcessor(OTLPSpanExporter(certificate_file=_authorities()))
        )
        self._tracer = self._provider.get_tracer("frontdesk")
        self._with_text = os.environ.get(_WITH_TEXT, "").lower() in ("true", "span_only", "span_and_event")

    def export(self, turn: Turn) -> None:
        """A turn that pauses is exported once, whole, by the process in which it ends."""
        if turn.status == "waiting":
            return
        attributes = _agent(turn.agent, turn.message, turn.answer, self._with_text) | {
            "frontdesk.turn.id": turn.id,
            "frontdesk.workspace": turn.workspace,
            "frontdesk.task_success": turn.task_success,
            "frontdesk.outcome": turn.outcome,
        }
        self._span(Context(), turn, turn, f"invoke_agent {turn.agent}", attributes)

    def close(self) -> None:
        self._provider.shutdown()

    def _span(
        self, parent: Context, turn: Turn, node: Turn | Step, name: str, attributes: dict[str, Any]
    ) -> None:
        totals = node.totals
        attributes |= {
            "gen_ai.conversation.id": turn.thread,
            "frontdesk.status": node.status,
            "frontdesk.cost_usd": plain(totals.cost_usd),
            "frontdesk.cost_basis": totals.cost_basis,
            "error.type": node.error and node.error.code,
        }
        span = self._tracer.start_span(
            name,
            parent,
            trace.SpanKind.CLIENT
            if isinstance(node, Step) and node.kind == "model"
            else trace.SpanKind.INTERNAL,
            {key: value for key, value in attributes.items() if value is not None},
            start_time=_nanoseconds(node.started_at),
        )
        if node.error:
            span.set_status(trace.StatusCode.ERROR)
        for step in node.steps:
            self._span(trace.set_span_in_context(span, parent), turn, step, *_describe(step, self._with_text))
        span.end(_nanoseconds(max(each.started_at + each.seconds for each in (node, *walk(node.steps)))))


def _authorities() -> str | None:
    """The exporter takes a path and no SSL context. Given None, it reads its settings, else certifi."""
    paths = ssl.get_default_verify_paths()
    return None if any(map(os.environ.get, _OWN_CERTIFICATES)) else paths.cafile or paths.capath


def _describe(step: Step, with_text: bool) -> tuple[str, dict[str, Any]]:
    if step.kind == "agent":
        question = step.input.get("question") if isinstance(step.input, dict) else None
        version = {"gen_ai.agent.version": step.version and str(step.version)}
        return f"invoke_agent {step.name}", _agent(step.name, question, step.output, with_text) | version
    if isinstance(step, GuardrailStep):
        acted = {"frontdesk.guardrail.at": step.at, "frontdesk.guardrail.action": step.action}
        return f"guardrail {step.name}", acted
    if step.kind == "tool":
        return f"execute_tool {step.name}", {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": step.name,
            "gen_ai.tool.type": "function",
            "gen_ai.tool.call.id": step.id,
            "gen_ai.tool.call.arguments": json.dumps(step.input) if with_text else None,
            "gen_ai.tool.call.result": json.dumps(step.output) if with_text else None,
        }
    provider, _, model = step.name.partition(":")
    totals = step.totals
    operation = "embeddings" if step.is_embedding else "chat"
    lines = step.charge.lines if step.charge else ()
    written = sum(line.tokens for line in lines if line.kind.startswith("cache_write"))
    reason = _finish_reason(step)
    return f"{operation} {model or provider}", {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": model or provider,
        "gen_ai.usage.input_tokens": totals.input_tokens,
        "gen_ai.usage.cache_read.input_tokens": totals.cached_tokens,
        "gen_ai.usage.cache_write.input_tokens": written,
        "gen_ai.usage.cache_creation.input_tokens": written,  # Its earlier name, which most backends read.
        "gen_ai.usage.output_tokens": totals.output_tokens,
        "gen_ai.response.finish_reasons": reason and [reason],
        "gen_ai.output.messages": _messages("assistant", step.output["text"], finish_reason=reason)
        if with_text and step.output
        else None,
    }


def _finish_reason(step: Step) -> str | None:
    """The provider's own word. Where no provider gave one, the conventions' word for what happened."""
    if not isinstance(step, ModelStep) or step.is_embedding:
        return None
    if step.finish_reason or step.cut_off:
        return step.finish_reason or "length"
    if step.status != "completed":
        return "error"
    return "tool_call" if step.output and step.output["tool_calls"] else "stop"


def _agent(agent: str, question: object, answer: object, with_text: bool) -> dict[str, Any]:
    return {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.provider.name": "frontdesk",
        "gen_ai.agent.id": agent,
        "gen_ai.agent.name": agent,
        "gen_ai.input.messages": _messages("user", question) if with_text else None,
        "gen_ai.output.messages": _messages("assistant", answer) if with_text else None,
    }


def _messages(role: str, text: object, **more: object) -> str | None:
    return (
        json.dumps([{"role": role, "parts": [{"type": "text", "content": text}], **more}]) if text else None
    )


def _nanoseconds(epoch: float) -> int:
    return int(epoch * 1e9)
