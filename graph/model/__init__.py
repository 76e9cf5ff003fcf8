"""One model request, to any OpenAI-compatible provider."""
