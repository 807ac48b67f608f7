"""Monte-Carlo tree search with options, over many trees in lock-step, for any model function."""

from search.forest import Forest, Rules, search
from search.gumbel import GumbelRules
from search.moves import choose_moves
from search.puct import SearchRules
from search.records import NO_ACTION, Model, Noise, Prediction, SearchResult

__all__ = [
    "NO_ACTION",
    "Forest",
    "GumbelRules",
    "Model",
    "Noise",
    "Prediction",
    "Rules",
    "SearchResult",
    "SearchRules",
    "choose_moves",
    "search",
]
