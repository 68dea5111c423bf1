"""Which model is loaded on which GPUs, and when."""
