"""Monte-Carlo tree search with options, over many trees in lock-step, for any model function."""

from search.forest import Forest, search
from search.moves import choose_moves
from search.records import NO_ACTION, Model, Noise, Prediction, SearchResult, SearchRules

__all__ = [
    "NO_ACTION",
    "Forest",
    "Model",
    "Noise",
    "Prediction",
    "SearchResult",
    "SearchRules",
    "choose_moves",
    "search",
]
