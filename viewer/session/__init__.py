"""What observers and operators see of a study, and the calibration of their display."""
