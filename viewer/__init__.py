"""What a person touches: commands, the window and reports."""
