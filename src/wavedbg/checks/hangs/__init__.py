"""What `hang` is made of: a short trace of each wave, and the proof that it repeats for ever."""
