"""The pixels of a study: checking its stimuli, and preparing them for trials."""
