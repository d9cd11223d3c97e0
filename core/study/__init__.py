"""Subjective studies: the study file, the trial order, sessions and their files. No pixels."""
