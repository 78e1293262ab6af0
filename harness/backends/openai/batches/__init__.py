"""`--batch`: the same requests, through OpenAI's batch API."""
