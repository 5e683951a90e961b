"""The only code that imports Hermes.

Every `hermes` command loads this module, so it imports nothing of ours until Hermes calls back.
"""

import logging
import os
from collections.abc import Callable
from importlib import import_module
from typing import Any

__all__ = ["register"]

PLUGIN = "whos-listening"
HOOKS = (
    "pre_gateway_dispatch",
    "pre_llm_call",
    "pre_tool_call",
    "on_session_end",
    "subagent_start",
    "transform_llm_output",
)

_wired = False


def is_isolated() -> bool:
    """With `plugins.isolation: host` we run in a process that cannot wrap a model's call."""
    return os.environ.get("HERMES_PLUGIN_HOST_PROCESS") == "1"


def register(ctx: Any) -> None:
    """Both of Hermes' loaders call this, the memory loader once for every agent, each with what it offers."""
    # The general loader, known by its `llm`, may accept a provider too. Only the memory loader's is used.
    if hasattr(ctx, "register_memory_provider") and not hasattr(type(ctx), "llm"):
        from whos_listening.hermes.provider import Provider

        ctx.register_memory_provider(Provider())
    if hasattr(ctx, "register_middleware") and not _is_wired(ctx):
        _wire(ctx)


def _is_wired(ctx: Any) -> bool:
    """Each copy of a middleware would wrap the last. A rescan of plugins, though, drops them all."""
    registered = getattr(getattr(ctx, "_manager", None), "_middleware", None)
    if isinstance(registered, dict):
        return any(
            callback in (_llm_execution, _llm_request) for kind in registered.values() for callback in kind
        )
    return _wired


def _wire(ctx: Any) -> None:
    global _wired  # noqa: PLW0603
    _wired = True
    # Never both: Hermes copies every request twice over for llm_request.
    if is_isolated():
        ctx.register_middleware("llm_request", _llm_request)
    else:
        ctx.register_middleware("llm_execution", _llm_execution)
        logging.getLogger("agent.message_sanitization").addFilter(_without_arguments)
    for hook in HOOKS:
        ctx.register_hook(hook, _late("hooks", hook))
    if hasattr(ctx, "register_command"):
        ctx.register_command(
            "memories", _memories, description="See and manage memories", args_hint="[command]"
        )
    if hasattr(ctx, "register_cli_command"):
        ctx.register_cli_command(
            PLUGIN, "See and manage memories", _take_words, _late("commands", "terminal")
        )


def _late(module: str, name: str) -> Callable[..., Any]:
    def callback(*args: Any, **kwargs: Any) -> Any:
        return getattr(import_module(f"{__name__}.{module}"), name)(*args, **kwargs)

    callback.__name__ = name
    return callback


_llm_execution = _late("middleware", "llm_execution")
_llm_request = _late("middleware", "llm_request")
_without_arguments = _late("logs", "without_arguments")


def _memories(raw_args: str = "", platform: str | None = None) -> Any:
    """Hermes passes `platform` only to a handler that declares it, and may hand the words to the model if
    the handler raises."""
    try:
        return _late("commands", "slash")(raw_args, platform)
    except Exception as error:
        return command_failed(error)


def command_failed(error: Exception) -> str:
    """Only the error's kind is told, as its message might quote a memory."""
    logging.getLogger(__name__).warning("/memories failed: %s", type(error).__name__)
    return f"/memories failed ({type(error).__name__}). Run `hermes {PLUGIN} doctor` on the gateway."


def _take_words(parser: Any) -> None:
    """Our own command line reads the options, --help among them, so this parser must see none."""
    parser.prefix_chars = "\0"
    parser.add_argument("words", nargs="...")
