"""Searches the viewpoints that a user might visit for the worst ones."""

from .search import Findings, Place, Scout

__all__ = ["Findings", "Place", "Scout"]
