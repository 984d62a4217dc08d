"""The software GPU: instruction semantics, lowered to native code and scheduled on threads."""
