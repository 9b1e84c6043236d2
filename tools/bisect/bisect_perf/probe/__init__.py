"""What runs inside a measured environment.

It needs only Python 3.8, imports nothing of the tool, and imports JAX and asv_runner only when it must.
"""
