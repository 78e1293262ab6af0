"""`data write`: an LLM invents training cases."""
