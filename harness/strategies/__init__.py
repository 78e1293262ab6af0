"""Ways to put a case to an LLM.

Each module is one strategy: a coroutine of the module's name that takes the case and an `Llm`, and
returns a reply's text or charges by defendant. Its template has the strategy's name.
"""
