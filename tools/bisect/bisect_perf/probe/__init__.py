"""What runs inside a measured environment.

A request enters as a JSON file, and events leave as lines of JSON. The request's `action` names a module here, whose
`run` takes the measures and whose `inspect` does the same work untimed, for an explanation. `checks` watches an
inspection, and is no part of a timed process. The probe needs only Python 3.8, imports nothing of the tool, and
imports JAX and asv_runner only when it must.
"""
