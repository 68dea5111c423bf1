"""What answers requests: transformers in process, vLLM, and other servers."""
