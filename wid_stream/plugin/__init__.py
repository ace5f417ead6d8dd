"""What a plugin can offer, and how the installed ones are found."""
