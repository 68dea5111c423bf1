"""`finding` turns a name into a model, and `fleet` opens it. The folders hold the parts."""
