"""Runs one turn. It knows no database or screen: all that it needs comes through `host.Host`.

Read in this order: runner (a turn), loop (an agent), context_window and model_call (one request),
dispatch (a reply's calls), tool_call or consultation (one call), answer.
"""
