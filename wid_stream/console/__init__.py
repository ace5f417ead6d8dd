"""The web console and the HTTP API, on the same store as the commands."""
