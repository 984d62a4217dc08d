"""The Debug Adapter Protocol, by which an editor drives a session."""
