"""An agent program's own terminal interface, in a box.

The interface and the agent's commands run as separate commands of one box. They share the project and /tmp, and have
no process, loopback or terminal in common.
"""
