"""The pen's side: send, resend, and bridges from real devices."""
