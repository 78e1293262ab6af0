"""LLMs, trained models, functions, files and their combinations, behind one interface."""
