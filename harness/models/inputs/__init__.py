"""How a case is cut up before a model reads it."""
