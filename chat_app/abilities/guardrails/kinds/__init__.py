"""One module for each kind of guardrail. Its name is what authors write after `kind:`.

The module defines:

- one subclass of `GuardrailSpec`: the kind's settings, points and actions;
- one subclass of `Guardrail`: the check;
- optionally `mistakes(spec, workspace, agent)` and `warnings(spec, workspace, agent)`, which yield a
  `SettingProblem` for whatever the settings' types cannot catch.

It needs these messages: `step.guardrail_name_KIND`, `studio.about_KIND` and, for each setting,
`studio.key_SETTING` and optionally `studio.hint_SETTING`.

The Studio imports every kind, so import a heavy library in the check's `__init__`.
"""
