"""From votes to scores: `analysis.Analysis` takes what `vote_tables` or `study_votes` reads."""
