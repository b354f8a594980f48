"""The default method: generations of ABC, and a likelihood that is learned from them for the last step to zero."""
