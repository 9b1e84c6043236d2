"""Saying where JAX computed. It is asked last, so that starting a backend is part of no measure."""

from __future__ import annotations

import sys

from .events import Events


def report(events: Events) -> None:
    jax = sys.modules.get("jax")
    if not hasattr(jax, "devices") or jax is None:
        return
    try:
        device = jax.devices()[0]
    except Exception as error:
        events.send(event="device", platform=None, kind=None, problem=str(error))
    else:
        events.send(event="device", platform=device.platform, kind=device.device_kind, problem="")
